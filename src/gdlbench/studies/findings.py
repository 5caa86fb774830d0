"""From the runs of a comparison to its comparison.json: a table, tests, a verdict and curves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from gdlbench.execution.job import Job
from gdlbench.runs.schema import ComparedModel, Comparison, Curve, Pair, Winner
from gdlbench.statistics.estimates import ALPHA, Scores, holm
from gdlbench.statistics.scores import interval
from gdlbench.storage import read_json
from gdlbench.tasks.metrics import MetricInfo
from gdlbench.training.fit import Fit
from gdlbench.training.plan import Plan
from gdlbench.training.results import headline, optimistic, pooled, study_record, training_seconds

Points = Sequence[Sequence[float]]

MATCHED = 0.05


@dataclass(frozen=True, eq=False)
class Entry:
    """A model's finished runs, one for all folds or one for each, and what chose their settings."""

    #: Before any setting was chosen.
    plan: Plan
    jobs: Sequence[Job]
    settings: dict[str, Any]
    winners: list[Winner] = field(default_factory=list)
    trials: dict[str, int] = field(default_factory=dict)
    #: The epochs that its recipes were chosen from.
    lengths: Sequence[int] = ()

    @property
    def fits(self) -> list[Fit]:
        return [fit for job in self.jobs for fit in job.fits]

    @cached_property
    def tested(self) -> tuple[MetricInfo, Scores]:
        return headline(self.plan, self.fits)

    @cached_property
    def point(self) -> tuple[float, float, float]:
        """The score and its interval."""
        score = pooled(self.plan, self.fits, "test").scores()[self.tested[0].key]
        return score, *interval(*self.tested)

    @property
    def parameters(self) -> int:
        return round(fmean(job.plan.parameters for job in self.jobs))

    @property
    def samples(self) -> int:
        return round(fmean(len(split.train) for split in self.plan.folds.values()))

    @property
    def dimension(self) -> int:
        return math.prod(self.plan.dataset.space.extent)

    def row(self, name: str, folder: Path) -> ComparedModel:
        run, records = self.jobs[0].run, [read_json(fit.record) for fit in self.fits]
        recipe: dict[str, Any] = {
            "parameters": self.parameters,
            "lr": value_or_range([fit.config.optim.lr for fit in self.fits]),
            "epochs": value_or_range([fit.config.trainer.max_epochs for fit in self.fits]),
        }
        if not self.parameters:
            recipe = dict.fromkeys(recipe)
        score, low, high = self.point
        return ComparedModel(
            model=name,
            **recipe,
            score=score,
            low=low,
            high=high,
            fits=len(records),
            folder=run.path.relative_to(folder).as_posix() if len(self.jobs) == 1 else None,
            seconds=fmean(training_seconds([record]) for record in records),
            settings=self.settings,
            winners=self.winners,
            optimistic=optimistic(records, self.tested[0]) if run.results["optimistic"] else {},
        )


def value_or_range(values: Sequence[Any]) -> Any:
    return values[0] if len(set(values)) == 1 else f"{min(values):g} to {max(values):g}"


def findings(
    entries: Mapping[str, Mapping[str, Entry]], left_out: dict[str, str], folder: Path
) -> Comparison:
    """`entries` holds the models under each condition, the main comparison under ""."""
    main = entries[""]
    first = next(iter(main.values()))
    metric = first.tested[0]
    pairs = compared({name: entry.tested[1] for name, entry in main.items()})
    return Comparison(
        **dict(study_record(first.plan, *first.tested)),
        rows=[entry.row(name, folder) for name, entry in main.items()],
        pairs=pairs,
        verdict=verdict(pairs, metric) + caveats(main),
        left_out=left_out,
        curves=curves(entries, pairs, metric),
        tuning_notes=[tuning_note(name, entry) for name, entry in main.items() if entry.trials],
    )


def tuning_note(name: str, entry: Entry) -> str:
    trials = ", ".join(f"{count} {state}" for state, count in entry.trials.items())
    settings = " ".join(f"{key}={value}" for key, value in entry.settings.items())
    whose = "most typical winner" if len(entry.winners) > 1 else "winner"
    return f"Trials of {name}: {trials}. The {whose}: {settings or 'it has none of the settings'}"


def compared(scores: Mapping[str, Scores]) -> list[Pair]:
    """Each pair's difference and interval, and its p after Holm's correction."""
    if not all(found.covers_seeds for found in scores.values()):
        return []
    estimates = {(a, b): scores[a].estimate(scores[b]) for a, b in combinations(scores, 2)}
    adjusted = holm([estimate.p for estimate in estimates.values()])
    return [
        Pair(a=a, b=b, difference=e.mean, low=e.interval[0], high=e.interval[1], p=p)
        for ((a, b), e), p in zip(estimates.items(), adjusted, strict=True)
    ]


