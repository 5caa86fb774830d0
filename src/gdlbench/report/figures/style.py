"""What all figures share: a paper's sizes, marks that differ in grey, and users' text as it is."""

import itertools
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gdlbench.tasks.metrics import MetricInfo

#: One column of a paper and both, in inches.
COLUMN, SPREAD = 3.25, 6.75
INK, GREY, PALE = "#1c2430", "#566070", "#e3e7ec"
#: Mostly Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#566070")
MARKERS = "os^Dv<p>*"
DASHES = "solid", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2, 2))
DIAGONAL: dict[str, Any] = {"color": GREY, "lw": 0.6, "zorder": 1.8}
LINE = 0.125  # the height of a line of text, in inches

STYLE: dict[Any, Any] = {
    "font.size": 7,
    "text.color": INK,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.025,
    "figure.constrained_layout.w_pad": 0.025,
    "axes.titlesize": 8,
    "axes.titlepad": 3,
    "axes.labelsize": 8,
    "axes.labelpad": 2.5,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "grid.color": PALE,
    "grid.linewidth": 0.5,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {"color": INK, "major.size": 2, "major.pad": 2, "minor.size": 1}.items()
    },
    "legend.frameon": False,
    "legend.borderpad": 0.4,
    "legend.borderaxespad": 0.2,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 3,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.5,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "ps.fonttype": 42,
}


@contextmanager
def styled(*, after_reset: bool = True) -> Iterator[None]:
    """Figures are made within this, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(STYLE, after_reset), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


class PaperFigure(Figure):
    """A figure that keeps its fonts and its resolution wherever it is saved."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled(after_reset=False):
            super().savefig(*args, **options)


def new_figure(height: float, width: float = COLUMN) -> Figure:
    """It has no title, which is for the caption to give."""
    return PaperFigure((width, height))


def literal(text: str, width: int = 48, lines: int = 1) -> str:
    """Text cut to fit, in which matplotlib finds no formula."""
    pieces = textwrap.wrap(text, width, break_on_hyphens=False)
    if len(pieces) > lines:
        tail = width // 3  # names often differ only at their end
        start = " ".join(pieces[lines - 1 :])[: width - tail - 1]
        pieces[lines - 1 :] = [f"{start}…{' '.join(text.split())[-tail:]}"]
    return "\n".join(pieces).replace("$", r"\$")


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def series(number: int) -> dict[str, Any]:
    """The look of a line. Its dashes and its marker tell it from the others without its colour."""
    marker, dashes = MARKERS[number % len(MARKERS)], DASHES[number % len(DASHES)]
    return {"color": colour(number), "ls": dashes, "marker": marker, "mec": "white"}


def score_axis(axis: Axis, metric: MetricInfo, subset: str = "") -> None:
    axis.set_label_text(literal(f"{subset} {metric.title}".strip(), 20, 2))
    axis.grid(True)
    if metric.style == "percent":
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%" if share < 1.0001 else "")


def legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Below the figure, which grows to make room."""
    texts = [literal(label, 46, 2) for label in labels]
    widths = sorted((max(map(len, text.split("\n"))) + 8 for text in texts), reverse=True)
    columns = sum(total <= 58 for total in itertools.accumulate(widths)) or 1  # in characters
    rows = -(-len(texts) // columns)
    lines = rows + sum(text.count("\n") for text in texts)
    figure.set_figheight(figure.get_figheight() + LINE * (lines + 0.7))
    figure.legend(handles, texts, loc="outside lower center", ncols=-(-len(texts) // rows))
