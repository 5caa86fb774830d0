"""What models predict for a few samples, as a group moves each along its orbit."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.patches import Patch

from gdlbench.errors import InputError
from gdlbench.report.figures.style import (
    GREY,
    PALE,
    legend,
    literal,
    new_figure,
)
from gdlbench.report.runs import Run, reading
from gdlbench.runs.schema import Orbits
from gdlbench.storage import read_tensors

MAX_BARS = 12
TRUE_CLASS = "#d5efe1"

Drawing = Callable[[Figure, SubplotSpec, int], None]


def drawing_of(run: Run) -> Drawing:
    """Draws the samples that the run's audit stored."""
    domain, path = run.domain(), run.path / "audit-samples.pt"
    if not path.exists():
        raise InputError(f"{run.name} has no {path.name}. Repeat gdlbench audit.")
    draw = run.drawing()
    import torch

    with reading(path):
        signal = domain.signal.restored(read_tensors(path, "Repeat gdlbench audit."))

    def drawing(figure: Figure, cell: SubplotSpec, number: int) -> None:
        with reading(path):
            draw(figure, cell, signal.take(torch.tensor([number])))

    return drawing


def bars_of(models: Sequence[Orbits], labels: Sequence[str]) -> tuple[list[int], np.ndarray]:
    """The classes that get a bar, and the shares by model, sample and bar.

    Of too many classes, the true and the most predicted get one, and the rest share the last.
    """
    counts = np.array([[orbit.counts for orbit in model.samples] for model in models], float)
    shares = counts / counts.sum(2, keepdims=True)
    weight = shares.sum((0, 1)).reshape(len(labels))
    weight[[orbit.target for orbit in models[0].samples]] = math.inf
    if len(labels) <= MAX_BARS:
        return list(range(len(labels))), shares
    shown = sorted(np.argsort(-weight, kind="stable")[: MAX_BARS - 1].tolist())
    rest = np.delete(shares, shown, 2).sum(2, keepdims=True)
    return shown, np.concatenate([shares[..., shown], rest], 2)


def share_text(share: float) -> str:
    """Only all is 100%, and only none is nothing."""
    text = f"{share:.0%}"
    if share in (0, 1):
        return text if share else ""
    return {"0%": "<1%", "100%": ">99%"}.get(text, text)


def bar_chart(axes: Axes, shares: np.ndarray, true: int, shade: str) -> None:
    axes.axhspan(true - 0.5, true + 0.5, color=TRUE_CLASS, lw=0)
    axes.barh(range(len(shares)), shares, 0.9, color=shade)
    inside: dict[str, Any] = {"color": "white", "weight": "bold", "ha": "right"}
    for place, share in enumerate(shares):
        x, look = (share - 0.02, inside) if share > 0.55 else (share + 0.02, {})
        axes.text(x, place, share_text(share), va="center_baseline", in_layout=False, **look)
    axes.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5), xticks=[], yticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color=PALE)
    axes.spines["left"].set_color(GREY)


def name_row(axes: Axes, model: str, shade: str, bars: Sequence[str]) -> None:
    axes.set_yticks(range(len(bars)), bars)
    axes.set_title(" ", loc="left")  # keeps a line free for a name that may span all columns
    look: dict[str, Any] = {"color": shade, "weight": "bold", "size": 8, "in_layout": False}
    axes.annotate(literal(model, 36), (0, 1), (0, 3), "axes fraction", "offset points", **look)


def predictions(
    models: Mapping[str, Orbits],
    colours: Mapping[str, str],
    labels: Sequence[str],
    drawing: Drawing | None,
) -> Figure:
    """A column for each sample: its picture, and under it each model's bar chart."""
    samples = next(iter(models.values())).samples
    shown, shares = bars_of(list(models.values()), labels)
    bars = [literal(labels[number], 12) for number in shown]
    bars += [f"{len(labels) - len(shown):,} others"] * (len(shown) < len(labels))
    chart = len(bars) * 0.115
    heights = [0.65 if drawing else 0.01] + [chart] * len(models)
    figure = new_figure(sum(heights) + 0.25 + 0.2 * len(models))
    cells = figure.add_gridspec(len(heights), len(samples), height_ratios=heights)
    for column, orbit in enumerate(samples):
        if drawing:
            drawing(figure, cells[0, column], column)
        frame = figure.add_subplot(cells[0, column])
        frame.set_title(literal(labels[orbit.target], 11), size=7)
        frame.set_axis_off()
        for row, model in enumerate(models):
            axes = figure.add_subplot(cells[row + 1, column])
            bar_chart(axes, shares[row, column], shown.index(orbit.target), colours[model])
            if column == 0:
                name_row(axes, model, colours[model], bars)
    keys = [Patch(color=GREY), Patch(fc=TRUE_CLASS, ec=PALE)]
    legend(figure, keys, ["share of the predictions", "true class"])
    return figure
