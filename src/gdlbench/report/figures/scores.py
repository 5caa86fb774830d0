"""Scores with their spread: by model, and along an axis such as the amount of data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from gdlbench.report.figures.style import (
    GREY,
    INK,
    colour,
    legend,
    literal,
    new_figure,
    score_axis,
    series,
)
from gdlbench.runs.schema import Curve
from gdlbench.tasks.metrics import MetricInfo

MAX_TICKS = 6
DODGE = 0.024  # of the width of a plot


@dataclass(frozen=True)
class Estimate:
    label: str
    mean: float
    low: float | None = None
    high: float | None = None
    scores: Sequence[float] = ()
    poster: float | None = None


def estimates(rows: Sequence[Estimate], metric: MetricInfo, bar: str, dot: str = "") -> Figure:
    """A row for each model. `bar` names the interval, and `dot` what gave a single score."""
    figure = new_figure(0.4 + 0.33 * len(rows))
    axes, keys = figure.subplots(), {}
    for number, row in enumerate(rows):
        shade = colour(number)
        if len(row.scores) > 1:
            # Equal scores are common on a small test set, so neighbours get different heights.
            heights = number + 0.18 + 0.24 * (np.arange(len(row.scores)) * 0.618 % 1)
            axes.scatter(sorted(row.scores), heights, 6, shade, alpha=0.5, linewidths=0)
            keys[dot] = Line2D([], [], color=GREY, marker="o", ms=2.5, ls="", alpha=0.6)
        if row.low is not None and row.high is not None:
            axes.plot([row.low, row.high], [number] * 2, color=shade, lw=1.6, solid_capstyle="butt")
            keys[bar] = Line2D([], [], color=GREY, marker="o", ms=4.5, lw=1.6)
        axes.plot(row.mean, number, "o", color=shade, ms=5.5, mec="white")
        text = metric.text(row.mean)
        axes.annotate(text, (row.mean, number), (0, 4), textcoords="offset points", ha="center")
        if row.poster is not None:
            (keys["the poster's figure"],) = axes.plot(
                row.poster, number, "*", color=INK, ms=9, mec="white"
            )
    axes.set_yticks(range(len(rows)), [literal(row.label, 20, 2) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.7)
    axes.margins(x=0.12)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.locator_params("x", nbins=4)
    score_axis(axes.xaxis, metric, "test")
    if keys:
        legend(figure, list(keys.values()), list(keys))
    return figure


def trend(curve: Curve, metric: MetricInfo, models: Sequence[str]) -> Figure:
    """`models` fixes the lines' looks, so that a model has the same in each figure."""
    figure = new_figure(2.1)
    axes, handles = figure.subplots(), []
    order = list(dict.fromkeys([*models, *curve.series]))
    places = sorted({point[0] for points in curve.series.values() for point in points})
    span = places[-1] / places[0] if places and places[0] > 0 else 1
    for place, (name, points) in enumerate(curve.series.items()):
        x, score, low, high = np.array(sorted(points, key=lambda p: p[0]), float).reshape(-1, 4).T
        # Intervals that overlap can be told apart only side by side.
        x *= span ** (DODGE * (place - (len(curve.series) - 1) / 2))
        look = series(order.index(name))
        handles += axes.plot(x, score, ms=5, **look)
        axes.vlines(x, low, high, look["color"], lw=0.8)
    if span > 1:
        axes.set_xscale("log")
    if len(places) <= MAX_TICKS:
        axes.set_xticks(places, [f"{place:,.10g}" for place in places])
        axes.xaxis.set_minor_locator(NullLocator())
    scores = [point[1] for points in curve.series.values() for point in points if point[1]]
    if metric.style == "units" and scores and max(scores) > 10 * min(scores) > 0:
        axes.set_yscale("log")  # on which errors fall along straight lines
        axes.yaxis.set_major_formatter("{x:g}")
    axes.set_xlabel(literal(curve.axis))
    score_axis(axes.yaxis, metric, "test")
    if handles:
        legend(figure, handles, list(curve.series))
    return figure
