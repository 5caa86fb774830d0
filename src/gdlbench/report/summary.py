"""The tables of runs: pooled over seeds, one by one, and their symmetry."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import stdev

from gdlbench.errors import InputError
from gdlbench.formatting import counted
from gdlbench.report.pools import Benchmark, Pool
from gdlbench.report.runs import Run
from gdlbench.report.tables import Cell, Table, error_cell, number, score
from gdlbench.runs.schema import GroupFinding


def pooled_cell(pool: Pool) -> Cell:
    metric, scores = pool.first.metric, pool.scores
    text = metric.text(pool.score)
    if len(scores) > 1:
        spread = float(f"{stdev(scores):.2g}") if metric.style == "units" else stdev(scores)
        text = f"{text.removesuffix('%')} ± {metric.text(spread)}"
    return Cell(f"{text} (n = {len(scores)})", pool.score, says_more=True)


def pooled_table(benchmarks: Sequence[Benchmark]) -> Table:
    rows: dict[str, list[Cell]] = {}
    for column, benchmark in enumerate(benchmarks):
        for pool in benchmark.pools:
            rows.setdefault(pool.label, [Cell("–")] * len(benchmarks))[column] = pooled_cell(pool)
    firsts = [benchmark.first for benchmark in benchmarks]
    return Table(
        ["model", *(benchmark.title for benchmark in benchmarks)],
        [[label, *cells] for label, cells in rows.items()],
        "Test scores, pooled over the folds, ± the sample standard deviation of n fits, each one "
        "fold with one seed. "
        "The trivial model gives the training data's majority class, or its mean.",
        [
            ["trivial model", *(run.metric.text(run.baseline) for run in firsts)],
            ["metric", *(run.metric.title for run in firsts)],
            ["protocol", *(run.protocol for run in firsts)],
        ],
    )


def claims_cell(run: Run) -> Cell:
    """A claim stands if neither the run's own check nor its audit refutes it."""
    checks = list(run.symmetry.items())
    with suppress(InputError):  # a damaged audit is named where it would be shown
        checks += run.audit.groups.items() if run.audit else []
    claims = dict.fromkeys(name for name, check in checks if check.claimed)
    if refuted := dict.fromkeys(name for name, c in checks if c.claimed and not c.holds):
        return Cell(f"refuted: {', '.join(refuted)}", tone="bad")
    return Cell(", ".join(claims), tone="good") if claims else Cell("none")


def runs_table(benchmark: Benchmark) -> Table:
    members = [(run, pool.label) for pool in benchmark.pools for run in pool.runs]
    members.sort(key=lambda member: member[0].rank)
    metric = benchmark.first.metric
    tests, validation = benchmark.first.folder.metrics.values(), f"validation {metric.title}"
    rows: list[list[Cell | str]] = []
    for run, label in members:
        seeds = sorted({fit.seed for fit in run.fits})
        rows.append(
            [
                label,
                f"{seeds[0]}–{seeds[-1]}" if len(seeds) > 1 else str(seeds[0]),
                score(metric, run.validation),
                *(score(own, run.test.get(own.key)) for own in tests),
                *(number(run.parameters), number(run.seconds, ",.1f")),
                *(claims_cell(run), run.name),
            ]
        )
    header = [
        *("model", "seed", validation, *(f"test {own.title}" for own in tests)),
        *("parameters", "training seconds", "claims", "folder"),
    ]
    order = f"in order of {validation}" if benchmark.ranked else "unranked: no validation set"
    caption = f"Runs on {benchmark.title}, {order}. Scores are pooled over folds."
    return Table(header, rows, caption)


def intervals_table(run: Run, subject: str) -> Table:
    """Each test score with its interval: those of the whole task, then those of each target."""
    whole = "all" if len(run.targets) > 1 else ""
    rows: list[list[Cell | str]] = [
        [metric.target or whole, metric.title, cell]
        for metric in run.folder.metrics.values()
        if (cell := score(metric, *run.folder.tested(metric))).text
    ]
    method = run.folder.results["intervals"]["method"]
    caption = f"Test scores of {subject} ({run.protocol}), with 95% intervals ({method})."
    return Table(["target", "metric", "test score"], rows, caption)


def verdict_cell(check: GroupFinding) -> Cell:
    if check.holds:
        return Cell("claim holds" if check.claimed else "not claimed, but holds", tone="good")
    return Cell("claim refuted", tone="bad") if check.claimed else Cell("not claimed, breaks")


def symmetry_table(run: Run, subject: str) -> Table:
    audit, metric = run.audit, run.metric
    rows: list[list[Cell | str]] = [
        [
            *(name, verdict_cell(check), check.first_break or "", check.elements),
            *(error_cell(check.max_error), number(check.flip_rate, ".2%")),
            *(score(metric, scores.get(metric.key)) for scores in (check.plain, check.moved)),
        ]
        for name, check in (audit.groups if audit else run.symmetry).items()
    ]
    header = [
        *("group", "verdict", "first break", "tried", "largest error", "predictions changed"),
        *(metric.title, f"{metric.title} when transformed"),
    ]
    if audit:
        caption = f"The audit of the first fit of {subject}, on {counted(audit.samples, 'sample')}."
    else:
        caption = (
            f"The output of {subject} on up to 400 test samples a fit, each transformed by a "
            "random element of each group."
        )
    return Table(header, rows, caption)


def layers_table(groups: Mapping[str, GroupFinding], subject: str) -> Table:
    stages = max((check.layers for check in groups.values()), key=len)
    rows: list[list[Cell | str]] = [[layer.stage, layer.layer] for layer in stages]
    for check in groups.values():
        cells = [error_cell(own.error, "good" if own.holds else "bad") for own in check.layers]
        for place, row in enumerate(rows):
            row.append(cells[place] if place < len(cells) else "")
    return Table(
        ["stage", "layer", *groups], rows, f"The relative error after each layer of {subject}."
    )
