"""Images of any sizes, each with a target at every pixel, as a dataset stores them."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from gdlbench.blueprint import Field, Space
from gdlbench.domains.grids.signal import Images

#: A longer side is cut into tiles, whose margins give context and are predicted by a neighbour.
TILE, MARGIN = 1024, 64
#: The side of the central square on which symmetries are measured, at most.
VIEW = 128
#: An epoch passes over the pixels about once, but in no more crops than this.
EPOCH_CROPS = 1024
BATCH_PIXELS = {"cpu": 2**16, "cuda": 2**20}


def _pieces(side: int, multiple: int) -> list[tuple[int, int, int, int]]:
    """Along one side: each window's length and start, and the ends of the part that it predicts."""
    if side <= TILE:
        length = multiple * math.ceil(side / multiple)
        return [(length, (side - length) // 2, 0, side)]
    core = multiple * math.ceil(side / math.ceil(side / (TILE - 2 * MARGIN)) / multiple)
    return [(core + 2 * MARGIN, n - MARGIN, n, min(n + core, side)) for n in range(0, side, core)]


@dataclass(frozen=True, eq=False, kw_only=True)
class RaggedImages(Images):
    """`values` is [pixels, channels]: each image row by row, one after another.

    A model sees windows on them, as `Images`: random crops in training, and else whole images.
    Beyond its frame an image is mirrored, and has no targets.
    """

    #: [images, 2]: each one's height and width.
    sizes: Tensor
    crop: int
    #: Each side of a window is a multiple of this, so that a model can halve it.
    multiple: int

    @classmethod
    def pack(cls, images: Sequence[np.ndarray], crop: int, multiple: int) -> Self:
        values = np.concatenate([image.reshape(-1, image.shape[2]) for image in images])
        sizes = torch.tensor([image.shape[:2] for image in images])
        return cls(torch.from_numpy(values), sizes=sizes, crop=crop, multiple=multiple)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def space(self) -> Space:
        return super().space.with_extent(self.crop, self.crop)

    @property
    def in_pieces(self) -> bool:
        return True

    @property
    def passes(self) -> int:
        return max(1, min(len(self.values) // self.crop**2, EPOCH_CROPS) // len(self))

    def point_counts(self) -> Tensor:
        return self.sizes.prod(1)

    def spread(self, per_sample: Tensor) -> Tensor:
        return per_sample.repeat_interleave(self.point_counts(), 0)

    def take(self, index: Tensor) -> Self:
        def taken(field: Field) -> Tensor:
            images = field.values.split(self.point_counts().tolist())
            return torch.cat([field.values[:0], *(images[number] for number in index.tolist())])

        return self.map_fields(taken, sizes=self.sizes[index])

    def digests(self) -> list[bytes]:
        images = self.values.split(self.point_counts().tolist())
        return [hashlib.sha256(image.numpy().tobytes()).digest() for image in images]

    def windows(
        self, index: Tensor, shape: Sequence[int], corners: Tensor, ends: Tensor | None = None
    ) -> Images:
        """One on each image of `index`. Only pixels between its `ends`, [windows, 2 axes, 2],
        keep their targets."""
        sizes, counts = self.sizes[index], self.point_counts()
        ends = torch.stack([0 * sizes, sizes], 2) if ends is None else ends
        places, kept = [], []
        for axis, length in enumerate(shape):
            along = corners[:, axis, None] + torch.arange(length, device=sizes.device)
            kept.append((along >= ends[:, axis, :1]) & (along < ends[:, axis, 1:]))
            period = 2 * sizes[:, axis, None]
            places.append(torch.minimum(along % period, (-1 - along) % period))
        rows = (counts.cumsum(0) - counts)[index, None] + places[0] * sizes[:, 1:]
        pixels, blank = (
            rows[..., None] + places[1][:, None],
            ~(kept[0][..., None] & kept[1][:, None]),
        )

        def cut(field: Field) -> Tensor:
            values = field.values.index_select(0, pixels.flatten()).unflatten(0, pixels.shape)
            return values.masked_fill_(blank[..., None], field.blank) if field.is_target else values

        found = self.map_fields(cut)
        return Images(found.values, fields=found.fields).presented()

    def sampled(self, index: Tensor, device: torch.device) -> Images:
        # Corners are drawn from beyond the frame too, or its pixels would seldom be met.
        room, reach = (self.sizes[index] - self.crop).clamp(min=0), self.crop // 4
        drawn = torch.rand(room.shape).to(room.device) * (room + 2 * reach + 1) - reach
        corners = drawn.long().clamp(min=0).minimum(room)
        return self.windows(index, [self.crop] * 2, corners).to(device)

    def presented(self, *, fresh: bool = False) -> Any:
        """A random crop of each image, or else a square of one size from its centre."""
        index = torch.arange(len(self), device=self.sizes.device)
        if fresh:
            return self.sampled(index, index.device)
        usual = min(VIEW, int(self.sizes.min()))
        side = max(self.crop, usual - usual % self.multiple)
        return self.windows(index, [side] * 2, (self.sizes - side) // 2)

    def covering(self, index: Tensor) -> Iterator[Images]:
        pieces = [
            (number, *zip(*piece, strict=True))
            for number, size in zip(index.tolist(), self.sizes[index].tolist(), strict=True)
            for piece in product(*(_pieces(side, self.multiple) for side in size))
        ]
        for shape, alike in groupby(pieces, lambda piece: piece[1]):
            table = index.new_tensor([[n, *start, *low, *high] for n, _, start, low, high in alike])
            for part in table.split(max(1, BATCH_PIXELS[index.device.type] // math.prod(shape))):
                yield self.windows(part[:, 0], shape, part[:, 1:3], part[:, 3:].view(-1, 2, 2).mT)

    def transformed(self, group: Any) -> Self:
        """Each image at its own size."""
        images = []
        for index in torch.arange(len(self))[:, None]:
            one, size = self.take(index), self.sizes[index[0]].tolist()
            grid = one.map_fields(lambda field, size=size: field.values.view(1, *size, -1))  # type: ignore[misc]
            images.append(group(Images(grid.values, fields=grid.fields)).tensors())
        joined = {
            name: torch.cat([own[name].flatten(0, 2) for own in images]) for name in images[0]
        }
        return self.with_tensors(joined)
