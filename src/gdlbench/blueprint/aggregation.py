"""Layers made of ⊕, an aggregation over the whole domain; and the MLP's way of having none."""

from typing import get_args

import torch
from torch import Tensor, nn

from gdlbench.blueprint.fields import FieldType
from gdlbench.blueprint.layer import Layer
from gdlbench.blueprint.signal import Reduction, Signal, Space
from gdlbench.errors import InputError, unknown

AGGREGATIONS = (*get_args(Reduction), "attention")
MAX_FLAT_WIDTH = 2_000_000  # the default MLP then has a gigabyte of weights


def largest_outputs(linear: nn.Linear, points: Tensor) -> Tensor:
    """max_u W x_u, from [samples, points, channels] to [samples, outputs].

    Each output comes from one point, so the backward pass is spared the product with all others.
    """
    with torch.no_grad():
        image = linear(points).unsqueeze(1).permute(0, 3, 1, 2)
        rows = nn.functional.adaptive_max_pool2d(image, 1, return_indices=True)[1].flatten(1)
        rows += points.shape[1] * torch.arange(len(points), device=rows.device)[:, None]
    winners = points.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, rows.shape)
    return (winners * linear.weight).sum(2)


class Aggregate(Layer):
    """The invariant layer ⊕_u x_u or, with a `width`, ⊕_u W x_u. Several ⊕ are concatenated.

    Attention is Σ_u softmax_u(w·x_u) x_u (Ilse et al. 2018, with a linear score).
    """

    def __init__(self, space: Space, by: str | list[str], width: int | None = None) -> None:
        self.by = [by] if isinstance(by, str) else by
        for name in self.by:
            if name not in AGGREGATIONS:
                raise unknown("aggregation", name, AGGREGATIONS)
        each = space.width if width is None else width
        # Only a sum or a mean of vectors is a vector.
        vectors = space.type.vectors if self.by in (["sum"], ["mean"]) and not width else 0
        super().__init__(Space(each * len(self.by), type=FieldType(vectors=vectors)))
        self.linear = None if width is None else nn.Linear(space.width, width, bias=False)
        if "attention" in self.by:
            self.score = nn.Linear(each, 1, bias=False)

    def forward(self, signal: Signal) -> Signal:
        values = signal.values
        if self.linear and self.training and self.by == ["max"] and values.ndim == 3:
            return Signal(largest_outputs(self.linear, values))
        values = self.linear(values) if self.linear else values
        parts = [self.one(signal, values, name) for name in self.by]
        return Signal(torch.cat(parts, dim=1) if len(parts) > 1 else parts[0], type=self.space.type)

    def one(self, signal: Signal, values: Tensor, name: str) -> Tensor:
        if name != "attention":
            return signal.reduce(values, name)  # type: ignore[arg-type]
        scores = self.score(values)
        weights = (scores - signal.spread(signal.reduce(scores.detach(), "max"))).exp()
        return signal.reduce(weights * values, "sum") / signal.reduce(weights, "sum")


class Mix(Layer):
    """x_u ↦ A x_u + B ⊕_v x_v (Zaheer et al. 2017, lemma 3).

    With the sum or the mean, this is the general linear layer that commutes with permutations.
    """

    def __init__(self, space: Space, width: int, by: str | list[str] = "mean") -> None:
        super().__init__(space.with_width(width))
        self.aggregate = Aggregate(space, by)
        self.own = nn.Linear(space.width, width)
        self.shared = nn.Linear(self.aggregate.space.width, width, bias=False)

    def forward(self, signal: Signal) -> Signal:
        shared = self.shared(self.aggregate(signal).values)
        return signal.with_values(self.own(signal.values) + signal.spread(shared))


class Flatten(Layer):
    """Lists a sample's numbers in the order given: invariant to the trivial group alone.

    A sample that is larger than any in training is cropped if `crops`, and else refused.
    """

    crops = True

    def __init__(self, space: Space, kind: type[Signal]) -> None:
        super().__init__(Space(kind.flat_width(space)))
        if self.space.width > MAX_FLAT_WIDTH:
            raise InputError(
                f"flatten lists up to {MAX_FLAT_WIDTH:,} numbers of a sample, and here would list "
                f"{self.space.width:,}. Use smaller samples, or a model that aggregates."
            )
        self.source = space
        self.replayable = kind.flattened is Signal.flattened  # others measure their samples

    def forward(self, signal: Signal) -> Signal:
        if not self.crops and (extent := signal.space.extent) > self.source.extent:
            raise InputError(
                f"This flat model takes up to {self.source.extent[0]} points, not {extent[0]}."
            )
        return Signal(signal.flattened(self.source))
