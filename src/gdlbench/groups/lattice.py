"""What acts on a grid, [samples, height, width, …]. These groups list their elements."""

from typing import Any, TypeVar

import torch
from torch import Tensor

from gdlbench.blueprint import Field, Signal
from gdlbench.blueprint.tracing import FastFunction
from gdlbench.groups.finite import Listed

S = TypeVar("S", bound=Signal)


class Roll(FastFunction):
    """Shifts each image of [images, height, width, …] by its own (rows, columns)."""

    @staticmethod
    def forward(ctx: Any, images: Tensor, shifts: Tensor) -> Tensor:
        ctx.save_for_backward(shifts)
        count, height, width = images.shape[:3]
        rows = (torch.arange(height, device=shifts.device) - shifts[:, :1]) % height
        columns = (torch.arange(width, device=shifts.device) - shifts[:, 1:]) % width
        rows += height * torch.arange(count, device=shifts.device)[:, None]
        pixels = (width * rows[:, :, None] + columns[:, None]).flatten()
        return images.reshape(len(pixels), -1).index_select(0, pixels).view(images.shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return Roll.apply(gradient, -ctx.saved_tensors[0]), None


def rolled(signal: S, shifts: Tensor) -> S:
    """Each sample shifted by its own (rows, columns). A finer field moves by whole blocks."""

    def roll(field: Field) -> Tensor:
        block = field.values.shape[1] // signal.values.shape[1]
        steps = shifts * block if block > 1 else shifts
        return Roll.apply(field.values, steps.to(field.values.device))

    return signal.map_points(roll)


def posed(images: Tensor, pose: int, poses: int = 1) -> Tensor:
    """In poses 4 to 7 mirrored left to right, and then in each given `pose` quarter turns.

    Where the images have an axis of several `poses`, the answer to each pose moves along it.
    """
    mirrored, turns = divmod(pose, 4)
    images = (images.flip(2) if mirrored else images).rot90(turns, (1, 2))
    if poses == 1:
        return images
    rings = images.unflatten(3, (-1, 4))
    # A mirror swaps the plain and mirrored poses, and reverses their sense of rotation.
    return (rings.flip(3, 4) if mirrored else rings).roll(turns + mirrored, 4).flatten(3, 4)


class Shift(Listed):
    about = "cyclic shifts"
    relabels = True
    step = 1

    def elements(self, signal: Signal) -> Tensor:
        return torch.cartesian_prod(*(torch.arange(0, n, self.step) for n in signal.space.extent))

    def act(self, elements: Tensor, signal: Signal) -> Signal:
        return rolled(signal, elements)


class EvenShift(Shift):
    about = "cyclic shifts by even numbers of pixels"
    step = 2


class ZeroShift(Listed):
    """What leaves the image is lost, so these have no inverses and form no group."""

    about = "shifts of up to an eighth of the side that fill with zeros"
    claimable = False
    relabels = True

    def elements(self, signal: Signal) -> Tensor:
        reaches = (max(1, side // 8) for side in signal.space.extent)
        return torch.cartesian_prod(*(torch.arange(-reach, reach + 1) for reach in reaches))

    def act(self, elements: Tensor, signal: Signal) -> Signal:
        height, width = signal.space.extent[:2]
        rows, columns = (
            torch.arange(height) - elements[:, :1],
            torch.arange(width) - elements[:, 1:],
        )
        inside = (rows % height == rows)[:, :, None] & (columns % width == columns)[:, None]

        def cropped(field: Field) -> Tensor:
            kept = inside[..., None].to(field.values.device)
            return field.values.flatten(3).where(kept, field.blank).view(field.values.shape)

        return rolled(signal, elements).map_points(cropped)


class QuarterTurn(Listed):
    about = "quarter turns, or half turns of an oblong image"

    def elements(self, signal: Signal) -> Tensor:
        height, width = signal.space.extent
        return torch.arange(0, 4, 1 if height == width else 2)

    def act(self, elements: Tensor, signal: Signal) -> Signal:
        def each(field: Field) -> Tensor:
            result = torch.empty_like(field.values)
            for element in elements.unique().tolist():
                chosen = elements == element
                result[chosen] = posed(field.values[chosen], element, field.type.poses)
            return result

        return signal.map_points(each)

    def distance(self, elements: Tensor, plain: Signal, actual: Signal, *, coarse: bool) -> Tensor:
        if len(set(plain.space.extent[:2])) > 1:  # a layer may have made a square image oblong
            shapes = {posed(plain.values, element).shape for element in elements.tolist()}
            if shapes != {plain.values.shape}:
                return torch.tensor(torch.inf)
        return super().distance(elements, plain, actual, coarse=coarse)


class Mirror(QuarterTurn):
    about = "mirrors, left to right and top to bottom"

    def elements(self, signal: Signal) -> Tensor:
        return torch.arange(0, 8, 2)  # a mirror and a half turn make the other mirror
