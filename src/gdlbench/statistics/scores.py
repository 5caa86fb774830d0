"""A run's scores, pooled over its folds so that each sample counts once, and their intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor

from gdlbench.statistics.estimates import Scores, degrees_of_freedom, wilson
from gdlbench.storage import read_tensors, write_tensors
from gdlbench.tasks.metrics import Metric, MetricInfo, Rows
from gdlbench.tasks.task import Task

FEW_ERRORS = 10


@dataclass(frozen=True)
class HeldOut:
    """What one fit predicts for the rows of its validation or its test samples."""

    fold: int
    seed: int
    #: The sample of each row.
    samples: Tensor
    predictions: Tensor
    targets: Tensor
    #: The prediction of the trivial model that has this fit's training data.
    trivial: Tensor
    #: The fit's `Task.radii` and, for each row, its `Familiarity.strangeness`.
    radii: Tensor | None = None
    strangeness: Tensor | None = None

    @property
    def row_radii(self) -> Tensor:
        return cast(Tensor, self.radii).expand_as(self.predictions)

    def save(self, path: Path) -> None:
        write_tensors(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_tensors(path, "Delete its folder, and this fit starts again."))


def samples_of(fits: Sequence[HeldOut]) -> Tensor:
    return torch.cat([fit.samples for fit in fits])


def folds_of(fits: Sequence[HeldOut]) -> Tensor:
    return torch.cat([torch.full_like(fit.samples, n) for n, fit in enumerate(fits)])


class Pooled:
    """The held-out rows of all the fits of a run. Seeds are scored one by one, and averaged."""

    def __init__(self, task: Task, fits: Sequence[HeldOut]) -> None:
        self.task, self.seeds = task, dict[int, list[HeldOut]]()
        for fit in sorted(fits, key=lambda fit: fit.fold):
            self.seeds.setdefault(fit.seed, []).append(fit)
        self.fits = [fit for fits in self.seeds.values() for fit in fits]
        self.folds = first = next(iter(self.seeds.values()))
        #: How many folds test each sample.
        self.times = torch.cat([fit.samples.unique() for fit in first]).bincount()

    def rows(self, fits: Sequence[HeldOut], scale: Tensor | float = 1.0) -> Rows:
        """One seed's, with their weights times `scale`. Seeds may differ in their rows."""
        predictions = torch.cat([fit.predictions for fit in fits])
        targets, weights = torch.cat([fit.targets for fit in fits]), 1 / self.times.double()
        rows = Rows(predictions, targets, scale * weights[samples_of(fits)], folds_of(fits))
        return self.task.scorable(rows)

    def scores(self) -> dict[str, float]:
        """Each metric that is defined on these rows."""
        return defined(self.task, [self.rows(fits) for fits in self.seeds.values()])

    def baseline(self) -> dict[str, float]:
        trivial = [replace(f, predictions=f.trivial.expand_as(f.predictions)) for f in self.folds]
        return defined(self.task, [self.rows(trivial)])

    def spread(self, metric: Metric, test_ratio: float, units: np.ndarray | None = None) -> Scores:
        """The score as jackknife pseudo-values, whose variance is that of the score.

        There is one for each fold or, on one test set, for each of the samples' `units`.
        A block's share of the score sets its leverage and the degrees of freedom.
        """
        samples = samples_of(self.folds).unique()
        own = samples if units is None else torch.from_numpy(units)[samples]
        unit = torch.zeros_like(self.times)
        unit[samples] = (own if own.min() < own.max() else samples).unique(return_inverse=True)[1]

        def blocks(fits: Sequence[HeldOut]) -> Tensor:
            return folds_of(fits) if len(fits) > 1 else unit[samples_of(fits)]

        count = int(blocks(self.folds).max()) + 1
        scale = torch.ones(count, dtype=torch.float64, requires_grad=True)

        def slopes(function: Callable[[Rows], Tensor], fits: Sequence[HeldOut]) -> Tensor:
            with torch.enable_grad():
                value = function(self.rows(fits, scale[blocks(fits)]))
            return torch.autograd.grad(value, scale)[0]

        shares = slopes(metric.trials or (lambda rows: rows.weights.sum()), self.folds)
        shares, values = shares / shares.sum(), []
        for fits in self.seeds.values():
            score = metric.compute(rows := self.rows(fits))
            if len(fits) > 1:
                rest = (self.rows(fits, blocks(fits) != n) for n in range(len(fits)))
                drops = score - torch.stack([*map(metric.compute, rest)])
            else:
                # Too many to leave out in turn: each drop is a slope over the share that stays.
                drops = slopes(metric.compute, fits) / (1 - shares)
            pulls = (len(shares) - 1) * drops.nan_to_num(0, 0, 0)
            values.append(score + pulls - pulls.mean())
        trials = metric.trials and metric.trials(rows).item()
        return Scores(
            torch.stack(values).numpy(),
            test_ratio if len(self.folds) > 1 else None,
            trials and min(trials, len(samples)),
            metric.graded,
            degrees_of_freedom(shares.numpy()),
        )


def defined(task: Task, seeds: Sequence[Rows]) -> dict[str, float]:
    means = {m.key: fmean(m.compute(rows).item() for rows in seeds) for m in task.metrics}
    return {name: mean for name, mean in means.items() if not math.isnan(mean)}


def interval(metric: MetricInfo, found: Scores) -> tuple[float, float]:
    """Within what the metric can be."""
    estimate = found.estimate()
    low, high = estimate.interval
    share = float(np.clip(estimate.mean, 0, 1))
    # Few errors say little about their variance: none seen is not none possible. A rare class that
    # is seldom found has many errors, but less variance than even so few would have.
    if (trials := found.trials) and (
        min(share, 1 - share) * trials < FEW_ERRORS
        or estimate.variance * trials**2 < FEW_ERRORS / 2
    ):
        bounds = wilson(share, trials)
        low, high = min(low, bounds[0]), max(high, bounds[1])
    return (
        low if metric.low is None else max(low, metric.low),
        high if metric.high is None else min(high, metric.high),
    )
