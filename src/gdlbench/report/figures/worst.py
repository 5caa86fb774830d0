"""The test samples on which a model errs most."""

from operator import itemgetter
from typing import Any

from matplotlib.figure import Figure

from gdlbench.report.figures.style import LINE, literal, new_figure
from gdlbench.report.pools import Pool
from gdlbench.report.runs import reading
from gdlbench.storage import read_tensors

FILE = "worst.pt"
ACROSS, SHOWN = 2, 6


def text_of(lines: list[str]) -> str:
    return "\n".join(literal(line.replace(" = ", "\xa0=\xa0"), 28, 2) for line in lines)


def worst(pool: Pool) -> Figure:
    """The worst of those that the fits stored, each sample once."""
    domain, stored = pool.first.domain(), list[dict[str, Any]]()
    for path in (fit.folder / FILE for fit in pool.fits):
        with reading(path):
            stored += read_tensors(path, "Delete it to do without.") if path.exists() else []
    with reading(path):
        each = {own["sample"]: own for own in sorted(stored, key=itemgetter("error"))}
        shown = sorted(each.values(), key=itemgetter("error"), reverse=True)[:SHOWN]
        texts = [text_of(own["lines"]) for own in shown]
        down, caption = -(-len(shown) // ACROSS), LINE * max(t.count("\n") + 1 for t in texts)
        figure, draw = new_figure((1.15 + caption) * down), pool.first.drawing()
        cells = figure.add_gridspec(2 * down, ACROSS, height_ratios=(1.05, caption) * down)
        for number, (own, text) in enumerate(zip(shown, texts, strict=True)):
            row, column = divmod(number, ACROSS)
            draw(figure, cells[2 * row, column], domain.signal.restored(own["signal"]))
            (below := figure.add_subplot(cells[2 * row + 1, column])).set_axis_off()
            below.text(0.5, 1, text, ha="center", va="top", in_layout=False)
    return figure
