"""An image as a picture: in colour if it has three channels, else their mean in grey."""

from typing import TYPE_CHECKING

from gdlbench.domains.grids.signal import Images

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.gridspec import SubplotSpec


def draw(figure: "Figure", cell: "SubplotSpec", sample: Images) -> None:
    image = sample.values[0]
    if image.min() < 0 or image.max() > 1:
        image = (image - image.min()) / (image.max() - image.min()).clamp(min=1e-30)
    shown = image if image.shape[2] == 3 else image.mean(2)
    axes = figure.add_subplot(cell)
    axes.imshow(shown.numpy(), cmap="gray", vmin=0, vmax=1)
    axes.set_axis_off()
