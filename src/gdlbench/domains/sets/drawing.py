"""A cloud as a picture."""

from typing import TYPE_CHECKING

from gdlbench.domains.sets.signal import Clouds

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.gridspec import SubplotSpec


def draw(figure: "Figure", cell: "SubplotSpec", sample: Clouds) -> None:
    x, y, z = sample.coordinates[0].T.numpy()
    axes = figure.add_subplot(cell, projection="3d")
    axes.scatter(x, y, z, c=z, s=min(12, 3000 / len(z)), linewidths=0)
    reach = float(sample.coordinates.abs().max()) or 1.0
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), zlim=(-reach, reach))
    axes.set_box_aspect((1, 1, 1), zoom=1.3)
    axes.set_axis_off()
