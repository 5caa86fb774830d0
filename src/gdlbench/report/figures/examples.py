"""Test samples beside their truth and their prediction, where each point has a target."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gdlbench.report.figures.style import legend, new_figure
from gdlbench.report.runs import Run, reading
from gdlbench.storage import read_tensors

FILE = "examples.pt"
FIELDS = "truth", "prediction"
#: Okabe and Ito's, dark and light in turn, since areas have no dashes to tell them apart in grey.
CLASS_COLOURS = (
    "#0072b2",
    "#f0e442",
    "#d55e00",
    "#56b4e9",
    "#000000",
    "#e69f00",
    "#009e73",
    "#cc79a7",
)
BLANK = "#d0d5dc"
MAX_NAMED = 24


def palette(count: int) -> np.ndarray:
    """A colour for each of `count` classes. Of many, neighbours get hues that lie far apart."""
    if count <= len(CLASS_COLOURS):
        return to_rgba_array(CLASS_COLOURS)
    return colormaps["turbo"](np.arange(count) * 0.618 % 1)


def colouring(figure: Figure, margin: Any, values: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """The colours of classes, numbers or vectors, [points, 4]. The figure gets their key,
    below it or in the cell `margin`."""
    known = ~np.isnan(values).any(1)
    colours, shown = np.tile(to_rgba(BLANK), (len(values), 1)), values[known]
    keys: dict[str, Any] = {}
    if labels:
        met, codes = np.unique(shown.astype(int), return_inverse=True)
        colours[known] = (own := palette(len(met)))[codes.ravel()]
        keys = {labels[number]: own[n] for n, number in enumerate(met[:MAX_NAMED])}
    elif values.shape[1] == 3:
        colours[known, :3] = 0.5 + 0.5 * shown / np.abs(shown).max(initial=1e-30)
        keys = dict(zip(("+x", "+y", "+z"), 0.5 + 0.5 * np.eye(3), strict=True))
    else:
        scale = ScalarMappable(Normalize(), "viridis")
        colours[known] = scale.to_rgba(shown[:, 0])
        figure.colorbar(scale, figure.add_subplot(margin))
    keys |= {} if known.all() else {"not scored": BLANK}
    if keys:
        legend(figure, [Patch(color=own) for own in keys.values()], list(keys))
    return colours


def examples(run: Run) -> Figure:
    """A row for each sample that the run's first fit stored."""
    domain, path = run.domain(), run.fits[0].folder / FILE
    with reading(path):
        stored = read_tensors(path, "Delete it, and the report does without.")
        samples = [*map(domain.signal.restored, stored)]
        figure = new_figure(0.2 + 1.02 * len(samples))
        cells = figure.add_gridspec(len(samples), 4, width_ratios=(1, 1, 1, 0.05))
        for column, name in enumerate(("input", *FIELDS)):
            figure.add_subplot(cells[0, column], title=name).set_axis_off()
        rows = [own.fields[name].values.flatten(0, -2) for own in samples for name in FIELDS]
        colours = colouring(figure, cells[:, -1], np.concatenate(rows), run.labels)
        parts = iter(np.split(colours, np.cumsum([*map(len, rows)])))
        for row, sample in enumerate(samples):
            domain.draw(figure, cells[row, 0], sample)
            for column in (1, 2):
                domain.draw(figure, cells[row, column], sample, next(parts))
    return figure
