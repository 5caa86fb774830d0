"""Which classes a model takes for which."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from gdlbench.report.figures.style import COLUMN, INK, SPREAD, literal, new_figure
from gdlbench.report.pools import Pool
from gdlbench.report.runs import reading

MAX_CLASSES = 40
MAX_IN_COLUMN = 20  # the names of more classes need the width of a page
LETTER = 0.062  # the width of a digit, in inches


def confusion_counts(rows: pd.DataFrame, classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes shown, their matrix, and their totals. Of too many, those most often missed."""
    target, guess = rows["target"].to_numpy(int), rows["prediction"].to_numpy(int)
    times = rows["count"].to_numpy(int) if "count" in rows else 1
    missed = np.bincount(target, times * (target != guess), classes)
    shown = np.sort(np.argsort(-missed, kind="stable")[:MAX_CLASSES])
    place = np.full(classes, len(shown))
    place[shown] = np.arange(len(shown))
    counts = np.zeros((len(shown) + 1, len(shown) + 1), int)
    np.add.at(counts, (place[target], place[guess]), times)
    return shown, counts[:-1, :-1], counts[:-1].sum(1)


def brief(count: int) -> str:
    """Pixels come in millions, and a cell has room for four digits."""
    return str(count) if count < 10_000 else EngFormatter(sep="")(float(f"{count:.2g}"))


def confusion(pool: Pool) -> Figure:
    """Each cell has its count if the counts fit, and otherwise a colour bar gives the shares."""
    labels = pool.first.labels
    with reading(pool.first.path):
        shown, counts, totals = confusion_counts(pool.predictions(), len(labels))
    names = [literal(labels[number], 14) for number in shown]
    longest, width = max(map(len, names)), COLUMN if len(shown) <= MAX_IN_COLUMN else SPREAD
    margin = 0.25 + LETTER * longest
    cell = min((width - margin) / len(shown), 0.55)
    counts_fit = cell > LETTER * max(len(brief(count)) for count in counts.flat) + 0.02
    figure = new_figure(cell * len(shown) + margin + (0 if counts_fit else 0.4), width)
    figure.set_layout_engine("compressed")
    axes = figure.subplots()
    shares = counts / np.maximum(totals, 1)[:, None]
    image = axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    if counts_fit:
        for row, column in np.argwhere(counts):
            text, ink = brief(counts[row, column]), "white" if shares[row, column] > 0.55 else INK
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center_baseline", color=ink)
    else:
        scale = figure.colorbar(image, location="top", shrink=0.6, aspect=30, format="{x:.0%}")
        scale.set_label("share of the true class")
    places = np.arange(len(shown)) + 0.5
    axes.set_xticks(places, names, rotation=0 if LETTER * longest < cell else 90)
    axes.set_yticks(places, names)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set(xlabel="predicted class", ylabel="true class", ylim=(len(shown), 0), aspect="equal")
    if len(shown) < len(labels):
        axes.set_ylabel(f"true class (the {len(shown)} most often missed, of {len(labels):,})")
    return figure
