"""A model as its blocks, from top to bottom, with the size of the signal after each layer."""

import itertools
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from gdlbench.formatting import counted
from gdlbench.report.figures.style import COLUMN, GREY, LINE, literal, new_figure
from gdlbench.report.runs import Run, reading

FILLS = {"E": "#cfe5f5", "θ": "#fdf0cf", "P": "#cdeee2", "I": "#f3dbe9"}
PLAIN = "#e9ecf0"
MAX_BLOCKS, MAX_LAYERS = 14, 8
# In inches, as are all positions here.
LEFT, RIGHT, PAD, GAP = 0.62, COLUMN - 0.01, 0.04, 0.13


@dataclass(frozen=True)
class Layer:
    role: str
    name: str
    size: str

    @property
    def text(self) -> str:
        return literal(self.name.replace("(", " ("), max(38 - len(self.size), 12), 3)

    @property
    def height(self) -> float:
        return LINE * (self.text.count("\n") + 1) + PAD


@dataclass(frozen=True)
class Block:
    title: str
    layers: list[Layer]

    @property
    def height(self) -> float:
        return sum(layer.height for layer in self.layers)


def size_of(space: dict[str, Any]) -> str:
    return " × ".join(f"{side:,}" for side in (*space["extent"], space["width"]))


def elided(members: list[Any], limit: int, gap: Any) -> list[Any]:
    return members if len(members) <= limit else [*members[: limit - 5], gap, *members[-4:]]


def blocks_of(run: Run) -> list[Block]:
    """Equal blocks in a row are drawn once."""
    stacks: dict[int, list[Layer]] = {}
    invariant, head, dots = [], [], Layer("", "…", "")
    for stage in run.folder.json("model.json"):
        layer = Layer(stage["role"], stage["layer"], size_of(stage))
        if stage["block"]:
            stacks.setdefault(stage["block"], []).append(layer)
        elif stage["role"] == "I":
            invariant.append(Block("invariant", [layer]))
        else:
            head.append(Layer("", layer.name, layer.size))
    blocks = [Block("input", [Layer("", "signal", size_of(run.folder.data["space"]))])]
    for layers, alike in itertools.groupby(stacks, stacks.__getitem__):
        first, *others = alike
        title = f"blocks\n{first}–{others[-1]}" if others else f"block {first}"
        blocks.append(Block(title, elided(layers, MAX_LAYERS, dots)))
    head.append(Layer("", "linear", ""))
    output = Block("output", [Layer("", "prediction", counted(run.task["width"], "number"))])
    blocks += [*invariant, Block("head", elided(head, MAX_LAYERS, dots)), output]
    return elided(blocks, MAX_BLOCKS, Block("", [dots]))


def diagram(run: Run) -> Figure:
    with reading(run.path / "model.json"):
        blocks = blocks_of(run)
    height = sum(block.height + GAP for block in blocks) - GAP + 2 * PAD
    figure, top = new_figure(height), PAD
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, COLUMN), ylim=(height, 0))
    axes.set_axis_off()
    for block in blocks:
        if block is not blocks[0]:
            arrow = {"width": 0.008, "head_width": 0.06, "head_length": 0.06, "lw": 0}
            middle = (LEFT + RIGHT) / 2
            axes.arrow(middle, top - GAP, 0, GAP, color=GREY, length_includes_head=True, **arrow)
        axes.text(LEFT - 2 * PAD, top + block.height / 2, block.title, ha="right", va="center")
        frame = Rectangle((LEFT, top), RIGHT - LEFT, block.height, fill=False, ec=GREY, zorder=2)
        axes.add_patch(frame).set_linewidth(0.6)
        for layer in block.layers:
            fill, y = FILLS.get(layer.role, PLAIN), top + layer.height / 2
            axes.add_patch(Rectangle((LEFT, top), RIGHT - LEFT, layer.height, fc=fill, ec="white"))
            axes.text(
                LEFT + 0.1, y, literal(layer.role, 3), ha="center", va="center", weight="bold"
            )
            axes.text(LEFT + 0.22, y, layer.text, va="center")
            axes.text(RIGHT - PAD, y, layer.size, ha="right", va="center", color=GREY)
            top += layer.height
        top += GAP
    return figure
