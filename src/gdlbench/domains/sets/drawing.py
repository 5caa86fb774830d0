"""A cloud as a picture."""

from typing import TYPE_CHECKING, Any

from gdlbench.domains.sets.signal import Clouds

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.gridspec import SubplotSpec

EXCERPT_POINTS = 4096


def draw(figure: "Figure", cell: "SubplotSpec", sample: Clouds, colours: Any = None) -> None:
    x, y, z = sample.coordinates[0].T.numpy()
    axes = figure.add_subplot(cell, projection="3d")
    axes.scatter(
        x,
        y,
        z,
        c=z if colours is None else colours,
        s=(axes.bbox.width / figure.dpi) ** 2 * min(4, 1500 / len(z)),
        linewidths=0,
        depthshade=colours is None,
    )
    reach = float(sample.coordinates.abs().max()) or 1.0
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), zlim=(-reach, reach))
    axes.set_box_aspect((1, 1, 1), zoom=1.3)
    axes.set_axis_off()


def excerpt(sample: Clouds) -> Clouds:
    """The pieces of a cloud as one, with the first points that have a `truth`."""
    known = ~sample.fields["truth"].values.isnan().any(2).flatten()
    rows = (~known).byte().argsort(stable=True)[: int(known.sum().clamp(1, EXCERPT_POINTS))]
    return sample.map_points(lambda field: field.values.flatten(0, 1)[None, rows])
