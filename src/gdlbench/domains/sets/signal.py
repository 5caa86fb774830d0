"""Point clouds, as a dense batch."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import torch
from torch import Tensor

from gdlbench.blueprint.fields import POSITIONS, SCALARS, Field, FieldType
from gdlbench.blueprint.signal import Reduction, Signal, Space
from gdlbench.domains.matching import best_match

BATCH_POINTS = 2**15
#: An epoch passes over the points about once, but draws no more samples than this for it.
EPOCH_DRAWS = 256


def gathered(values: Tensor, index: Tensor) -> Tensor:
    """Cloud b's rows `index[b]`: [*index.shape, channels]."""
    clouds, size = values.shape[:2]
    rows = index.flatten(1) + size * torch.arange(clouds, device=index.device)[:, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, index.shape)


@dataclass(frozen=True, eq=False)
class Clouds(Signal):
    """`values` is [clouds, points, channels].

    As read, the first three channels have the type of positions. Once a
    layer has replaced the values, the coordinates live on in `positions`.

    A short cloud is filled up with copies of its own points, which are False in `present`.
    A dataset stores more points than a model sees: `shown` says how many it does see.
    """

    attributes: ClassVar = {"positions": ("point", POSITIONS), "present": ("point", SCALARS)}

    type: FieldType = dataclasses.field(default=POSITIONS, kw_only=True)
    positions: Tensor | None = None
    present: Tensor | None = None
    shown: int | None = None
    #: Whether evaluation goes through all the stored points, `shown` at a time.
    covered: bool = False

    @property
    def space(self) -> Space:
        return super().space.with_extent(self.shown or self.values.shape[1])

    @property
    def coordinates(self) -> Tensor:
        return self.values[..., :3] if self.positions is None else self.positions

    def with_values(self, values: Tensor, type: FieldType | None = None) -> Self:
        return replace(self, values=values, type=type or SCALARS, positions=self.coordinates)

    def with_coordinates(self, coordinates: Tensor) -> Self:
        if self.positions is not None:
            return replace(self, positions=coordinates)
        return replace(self, values=torch.cat([coordinates, self.values[..., 3:]], dim=2))

    def points(self, index: Tensor) -> Self:
        """Cloud b's points `index[b]`, in that order."""
        return self.map_points(lambda field: gathered(field.values, index))

    def random_order(self) -> Tensor:
        keys = torch.rand(self.values.shape[:2], device=self.values.device)
        if self.shown is not None:  # a stored cloud keeps the points that evaluation sees
            keys[:, : self.shown] -= 1
        return keys.argsort(1)

    def drawn(self, count: int) -> Tensor:
        """An index of `count` random points of each cloud, with padding last."""
        (clouds, size), device = self.values.shape[:2], self.values.device
        if self.present is None and max(clouds, count) <= size:
            # Each window on a shuffled ring is a uniform sample, and there are enough to go round.
            windows = torch.rand(size, device=device).argsort().repeat(2).unfold(0, count, 1)
            return windows.index_select(0, torch.randint(size, (clouds,), device=device))
        keys = torch.rand(clouds, size, device=device)
        if self.present is not None:
            keys += self.present
        return keys.topk(count).indices

    def presented(self, *, fresh: bool = False) -> Self:
        """A fresh random sample of each cloud in a fresh order, or else its first points."""
        if self.shown is None:
            return self
        if not fresh:
            return self.map_points(lambda f: f.values[:, : self.shown].contiguous(), shown=None)
        return replace(self.points(self.drawn(self.shown)), shown=None)

    @property
    def in_pieces(self) -> bool:
        return self.covered and self.shown is not None

    @property
    def passes(self) -> int:
        drawn = self.values.shape[:2].numel() // self.shown if self.covered and self.shown else 0
        return max(1, min(drawn, EPOCH_DRAWS) // len(self))

    def point_counts(self) -> Tensor:
        return (
            torch.full((len(self),), self.values.shape[1])
            if self.in_pieces
            else super().point_counts()
        )

    def covering(self, index: Tensor) -> Iterator[Signal]:
        """A cloud's last piece is filled up with earlier points, which lose their targets."""
        if not (self.covered and (shown := self.shown)):
            yield from super().covering(index)
            return
        taken, counts = self.take(index), [self.values.shape[1]] * len(index)
        if taken.present is not None:
            counts = taken.present.sum(1).tolist()
            taken = taken.points((~taken.present).byte().argsort(dim=1, stable=True))
        pieces = [
            (cloud, new, min(new, max(0, count - shown)))
            for cloud, count in enumerate(counts)
            for new in range(0, count, shown)
        ]
        for part in index.new_tensor(pieces).split(max(1, BATCH_POINTS // shown)):
            yield taken.pieces(*part.T)

    def pieces(self, clouds: Tensor, new: Tensor, starts: Tensor) -> Self:
        rows = starts[:, None] + torch.arange(self.shown or 0, device=starts.device)

        def cut(field: Field) -> Tensor:
            if field.place != "point":
                return field.values[clouds]
            values, old = field.values[clouds[:, None], rows], (rows < new[:, None])[..., None]
            return values.masked_fill(old, field.blank) if field.is_target else values

        return self.map_fields(cut, shown=None)

    def reduce(self, values: Tensor, how: Reduction) -> Tensor:
        if self.present is None or how == "max":
            return super().reduce(values, how)
        total = (values * self.present[..., None]).sum(1)
        return total if how == "sum" else total / self.present.sum(1, keepdim=True)

    def aligned_gap(self, other: Self) -> Tensor:
        ours, theirs = (torch.cat([s.values, s.coordinates], dim=2) for s in (self, other))
        return self.gap(other.points(torch.stack([*map(best_match, ours, theirs)])))
