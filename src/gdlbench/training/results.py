"""From the records of a run's fits to its results.json."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch

from gdlbench.runs.schema import FitScores, Intervals, Results, Seconds, StudyRecord, SymmetryCheck
from gdlbench.statistics.estimates import Scores
from gdlbench.statistics.scores import HeldOut, Pooled, interval
from gdlbench.storage import read_json
from gdlbench.tasks.calibration import MIN_CONFORMAL_ROWS, MIN_ROWS
from gdlbench.tasks.metrics import Metric, MetricInfo, Rows
from gdlbench.training.fit import Fit
from gdlbench.training.plan import Plan

Record = dict[str, Any]

#: What a task may calibrate: the rows that it needs, and the figure that shows how well it went.
CALIBRATED = {
    "probabilities": (MIN_ROWS, "calibration_error", "test calibration error {:.3f}"),
    "90% intervals": (MIN_CONFORMAL_ROWS, "coverage", "they cover {:.1%} of the test values"),
}


def pooled(plan: Plan, fits: Sequence[Fit], subset: str) -> Pooled:
    paths = (fit.folder / f"{subset}.pt" for fit in fits if len(getattr(fit.split, subset)))
    return Pooled(plan.dataset.task, [*map(HeldOut.load, paths)])


def headline(plan: Plan, fits: Sequence[Fit]) -> tuple[Metric, Scores]:
    """The task's first metric that is defined on the fits' test samples, and its scores."""
    test = pooled(plan, fits, "test")
    defined = test.scores()
    metric = next(metric for metric in test.task.metrics if metric.key in defined)
    return metric, test.spread(metric, plan.test_ratio, plan.units)


def study_record(plan: Plan, metric: MetricInfo, scores: Scores) -> StudyRecord:
    data = plan.describe_data()
    return StudyRecord(
        data=data.name,
        protocol=data.protocol,
        metric=metric.key,
        metric_info=MetricInfo(**metric.plain()),
        interval=f"95%, {scores.method}",
    )


def means(scores: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    """Each score's mean over the fits in which it is defined."""
    found = {name: [s[name] for s in scores if s[name] is not None] for name in scores[0]}
    return {name: fmean(values) if values else None for name, values in found.items()}


def pooled_symmetry(checks: list[SymmetryCheck], tested: list[int]) -> SymmetryCheck:
    flips = [check.flip_rate for check in checks if check.flip_rate is not None]
    checked = sum(check.samples or count for check, count in zip(checks, tested, strict=True))
    return SymmetryCheck(
        claimed=checks[0].claimed,
        holds=all(check.holds for check in checks),
        max_error=max(check.max_error for check in checks),
        flip_rate=fmean(flips) if flips else None,
        plain=means([check.plain for check in checks]),
        moved=means([check.moved for check in checks]),
        samples=checked // len(checks) if checked < sum(tested) else None,
    )


def optimistic(records: list[Record], metric: MetricInfo) -> Record:
    """Xu et al. 2019: the epoch with the best test score, averaged over the folds.

    Each seed picks its own, among the epochs that all its folds reach. The deviation is over folds.
    """
    picked, epochs = [], []
    for seed in dict.fromkeys(record["seed"] for record in records):
        curves = [
            r["test_curve"] for r in records if r["seed"] == seed and None not in r["test_curve"]
        ]
        table = np.array(list(zip(*curves, strict=False)))
        best = int((metric.sign * table.mean(1)).argmax())
        picked.append(table[best])
        epochs.append(best + 1)
    deviation = np.std(picked, axis=1).mean()
    return {metric.key: np.mean(picked), "deviation": deviation, "epochs": epochs}


def training_seconds(records: list[Record], but: str | None = None) -> float:
    """From the first step to the last, summed over the commands that worked on the run."""
    moments: dict[str, list[float]] = defaultdict(list)
    for record in records:
        for invocation, span in record["spans"].items():
            moments[invocation] += span
    return sum(max(times) - min(times) for name, times in moments.items() if name != but)


def reliability(test: Pooled) -> dict[str, float]:
    """How well the uncertainty that the fits state agrees with their test rows."""
    parts = [(fit.predictions, fit.targets, fit.row_radii) for fit in test.fits]
    predictions, targets, radii = map(torch.cat, zip(*parts, strict=True))
    ones = torch.ones(len(targets))
    found = test.task.reliability(Rows(predictions, targets, ones, ones), radii)
    if strangeness := [fit.strangeness for fit in test.fits if fit.strangeness is not None]:
        found["out_of_domain"] = (torch.cat(strangeness) > 1).double().mean().item()
    return {name: value for name, value in found.items() if not math.isnan(value)}


def calibration_notes(records: list[Record], found: dict[str, float]) -> dict[str, str]:
    notes = {}
    for name in records[0]["calibrated"]:
        done, (least, key, text) = [r["calibrated"][name] for r in records], CALIBRATED[name]
        some = f" in {done.count(False)} of {len(done)} fits" if any(done) else ""
        state = f"not calibrated{some}: that needs {least} validation samples"
        state = "calibrated on each fit's validation samples" if all(done) else state
        notes[name] = f"{state}; {text.format(found[key])}" if key in found else state
    return notes


def dev_run_note(plan: Plan) -> dict[str, str]:
    is_check = plan.config.trainer.fast_dev_run
    return {"fast_dev_run": "the model is all but untrained"} if is_check else {}


def summarise(plan: Plan, fits: Sequence[Fit], elapsed: float) -> Results:
    records, task = [read_json(fit.record) for fit in fits], plan.dataset.task
    test = pooled(plan, fits, "test")
    scores = test.scores()
    metrics = [metric for metric in task.metrics if metric.key in scores]
    spreads = [test.spread(metric, plan.test_ratio, plan.units) for metric in metrics]
    targets: dict[str, Any] = defaultdict(dict)
    for metric in metrics:
        if metric.target is not None:
            targets[metric.target][metric.name] = scores[metric.key]
            if metric is not metrics[0]:  # which leads where no mean is defined
                del scores[metric.key]
    validation: dict[str, Any] = {}
    if validated := [record["validation"] for record in records if record["validation"]]:
        validation = {"loss": means(validated)["loss"], **pooled(plan, fits, "validation").scores()}
    reliable, notes = reliability(test), task.notes(test.rows(test.folds))
    notes |= {heading: text for record in records for heading, text in record["notes"].items()}
    tested = [len(fit.split.test) for fit in fits]
    asked = plan.config.protocol.optimistic and metrics[0] is task.metrics[0]
    return Results(
        parameters=plan.parameters,
        metric=metrics[0].key,
        validation=validation,
        test={"loss": means([record["test"] for record in records])["loss"], **scores},
        baseline={**test.baseline()},
        targets=targets,
        fits=[FitScores(**record) for record in records],
        seconds=Seconds(
            train=training_seconds(records),
            total=elapsed + training_seconds(records, but=fits[0].invocation),
        ),
        symmetry={
            name: pooled_symmetry([SymmetryCheck(**r["symmetry"][name]) for r in records], tested)
            for name in records[0]["symmetry"]
        },
        intervals=Intervals(
            method=spreads[0].method,
            test={m.key: interval(m, found) for m, found in zip(metrics, spreads, strict=True)},
        ),
        notes=notes | calibration_notes(records, reliable) | dev_run_note(plan),
        reliability=reliable,
        optimistic=optimistic(records, metrics[0]) if asked else {},
    )
