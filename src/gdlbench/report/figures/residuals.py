"""Predicted numbers against the true ones, with their intervals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gdlbench.report.figures.style import DIAGONAL, colour, legend, literal, new_figure
from gdlbench.report.pools import Pool
from gdlbench.tasks.metrics import LOG_RMSE

MAX_PANELS, MAX_INTERVALS = 12, 2000
BAND = "#c9d3df"


def scatter(axes: Axes, rows: pd.DataFrame, *, log: bool) -> None:
    many = len(rows) >= 1000  # which go into a PDF as pixels
    size, opacity = (2, 0.4) if many else (7, 0.8)
    x, y, outside = rows["target"], rows["prediction"], np.zeros(len(rows), bool)
    if log:
        axes.set(xscale="log", yscale="log")
    if "low" in rows:
        some = rows[:: 1 + len(rows) // MAX_INTERVALS].dropna(subset="low")
        ends = some["low"], some["high"]
        axes.hlines(some["prediction"], *ends, colors=BAND, lw=0.5, zorder=0.9, rasterized=many)
        outside = ((x < rows["low"]) | (x > rows["high"])) & (rows.get("bound", 0) == 0)
    axes.scatter(x[~outside], y[~outside], size, colour(0), alpha=opacity, lw=0, rasterized=many)
    axes.scatter(x[outside], y[outside], size, colour(1), marker="x", lw=0.6, rasterized=many)
    limits = [*axes.get_xlim(), *axes.get_ylim()]
    both = min(limits), max(limits)
    axes.plot(both, both, **DIAGONAL)
    axes.set(xlim=both, ylim=both, aspect="equal")
    axes.grid(True)


def residuals(pool: Pool) -> Figure:
    """A panel for each target that is a number."""
    run = pool.first
    names = [name for name, own in run.targets.items() if own["figure"] == "residuals"][:MAX_PANELS]
    down = -(-len(names) // (across := min(len(names), 2)))
    figure = new_figure(0.15 + 1.5 * down if across > 1 else 2.6)
    logs = {own.target or "" for own in run.folder.metrics.values() if own.name == LOG_RMSE.name}
    tables = [*map(pool.predictions, names)]
    for number, (name, rows) in enumerate(zip(names, tables, strict=True), 1):
        axes = figure.add_subplot(down, across, number, title=literal(name, 22, 2))
        scatter(axes, rows, log=name in logs)
        axes.set_xlabel("true value" if number > len(names) - across else "")
        axes.set_ylabel("" if (number - 1) % across else "predicted value")
    if any("low" in rows and rows["low"].notna().any() for rows in tables):
        keys = [
            Line2D([], [], color=BAND, lw=3),
            Line2D([], [], color=colour(1), marker="x", mew=0.8, ls=""),
        ]
        legend(figure, keys, ["90% interval", "truth outside it"])
    return figure
