"""The opening of a page for `gdlbench compare`: the verdict, and what it rests on."""

from pathlib import Path

from gdlbench.report.figures.scores import Estimate, estimates, trend
from gdlbench.report.page import Page
from gdlbench.report.runs import Run
from gdlbench.report.search import Found
from gdlbench.report.tables import Table, difference, number, score
from gdlbench.runs.schema import Comparison, Curve
from gdlbench.tasks.metrics import MetricInfo


def setting(comparison: Comparison) -> str:
    """How each caption ends."""
    return f"on {comparison.data} ({comparison.protocol}), with intervals ({comparison.interval})."


def models_table(comparison: Comparison) -> Table:
    metric, name = comparison.metric_info, f"test {comparison.metric_info.title}"
    return Table(
        [
            *("model", name, "fits"),
            *("parameters", "learning rate", "epochs", "seconds per fit"),
            "optimistic (epoch chosen on test data)",
        ],
        [
            [
                row.model,
                score(metric, row.score, row.low, row.high),
                *(number(row.fits), number(row.parameters), number(row.lr, "g")),
                *(number(row.epochs), number(row.seconds, ",.4g")),
                score(metric, row.optimistic.get(metric.key)),
            ]
            for row in comparison.rows
        ],
        f"Mean {name} {setting(comparison)}",
    )


def pairs_table(comparison: Comparison) -> Table:
    return Table(
        ["model", "against", "difference", "p"],
        [
            [
                *(pair.a, pair.b),
                difference(comparison.metric_info, pair.difference, pair.low, pair.high),
                number(pair.p, ".2g"),
            ]
            for pair in comparison.pairs
        ],
        f"Differences in test {comparison.metric_info.title} {setting(comparison)} "
        "Each p has Holm's correction for the number of pairs.",
    )


def points_table(curve: Curve, metric: MetricInfo, caption: str) -> Table:
    return Table(
        ["model", curve.axis, f"test {metric.title}"],
        [
            [model, number(x, ",.10g"), score(metric, *scores)]
            for model, points in curve.series.items()
            for x, *scores in points
        ],
        caption,
    )


def add_comparison(page: Page, found: Found, folder: Path) -> dict[Run, str]:
    """Returns the runs of its rows, with their names."""
    comparison = found.comparisons[folder]
    data, metric, rows = comparison.data, comparison.metric_info, comparison.rows
    page.heading(f"Comparison on {data}")
    page.say(*comparison.verdict, style="lead")
    page.table("comparison", models_table(comparison))
    page.say(*(f"Left out: {model}: {why}" for model, why in comparison.left_out.items()))
    page.say(*comparison.tuning_notes)
    if rows:
        means = [Estimate(row.model, row.score, row.low, row.high) for row in rows]
        figure = estimates(means, metric, "mean and interval")
        page.figure("comparison scores", figure, f"Mean test {metric.title} {setting(comparison)}")
    for curve in comparison.curves:
        figure = trend(curve, metric, [row.model for row in rows])
        caption = f"{curve.title} {setting(comparison)}"
        page.figure(f"{curve.title} curve", figure, caption)
        page.say(*curve.notes)
        page.table(
            f"{curve.title} points", points_table(curve, metric, caption), "The points as a table"
        )
    if comparison.pairs:
        page.table("comparison pairs", pairs_table(comparison))
    return {run: row.model for row in rows if row.folder and (run := found.run(folder, row.folder))}
