"""Draws docs/images/tutorial-*.png from the offline datasets, and trains the exercises for it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.style
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor
from torch.nn import functional as F

import gdlbench
from gdlbench.blueprint import Signal
from gdlbench.config.compose import compose
from gdlbench.domains import Domain
from gdlbench.domains.grids.layers.coarsening import Polyphase, Stride
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.opening import open_data
from gdlbench.groups.lattice import QuarterTurn, Shift
from gdlbench.groups.permutation import Permutation
from gdlbench.symmetry.models import audit_run

DOCS = Path(__file__).parents[1] / "docs"
WIDTH = 7.2  # inches
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#c4cad2"
STYLE = {
    "font.size": 10,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
#: The sample of each dataset that the lessons show.
SHOWN = {"shapes": 2, "motifs": 0, "digits": 61}
#: Each exercise's dataset, and the setting that mends it.
EXERCISES = {
    "exercise1": ("digits", "model.padding=circular"),
    "exercise2": ("shapes", "model.coarsening=farthest_points"),
    "exercise3": ("motifs", "model.invariant={_target_:aggregate,by:sum}"),
}


@cache
def example(data: str) -> tuple[Domain, Signal]:
    domain, _, dataset = open_data(compose([f"data={data}"]))
    return domain, dataset.signal.take(torch.tensor([SHOWN[data]])).presented().without_targets()


def shifted(image: Images, down: int, right: int) -> Images:
    return Shift().act(torch.tensor([[down, right]]), image)


def panels(rows: int, columns: int, height: float, width: float = WIDTH) -> tuple[Figure, list]:
    figure = Figure((width, height))
    return figure, list(figure.subplots(rows, columns))


def show(axes: Axes, values: Tensor, title: str = "", **look: object) -> None:
    axes.imshow(values.squeeze(), **{"cmap": "gray"} | look)
    axes.set(title=title, xticks=[], yticks=[])
    axes.spines[:].set_visible(True)


def signals() -> Figure:
    figure = Figure((WIDTH, 2.5))
    titles = ["a set: 3 coordinates\nfor each point", "a graph: numbers\nfor each node"]
    titles.append("a grid: 1 brightness\nfor each pixel")
    for cell, data, title in zip(figure.add_gridspec(1, 3), SHOWN, titles, strict=True):
        domain, sample = example(data)
        domain.draw(figure, cell, sample)
        figure.axes[-1].set_title(title)
    return figure


def group() -> Figure:
    figure, rows = panels(4, 4, 4.2, 4.2)
    turn, digit = QuarterTurn(), example("digits")[1]
    for g, row in enumerate(rows):
        for h, axes in enumerate(row):
            both = turn.act(torch.tensor([g]), turn.act(torch.tensor([h]), digit))
            show(axes, both.values, "" if g else f"h = {90 * h}°")
        row[0].set_ylabel(f"g = {90 * g}°")
    return figure


def action() -> Figure:
    figure, rows = panels(2, 3, 4.2, 6.2)
    cloud, graph, digit = (example(data)[1] for data in SHOWN)
    cloud = cloud.points(torch.arange(6)[None])
    moved = Permutation()(cloud), Permutation()(graph), shifted(digit, 3, 7)
    titles = "a set of six points", "a graph's adjacency", "an image"
    for row, name, (c, g, d) in zip(
        rows, ("x", "g·x"), ((cloud, graph, digit), moved), strict=True
    ):
        show(row[0], c.values, cmap="RdBu", vmin=-2, vmax=2, aspect=0.5)
        for place, point in enumerate(c.values[0]):
            for axis, value in enumerate(point):
                row[0].text(axis, place, f"{value:.2f}", ha="center", va="center")
        show(row[1], g.adjacency(len(g.values)), cmap="gray_r")
        show(row[2], d.values)
        row[0].set_ylabel(name, rotation=0, labelpad=18, fontsize=13)
    for axes, title in zip(rows[0], titles, strict=True):
        axes.set_title(title)
    return figure


def invariance() -> Figure:
    figure, row = panels(1, 4, 2.2)
    for axes, shift in zip(row, [(0, 0), (0, 3), (4, 12), (9, 7)], strict=True):
        values = shifted(example("digits")[1], *shift).values[0]
        show(axes, values)
        axes.axvline(7.5, color=ORANGE)
        axes.set_title(f"all pixels: {values.sum():.1f}", color=BLUE)
        axes.set_xlabel(f"left half: {values[:, :8].sum():.1f}", color=ORANGE)
    return figure


def equivariance() -> Figure:
    def edges(image: Images) -> Images:
        planes = F.pad(image.native(), (1, 1, 1, 1), mode="circular")
        kernel = torch.tensor([-1.0, 0, 1]).expand(1, 1, 3, 3)
        return image.with_values(image.from_native(F.conv2d(planes, kernel)))

    digit, figure = example("digits")[1], Figure((4.6, 4.6), layout="none")
    moved = shifted(digit, 3, 7)
    torch.testing.assert_close(edges(moved).values, shifted(edges(digit), 3, 7).values)
    corners = {"x": digit, "f(x)": edges(digit), "g·x": moved, "f(g·x) = g·f(x)": edges(moved)}
    places = [(0.02, 0.58), (0.63, 0.58), (0.02, 0.07), (0.63, 0.07)]
    for (title, image), (left, bottom) in zip(corners.items(), places, strict=True):
        axes = figure.add_axes((left, bottom, 0.35, 0.35))
        show(axes, image.values, **({"cmap": "RdBu"} if "f" in title else {}))
        (axes.set_title if bottom > 0.5 else axes.set_xlabel)(title, fontsize=12)
    arrows = [((0.39, y), (0.61, y), "f: filter", (0.5, y + 0.02)) for y in (0.755, 0.245)]
    arrows += [((x, 0.57), (x, 0.43), "g: shift", (x + 0.09, 0.49)) for x in (0.195, 0.805)]
    for start, end, text, place in arrows:
        axes.annotate("", end, start, "figure fraction", arrowprops={"arrowstyle": "-|>"})
        figure.text(*place, text, ha="center")
    return figure


def locality() -> Figure:
    figure = Figure((WIDTH, 3.7))
    cells, (domain, graph) = figure.add_gridspec(2, 4), example("motifs")
    nodes = F.one_hot(graph.degrees.argmin(), len(graph.values))[:, None].float()
    pixels = torch.zeros(1, 1, 16, 16)
    pixels[..., 7, 7] = 1
    for layers, title in enumerate(["one point", "after 1 layer", "after 2", "after 3"]):
        show(figure.add_subplot(cells[0, layers]), pixels, title, cmap="Oranges", vmax=1.4)
        domain.draw(figure, cells[1, layers], graph, [ORANGE if n else GREY for n in nodes])
        nodes, pixels = nodes + graph.neighbour_sum(nodes), F.max_pool2d(pixels, 3, 1, 1)
    return figure


def coarsening() -> Figure:
    figure, rows = panels(2, 3, 4, 5.8)
    digit = example("digits")[1]
    layers = Stride(digit.space), Polyphase(digit.space, merge="first").eval()
    titles = "the image", "stride of 2", "polyphase sampling"
    for step, (row, name) in enumerate(zip(rows, ("x", "x, one pixel\nto the right"), strict=True)):
        image = shifted(digit, 0, step)
        results = image, *(layer(image) for layer in layers)
        for axes, result, title in zip(row, results, titles, strict=True):
            show(axes, result.values, "" if step else title, vmin=0, vmax=1)
        row[0].set_ylabel(name)
    return figure


def blueprint(run: gdlbench.RunFolder) -> Figure:
    figure, rows = panels(2, 5, 3.3, 7.6)
    model, digit = gdlbench.load(run), example("digits")[1]
    network = model.fits[0].network
    for row, name, image in zip(rows, ("x", "g·x"), (digit, shifted(digit, 4, 6)), strict=True):
        show(row[0], image.values, name)
        hidden = network.standardise(image)
        for axes, number, block in zip(row[1:4], "₁₂₃", network.blocks.layers, strict=True):
            hidden = block(hidden)
            show(axes, hidden.values.mean(-1), f"after B{number}", cmap="viridis")
        row[4].bar(model.labels, model(image).exp()[0], color=BLUE)
        row[4].set(title="after I", ylim=(0, 1), yticks=[0, 1], box_aspect=1)
        row[4].tick_params(labelsize=8)
    return figure


def predictions(data: str, faulty: gdlbench.RunFolder, mended: gdlbench.RunFolder) -> Figure:
    """The audit's four test samples, and the classes predicted under 500 random elements."""
    figure = Figure((WIDTH, 4.6))
    cells = figure.add_gridspec(3, 4, height_ratios=(3, 2, 2))
    labels = gdlbench.load(faulty).labels
    models = ("with the fault", faulty, ORANGE), ("mended", mended, BLUE)
    for row, (name, run, colour) in enumerate(models, 1):
        found, samples = audit_run(run, samples=8, elements=8)
        for column, orbit in enumerate(found.orbits.samples):
            axes = figure.add_subplot(cells[row, column])
            axes.bar(labels, orbit.counts, color=colour)
            axes.set(ylim=(0, 500), yticks=[] if column else [0, 500])
            axes.set_ylabel("" if column else name)
            axes.tick_params("x", labelsize=8, rotation=0 if data == "digits" else 90)
            axes.tick_params(labelbottom=row == 2 or data == "digits")
    for column, orbit in enumerate(found.orbits.samples):
        example(data)[0].draw(figure, cells[0, column], samples.take(torch.tensor([column])))
        figure.axes[-1].set(title=labels[orbit.target], anchor="N")
        if data == "motifs":  # smaller nodes, so that the motif shows
            figure.axes[-1].collections[0].set_sizes([14])
    return figure


def pictures(folder: str) -> Iterator[tuple[str, Figure]]:
    for lesson in (signals, group, action, invariance, equivariance, locality, coarsening):
        torch.manual_seed(0)
        yield lesson.__name__, lesson()
    for name, (data, mend) in EXERCISES.items():
        faulty, mended = (
            gdlbench.train(f"experiment={name}", *words, config_dir=DOCS / "tutorial")
            for words in ([f"out={folder}/{name}"], [f"out={folder}/{name}-mended", mend])
        )
        with torch.no_grad():
            yield name, predictions(data, faulty, mended)
            if data == "digits":
                yield "blueprint", blueprint(mended)


def main() -> None:
    with TemporaryDirectory() as folder, matplotlib.style.context(STYLE, after_reset=True):
        for name, figure in pictures(folder):
            path = DOCS / "images" / f"tutorial-{name}.png"
            figure.savefig(path, dpi=100, pil_kwargs={"optimize": True})


if __name__ == "__main__":
    main()
