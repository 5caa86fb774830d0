"""How far a hidden tensor is from equivariant, when nobody has said what its channels hold.

Once g's action on the domain is undone, a layer is sound if one orthogonal matrix Q takes the rows
A of f(x) to the rows B of f(g·x). Such a Q exists exactly when A Aᵀ = B Bᵀ. So none is fitted, and
a few rows decide for any number of channels.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gdlbench.adapters import Adapter
from gdlbench.adapters.adapter import unordered
from gdlbench.blueprint import Group, Signal
from gdlbench.groups.euclidean import Motion, Translation
from gdlbench.symmetry.measure import relative
from gdlbench.symmetry.survey import rows

PROBES = 4  # random vectors by which two Gram matrices are compared, so that neither is formed
#: A group of the user's was written for the inputs, and may raise these on other channels.
UNSUITED = (RuntimeError, IndexError, ValueError)


def gram_error(before: Tensor, after: Tensor) -> float:
    probes = torch.randn(len(before), PROBES, dtype=before.dtype)
    ours, theirs = (matrix @ (matrix.T @ probes) for matrix in (before, after))
    return relative((ours - theirs).abs().max(), ours)


def offset_error(before: Tensor, after: Tensor) -> float:
    """The distance from a change that is the same in each row, as a translation's is."""
    return relative(((after - before) - (after - before)[0]).abs().max(), before)


def matrices(tensor: Tensor) -> list[Tensor]:
    """The tensor as rows of channels, for each axis that may hold them."""
    found = [tensor.movedim(axis, -1).flatten(0, -2) for axis in range(1, tensor.ndim)[::-1]]
    if tensor.shape[-2:] == (3, 3):
        found.append(tensor.reshape(-1, 9))
    return found or [tensor[:, None]]


def wraps(images: Tensor, margin: int) -> bool:
    """Whether [samples, channels, height, width] has a circular padding of this size."""
    size = 2 * margin
    return images.ndim == 4 and all(
        x.shape[2] > size and x[:, :, :size].equal(x[:, :, -size:]) for x in (images, images.mT)
    )


@dataclass(frozen=True)
class Comparison:
    """Two passes of a module: on `plain`, and on its samples `transformed` by one element."""

    adapter: Adapter
    group: Group
    elements: Tensor
    plain: Signal
    transformed: Signal
    limit: float

    def error(self, before: Any, after: Any) -> float | None:
        """The least under any reading. None if these values cannot tell."""
        if isinstance(before, tuple):
            return min(self.on_domain(before, after), default=None) if self.group.relabels else None
        if before.shape != after.shape:
            return math.inf
        if before.numel() > 1 and before.min() == before.max() == after.min() == after.max():
            return None
        errors = []
        for error in self.errors(before, after):
            if error <= self.limit:
                return error
            errors.append(error)
        lone_row = isinstance(self.group, Translation) and len(matrices(before)[0]) == 1
        return None if lone_row else min(errors)

    def errors(self, before: Tensor, after: Tensor) -> Iterator[float]:
        known = self.group in self.adapter.groups.values()
        if isinstance(self.group, Motion) or not (known or self.group.relabels):
            yield relative((before - after).abs().max(), before)
            for ours, theirs in zip(matrices(before), matrices(after), strict=True):
                if not isinstance(self.group, Translation):
                    yield gram_error(ours, theirs)
                elif len(ours) > 1:
                    yield offset_error(ours, theirs)
        if not isinstance(self.group, Motion):
            with suppress(*() if known else UNSUITED):
                yield from self.on_domain(before, after)
                for n in range(1, 4):
                    if wraps(before, n) and wraps(after, n):
                        yield from self.on_domain(before[..., n:-n, n:-n], after[..., n:-n, n:-n])
            if not known or not self.adapter.read(before, self.plain)[0]:
                yield relative(unordered(before).gap(unordered(after)), before)

    def on_domain(self, before: Any, after: Any) -> Iterator[float]:
        readings, coarse = self.adapter.read(before, self.plain)
        for ours, theirs in zip(
            readings, self.adapter.read(after, self.transformed)[0], strict=False
        ):
            gap = self.group.distance(self.elements, ours, theirs, coarse=coarse)
            yield relative(gap, ours.values)
            if gap.isfinite() and not self.group.relabels:
                yield gram_error(rows(self.group.expected(self.elements, ours)), rows(theirs))