def verdict(pairs: list[Pair], metric: MetricInfo) -> list[str]:
    """A sentence for each pair with the first model, and for each other that has a winner."""
    if not pairs:
        return ["No verdict: one seed on one test set cannot tell a model from luck. Use seeds=3."]
    sentences = []
    for pair in pairs:
        a, b, p, gaps = pair.a, pair.b, pair.p, (pair.difference, pair.low, pair.high)
        if p < ALPHA and pair.difference < 0:
            a, b, gaps = b, a, (-pair.difference, -pair.high, -pair.low)
        (gap, low, high), unit = metric.difference_text(*gaps)
        odds = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
        evidence = f"{gap} {unit} (95% interval {low} to {high}, {odds})"
        if p < ALPHA:
            winner, loser = (a, b)[:: metric.sign]
            sentences.append(f"{winner} beats {loser} by {evidence}.")
        elif a == pairs[0].a and pair.low == pair.high:
            sentences.append(f"{a} and {b} cannot be told apart: they score the same throughout.")
        elif a == pairs[0].a:
            sentences.append(f"{a} and {b} cannot be told apart: the difference is {evidence}.")
    if rest := len(pairs) - len(sentences):
        others = "pair" if rest == 1 else f"{rest} pairs"
        sentences.append(f"The other {others} cannot be told apart.")
    if len(pairs) > 1:
        sentences.append(f"Each p has Holm's correction for {len(pairs)} pairs; intervals do not.")
    return sentences


def caveats(main: Mapping[str, Entry]) -> list[str]:
    """Where a model's size or recipe limits what the comparison shows."""
    (leader, first), *_ = main.items()
    sentences = []
    for name, entry in main.items():
        is_comparable = entry.plan.config.model.invariant == "flatten" and first.parameters
        if is_comparable and (ratio := entry.parameters / first.parameters) > 1 + MATCHED:
            width = value_or_range([job.config.model.width for job in entry.jobs])
            sentences.append(
                f"{name} has {ratio:.1f}× the parameters of {leader}, at {width} hidden units."
            )
    longest = [
        name
        for name, entry in main.items()
        if len(entry.lengths) > 1
        and fmean(fit.config.trainer.max_epochs == entry.lengths[-1] for fit in entry.fits) > 0.5
    ]
    if longest:
        most = main[longest[0]].lengths[-1]
        sentences.append(
            f"The longest training tried, {most} epochs, was best for "
            f"{', '.join(longest)}. Longer may be better still."
        )
    return sentences


def curves(
    entries: Mapping[str, Mapping[str, Entry]], pairs: list[Pair], metric: MetricInfo
) -> list[Curve]:
    def series(kind: str, axis: str) -> dict[str, Any]:
        found: dict[str, dict[int, Sequence[float]]] = {}
        for condition, models in entries.items():
            for name, entry in models.items() if condition.partition("=")[0] in ("", kind) else []:
                found.setdefault(name, {}).setdefault(getattr(entry, axis), entry.point)
        return {name: [(x, *at[x]) for x in sorted(at)] for name, at in found.items()}

    plots, title = [], metric.title[0].upper() + metric.title[1:]
    if any(condition.startswith("fraction") for condition in entries):
        lines = series("fraction", "samples")
        leader, *others = entries[""]
        settled = {pair.b for pair in pairs if pair.a == leader and pair.p < ALPHA}
        notes = [
            data_needed(leader, lines[leader], name, lines[name], metric.sign)
            if name in settled
            else f"Neither {leader} nor {name} wins, so neither is shown to need more data."
            for name in others
        ]
        plots.append(
            Curve(title=f"{title} against data", axis="training samples", series=lines, notes=notes)
        )
    if any(condition.startswith("size") for condition in entries):
        lines = series("size", "dimension")
        plots.append(
            Curve(title=f"{title} against dimension", axis="points of the domain", series=lines)
        )
    return plots


def data_needed(a: str, curve_a: Points, b: str, curve_b: Points, sign: int) -> str:
    """How much more data the one that ends worse needs, to score as it does on all of it."""
    if sign * curve_a[-1][1] < sign * curve_b[-1][1]:
        a, curve_a, b, curve_b = b, curve_b, a, curve_a
    most, level = curve_b[-1][:2]
    below = [n for n, (_, score, *_) in enumerate(curve_a) if sign * score < sign * level]
    if not below:
        fewest = curve_a[0][0]
        return (
            f"{b} needs more than {most / fewest:.3g}× the data of {a}: with {most:,} samples it "
            f"does not pass what {a} scores with {fewest:,}."
        )
    (x0, y0, *_), (x1, y1, *_) = curve_a[below[-1] : below[-1] + 2]
    enough = x0 * (x1 / x0) ** ((level - y0) / (y1 - y0))  # straight on a logarithmic axis
    return (
        f"{b} needs about {most / enough:.1f}× the data of {a}: it takes {most:,} samples to "
        f"score what {a} does with about {enough:,.0f}."
    )
