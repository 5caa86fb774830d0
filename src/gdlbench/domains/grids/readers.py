"""Images from files and from arrays, brought to one size."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field

from gdlbench.data.reader import Findings, Inputs, Reader, spread_of
from gdlbench.domains.grids import arrays, images
from gdlbench.domains.grids.signal import Images

AUTO_SIDE = 64
#: Each side is a multiple of this, so that a grid can be halved twice.
STEP = 4


class Picture(NamedTuple):
    pixels: np.ndarray
    #: Its height and width before it was shrunk.
    original: tuple[int, ...]


class ImageReader(Reader):
    suffixes: ClassVar[tuple[str, ...]] = images.SUFFIXES

    #: The longer side.
    size: Annotated[int, Field(ge=STEP, le=4096, multiple_of=STEP)] | Literal["auto"] = "auto"
    #: Black pixels added on each side.
    margin: Annotated[int, Field(ge=0, le=4096)] = 0
    #: The value of white in an array that is not of bytes.
    white: Annotated[float, Field(gt=0)] | None = None
    #: Height, width and channels, without the margin.
    shape: list[int] = Field(default_factory=list)

    @property
    def side(self) -> int:
        return AUTO_SIDE if self.size == "auto" else self.size

    def read(self, path: Path) -> Picture:
        return Picture(*images.read_image(path, self.side))

    def from_array(self, image: np.ndarray) -> Picture:
        pixels = image if image.dtype == np.uint8 else image.astype(np.float32)
        return Picture(images.shrunk(pixels, self.side), image.shape[:2])

    def collection(self, path: Path) -> Inputs | None:
        if path.suffix.lower() == ".npz":
            return Inputs(arrays.npz_entries(path, self.from_array))
        if arrays.IDX_IMAGES.fullmatch(path.name):
            return Inputs(arrays.idx_entries(path, self.from_array), classes=True)
        stacks = path.glob("[!.]*-images*") if path.is_dir() else ()
        found = [file for file in stacks if arrays.IDX_IMAGES.fullmatch(file.name)]
        # The training images first, and an unpacked copy in place of its archive.
        latest = {file.name.removesuffix(".gz"): file for file in sorted(found, reverse=True)}
        entries = [
            entry.within(f"{file.name}: ")
            for file in latest.values()
            for entry in arrays.idx_entries(file, self.from_array)
        ]
        return Inputs(entries, classes=True) if entries else None

    def fitted(self, samples: Sequence[Picture]) -> Self:
        heights, widths, depths = zip(*(sample.pixels.shape for sample in samples), strict=True)
        sides = median(heights), median(widths)
        factor = 1 if self.size == "auto" else self.size / max(sides)
        shape = [STEP * -(-max(1, round(side * factor)) // STEP) for side in sides]
        peak = max((s.pixels.max() for s in samples if s.pixels.dtype != np.uint8), default=0)
        white = self.white or (255.0 if 1 < peak <= 255 else 1.0)
        return self.model_copy(update={"shape": [*shape, max(depths)], "white": white})

    def conform(self, sample: Picture) -> np.ndarray:
        height, width, channels = self.shape
        image = images.framed(images.with_channels(sample.pixels, channels), height, width)
        if image.dtype != np.uint8:
            image = image / np.float32(self.white)
        return np.pad(image, [(self.margin, self.margin)] * 2 + [(0, 0)]) if self.margin else image

    def pack(self, conformed: Sequence[np.ndarray]) -> Images:
        if any(image.dtype != np.uint8 for image in conformed):
            conformed = [x / np.float32(255) if x.dtype == np.uint8 else x for x in conformed]
        return Images(torch.from_numpy(np.ascontiguousarray(np.stack(conformed))))

    def findings(self, samples: Sequence[Picture]) -> Findings:
        heights, widths = zip(*(sample.original for sample in samples), strict=True)
        notes = {"height in the files": spread_of(heights), "width in the files": spread_of(widths)}
        return Findings(list(range(self.shape[2])), notes=notes)
