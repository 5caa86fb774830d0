"""Images on a torus."""

from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from gdlbench.blueprint import Signal


class Roll(torch.autograd.Function):
    """Shifts each image of [images, height, width, channels] by its own (rows, columns)."""

    @staticmethod
    def forward(ctx: Any, images: Tensor, shifts: Tensor) -> Tensor:
        ctx.save_for_backward(shifts)
        count, height, width, channels = images.shape
        rows = (torch.arange(height, device=shifts.device) - shifts[:, :1]) % height
        columns = (torch.arange(width, device=shifts.device) - shifts[:, 1:]) % width
        rows += height * torch.arange(count, device=shifts.device)[:, None]
        pixels = (width * rows[:, :, None] + columns[:, None]).flatten()
        return images.reshape(-1, channels).index_select(0, pixels).view(images.shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return Roll.apply(gradient, -ctx.saved_tensors[0]), None


@dataclass(frozen=True, eq=False)
class Images(Signal):
    """`values` is [images, height, width, channels]. A dataset may store them as bytes.

    Once a layer has replaced the values, the input lives on in `pixels`. No rounding has touched
    it, so polyphase sampling reads its decisions from there.
    """

    pixels: Tensor | None = None

    @property
    def source(self) -> Tensor:
        return self.values if self.pixels is None else self.pixels

    def with_values(self, values: Tensor) -> Self:
        same_grid = values.shape[1:3] == self.values.shape[1:3]
        return replace(self, values=values, pixels=self.source if same_grid else None)

    def presented(self, *, fresh: bool = False) -> Self:
        return self if self.values.is_floating_point() else replace(self, values=self.values / 255)

    def rolled(self, shifts: Tensor) -> Self:
        return self.map(lambda images: Roll.apply(images, shifts.to(images.device)))

    def aligned_gap(self, other: Self) -> Tensor:
        """Under the one shift of all channels that correlates best."""
        ours, theirs = (s.values.double() for s in (self, other))
        spectra = [
            torch.fft.fft2(x - x.mean((1, 2), keepdim=True), dim=(1, 2)) for x in (ours, theirs)
        ]
        best = torch.fft.ifft2((spectra[0].conj() * spectra[1]).sum(3)).real.flatten(1).argmax(1)
        width = ours.shape[2]
        return self.rolled(torch.stack([best // width, best % width], dim=1)).gap(other)
