"""Predicted probabilities against the true classes: how they rank, and how often they come true."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdlbench.report.figures.style import DIAGONAL, colour, legend, new_figure, series
from gdlbench.report.pools import Pool
from gdlbench.report.runs import reading

MAX_CURVES, BINS = 16, 10

Questions = Mapping[str, tuple[np.ndarray, np.ndarray]]


def questions(pool: Pool) -> Questions:
    """For each class, whether each test row has it, and its probability. Of two, the second."""
    found = {}
    for name, own in pool.first.targets.items():
        table, labels = pool.tested(name), own["labels"] or []
        with reading(pool.first.path):
            count = table.filter(regex=r"^p\d+$").shape[1]
            rows = table.dropna(subset="target") if count else table
            for number in range(count == 2, min(count, len(labels))):
                if 0 < (true := rows["target"].to_numpy() == number).sum() < len(true):
                    label = f"{name}: {labels[number]}" if name else f"class {labels[number]}"
                    found[label] = true, rows[f"p{number}"].to_numpy()
    return found


def unit_square(axes: Axes, x: str, y: str) -> None:
    limits, ticks = (-0.04, 1.04), (0, 0.5, 1)
    axes.set(xlabel=x, ylabel=y, xlim=limits, ylim=limits, xticks=ticks, yticks=ticks)
    axes.set_box_aspect(1)
    axes.grid(True)


def ranking(asked: Questions) -> Figure:
    """The ROC curve and the precision-recall curve of each question."""
    from sklearn.metrics import precision_recall_curve, roc_curve

    figure, handles = new_figure(1.6), []
    roc, precise = figure.subplots(1, 2)
    for number, (true, chances) in enumerate([*asked.values()][:MAX_CURVES]):
        look = series(number) | {"lw": 1, "markevery": (0.1 + 0.3 * number / MAX_CURVES, 0.3)}
        handles += roc.plot(*roc_curve(true, chances)[:2], **look)
        precision, recall, _ = precision_recall_curve(true, chances, drop_intermediate=True)
        precise.step(recall, precision, where="post", **look)
    roc.plot([0, 1], [0, 1], **DIAGONAL)
    unit_square(roc, "false-positive rate", "true-positive rate")
    unit_square(precise, "recall", "precision")
    legend(figure, handles, [*asked][:MAX_CURVES])
    return figure


def calibration(asked: Questions) -> Figure:
    """The probabilities of all questions in bins, with a larger dot for a fuller bin."""
    true, chances = map(np.concatenate, zip(*asked.values(), strict=True))
    rows = pd.DataFrame({"true": true, "chance": chances})
    bins = rows.groupby((chances * BINS).clip(max=BINS - 1) // 1)
    points, sizes = (bins["chance"].mean(), bins["true"].mean()), bins.size() / len(rows)
    axes = (figure := new_figure(2.1)).subplots()
    axes.plot([0, 1], [0, 1], **DIAGONAL)
    axes.plot(*points, color=colour(0))
    axes.scatter(*points, 4 + 50 * sizes**0.5, colour(0), zorder=3)
    unit_square(axes, "predicted probability", "observed frequency")
    return figure
