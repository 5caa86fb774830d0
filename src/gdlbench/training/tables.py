"""A run's tables in the user's own terms."""

import math
from typing import Any

import torch
from torch import Tensor

from gdlbench.data.dataset import Dataset
from gdlbench.statistics.scores import Pooled, samples_of
from gdlbench.tasks.familiarity import flags
from gdlbench.text import csv_text, with_prefixes


def sample_table(dataset: Dataset) -> str:
    """Which of the user's inputs each sample number stands for."""
    rows = ((n, dataset.name(n), dataset.target(n)) for n in range(len(dataset)))
    return csv_text([("sample", "input", "target"), *rows])


def tested_table(dataset: Dataset, test: Pooled) -> str:
    """Each tested sample once, with the average answer of the fits that tested it."""
    fits, task = test.fits, dataset.task
    samples, counts = samples_of(fits).unique(return_counts=True)
    order, starts = samples_of(fits).argsort(stable=True), counts.cumsum(0) - counts

    def merged(parts: list[Tensor], average: Any = lambda own: own.nanmean(0)) -> Tensor:
        rows = torch.cat(parts)[order]
        found = rows[starts]
        for count in counts.unique().tolist():
            own = counts == count
            found[own] = average(rows[starts[own] + torch.arange(count)[:, None]])
        return found

    predictions = merged([fit.predictions for fit in fits], task.average)
    radii = merged([fit.row_radii for fit in fits])
    blanks = (torch.full(fit.samples.shape, math.nan) for fit in fits)
    strangeness = [
        blank if fit.strangeness is None else fit.strangeness
        for fit, blank in zip(fits, blanks, strict=True)
    ]
    ours = (
        task.truths(dataset.targets(samples))
        | task.answers(predictions)
        | task.intervals(predictions, radii)
        | {"out_of_domain": flags(merged(strangeness))}
    )
    numbers = samples.tolist()
    theirs = {name: [cells[n] for n in numbers] for name, cells in dataset.ids.items()}
    theirs = {"input": [*map(dataset.name, numbers)]} | theirs
    header = [*with_prefixes(theirs, ours), *ours]
    return csv_text([header, *zip(*theirs.values(), *ours.values(), strict=True)])
