"""Does f(g·x) equal g·f(x) at the output? Each run's check and the audit both ask this here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from gdlbench.blueprint import Group, Signal
from gdlbench.blueprint.evaluation import evaluating
from gdlbench.errors import InputError
from gdlbench.seeding import seeded
from gdlbench.tasks.task import Task

TOLERANCE = {torch.float32: 1e-5, torch.float64: 1e-9}
BATCH_NUMBERS = 100_000


def holds(error: float, dtype: torch.dtype) -> bool:
    return error <= TOLERANCE[dtype]


def output_errors(expected: Tensor, actual: Tensor) -> Tensor:
    """Each row's largest change as a share of its output's size, so one huge output hides nothing.

    An output smaller than the typical one, which may be all rounding, is held to that one's size.
    """
    sizes, gaps = expected.abs().amax(0), (actual - expected).abs()
    errors = torch.where(gaps == 0, 0, gaps / sizes.clamp(min=sizes.median()))
    return errors.nan_to_num(math.inf, math.inf).amax(1)


def rows(signal: Signal) -> Tensor:
    return signal.values.flatten(0, -2)


@dataclass(frozen=True)
class Pairs:
    """Pairs of a sample and an element: `tiled` holds each sample `copies` times."""

    group: Group
    tiled: Signal
    copies: int
    count: int
    listed: Tensor | None

    @classmethod
    def of(cls, group: Group, signal: Signal, elements: Tensor | int) -> Self:
        """Each sample meets each of the listed `elements`, or so many random ones."""
        listed = None if isinstance(elements, int) else elements
        count = elements if isinstance(elements, int) else len(elements)
        room = max(1, BATCH_NUMBERS // max(1, signal.load))
        copies = max(n for n in range(1, min(room, count) + 1) if count % n == 0)
        tiled = signal.take(torch.arange(len(signal)).repeat(copies))
        return cls(group, tiled, copies, count, listed)

    def elements(self) -> Iterator[Tensor]:
        """An element for each sample of `tiled`, until each sample has met `count` of them."""
        for start in range(0, self.count, self.copies):
            if self.listed is None:
                yield self.group.draw(self.tiled)
            else:
                chunk = self.listed[start : start + self.copies]
                yield chunk.repeat_interleave(len(self.tiled) // self.copies, dim=0)


class Survey:
    """A network's outputs on many pairs of a sample and an element, in its own precision.

    The elements are drawn on the CPU and from one seed, so they are the same on any device.
    """

    def __init__(
        self,
        network: nn.Module,
        group: Group,
        signal: Signal,
        elements: Tensor | int,
        task: Task | None = None,
    ) -> None:
        self.task, self.dtype = task, next(network.parameters()).dtype
        #: Whether any element changed any input.
        self.acted = False
        found = []
        size = max(1, BATCH_NUMBERS * len(signal) // max(1, signal.load))
        with seeded(0), evaluating(network) as evaluate:
            for index in torch.arange(len(signal)).split(size):
                pairs = Pairs.of(group, signal.take(index).cast(self.dtype), elements)
                plain = evaluate(pairs.tiled).to("cpu")
                samples = index.repeat(pairs.copies).repeat_interleave(plain.point_counts())
                for drawn in pairs.elements():
                    batch = group.transformed(drawn, pairs.tiled)
                    self.acted = self.acted or differ(batch, pairs.tiled)
                    outputs = rows(group.expected(drawn, plain)), rows(evaluate(batch)).cpu()
                    found.append((samples, *outputs, task.targets(batch) if task else samples))
        #: For each row: its sample, g·f(x), f(g·x), and the target of g·x.
        self.samples, self.expected, self.actual, self.targets = map(
            torch.cat, zip(*found, strict=True)
        )
        if not self.expected.numel():
            raise InputError("The model's output is empty, so there is nothing to compare.")

    @property
    def errors(self) -> Tensor:
        """The largest of each sample."""
        errors = output_errors(self.expected, self.actual)
        zeros = errors.new_zeros(int(self.samples.max()) + 1)
        return zeros.scatter_reduce(0, self.samples, errors, "amax")

    @property
    def flip_rate(self) -> float | None:
        """The share of decisions that change."""
        changed = changed_decisions(self.expected, self.actual, self.task)
        return None if changed is None else changed.double().mean().item()


def changed_decisions(expected: Tensor, actual: Tensor, task: Task | None = None) -> Tensor | None:
    """Whether each decision changes, [rows, decisions], if the outputs are for decisions at all.

    Without a task, several outputs count as classes. A NaN counts as a change.
    """
    before, after = map(task.decisions if task else largest, (expected, actual))
    if before is None or after is None:
        return None
    return (before != after) | (expected + actual).isnan().any(1, keepdim=True)


def largest(outputs: Tensor) -> Tensor | None:
    return outputs.argmax(1, keepdim=True) if outputs.shape[1] > 1 else None


def differ(first: Signal, second: Signal) -> bool:
    ours, theirs = (signal.without_targets().tensors() for signal in (first, second))
    return not all(torch.equal(ours[name], theirs[name]) for name in ours.keys() & theirs.keys())
