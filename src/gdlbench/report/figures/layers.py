"""An audit's error after each layer, from the first layer at the top to the last."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gdlbench.report.figures.style import INK, LINE, colour, legend, literal, new_figure, series
from gdlbench.runs.schema import GroupFinding

ZERO, UNDEFINED = 1e-19, 1e4  # where an error of 0, and one that is not a number, are drawn
MAX_NAMED = 30


def place_of(error: float) -> float:
    if not math.isfinite(error):
        return UNDEFINED
    return min(max(error, 10 * ZERO), UNDEFINED / 10) if error else ZERO


def layer_errors(groups: Mapping[str, GroupFinding]) -> Figure:
    stages = max((check.layers for check in groups.values()), key=len)
    step = -(-len(stages) // MAX_NAMED)
    names = [literal(f"{layer.stage}: {layer.layer}", 24) for layer in stages[::step]]
    figure = new_figure(0.45 + min(LINE * max(1.2, 0.4 * len(groups)) * max(len(names), 4), 5))
    axes, keys = figure.subplots(), {}
    ticks = {ZERO: "0", 1: "1"} | {10.0**power: f"$10^{{{power}}}$" for power in (-15, -10, -5)}
    for number, (name, check) in enumerate(groups.items()):
        errors = [place_of(layer.error) for layer in check.layers]
        # Groups often share an error, so each has its own height within a layer's row.
        rows = np.arange(len(errors)) + 0.8 * ((number + 0.5) / len(groups) - 0.5)
        label = f"{name} (claimed)" if check.claimed else name
        (keys[label],) = axes.plot(errors, rows, lw=0.8, ms=3.6, **series(number))
        for row in [n for n, layer in enumerate(check.layers) if not layer.holds][:1]:
            axes.plot(errors[row], rows[row], "o", mfc="none", mec=colour(number), ms=8, mew=0.7)
        if UNDEFINED in errors:
            ticks[UNDEFINED] = "NaN"
    if not all(layer.holds for check in groups.values() for layer in check.layers):
        keys["first break"] = Line2D([], [], marker="o", mfc="none", color=INK, ms=8, ls="")
    axes.set(xscale="log", xlim=(ZERO / 10, max(ticks) * 100), xlabel="relative error")
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_yticks(range(0, len(stages), step), names)
    axes.set_ylim(len(stages) - 0.3, -0.8)
    axes.minorticks_off()
    axes.grid(axis="x")
    legend(figure, list(keys.values()), list(keys))
    return figure
