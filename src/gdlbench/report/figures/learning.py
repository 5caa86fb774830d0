"""How models learnt: their score and their loss, by epoch."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from gdlbench.report.figures.style import legend, new_figure, score_axis, series
from gdlbench.report.pools import Pool
from gdlbench.tasks.metrics import LOSS

MARKERS_PER_LINE, MAX_BANDS = 5, 4


def have_bands(pools: Sequence[Pool]) -> bool:
    """Many bands would hide one another, and the lines too."""
    return len(pools) <= MAX_BANDS and any(len(pool.fits) > 1 for pool in pools)


def band(axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, number: int) -> None:
    """Its edges have the dashes of its line, so that bands stay apart where they overlap."""
    look: dict[str, Any] = series(number) | {"marker": "", "lw": 0.5, "zorder": 1.9}
    axes.fill_between(x, low, high, color=look["color"], alpha=0.1, lw=0)
    axes.plot(x, low, x, high, **look)


def curves(pools: Sequence[Pool]) -> Figure:
    """The score above the loss, and the training data beside the held-out data."""
    figure, metric = new_figure(2.6), pools[0].first.metric
    tables = [pool.curves() for pool in pools]
    recorded = [s for s in ("validation", "test") if any(f"{s}_{metric.key}" in t for t in tables)]
    subsets = ["train", *recorded[:1]]
    panels = figure.subplots(2, len(subsets), sharex=True, sharey="row", squeeze=False)
    for axes, (shown, subset) in zip(panels.flat, product((metric, LOSS), subsets), strict=True):
        for number, (pool, table) in enumerate(zip(pools, tables, strict=True)):
            if (column := f"{subset}_{shown.key}") in table:
                mean, low, high = table[column].to_numpy().T
                step = -(-len(table) // MARKERS_PER_LINE)
                axes.plot(table.index, mean, markevery=(number % step, step), **series(number))
                if have_bands(pools) and len(pool.fits) > 1:
                    band(axes, table.index, low, high, number)
        score_axis(axes.yaxis, shown)
        axes.set_xlabel("epoch")
        axes.locator_params("x", nbins=4, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        axes.label_outer()
    for axes, name in zip(panels[0], ("training", *subsets[1:]), strict=True):
        axes.set_title(name)
    panels[1, 0].set_ylim(bottom=0)
    figure.align_ylabels()
    handles = [Line2D([], [], **series(number)) for number in range(len(pools))]
    legend(figure, handles, [pool.label for pool in pools])
    return figure
