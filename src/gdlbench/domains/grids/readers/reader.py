"""Images from files and from arrays, brought to one size."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median, mode
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import torch
from pydantic import Field

from gdlbench.data.disk_backed import stacked
from gdlbench.data.reader import Findings, Inputs, Level, Reader
from gdlbench.domains.grids.readers import arrays, images, resizing
from gdlbench.domains.grids.readers.brightness import BYTE, Span, white_of
from gdlbench.domains.grids.readers.images import Picture
from gdlbench.domains.grids.signal import Images
from gdlbench.errors import InputError
from gdlbench.formatting import spread_of

AUTO_SIDE = 64
#: Each side is a multiple of this, so that a grid can be halved twice.
STEP = 4


class ImageReader(Reader):
    suffixes: ClassVar[tuple[str, ...]] = images.SUFFIXES

    #: The longer side.
    size: Annotated[int, Field(ge=STEP, le=4096, multiple_of=STEP)] | Literal["auto"] = "auto"
    #: Black pixels added on each side.
    margin: Annotated[int, Field(ge=0, le=4096)] = 0
    #: The value of white in an array.
    white: Annotated[float, Field(gt=0)] | None = None
    #: The span of the training images, and the lowest peak of one that was not blank.
    low: float = 0
    peak: float = 0
    whole: bool = False
    dimmest: float = 0
    #: Height, width and channels, without the margin.
    shape: list[Annotated[int, Field(ge=1, le=4096)]] = Field(default_factory=list)
    #: Whether the training images lose nothing as bytes, so that all are kept as bytes.
    as_bytes: bool = False

    @property
    def side(self) -> int:
        return AUTO_SIDE if self.size == "auto" else self.size

    def seeking(self, names: list[str], level: Level, path: Path, table: bool) -> Self:
        if level == "point":
            raise InputError("For a class at each pixel, name the masks with data.masks.")
        return self

    def read(self, path: Path) -> Picture:
        return images.read_image(path, self.side)

    def from_array(self, image: np.ndarray) -> Picture:
        return images.from_array(image, self.side)

    def from_object(self, sample: np.ndarray) -> Picture:
        return self.from_array(sample)

    def collection(self, path: Path) -> Inputs | None:
        if path.suffix.lower() == ".npz":
            return arrays.npz_inputs(path, self.from_array, self.shape)
        if arrays.IDX_IMAGES.fullmatch(path.name):
            return arrays.idx_inputs(path, self.from_array)
        stacks = path.glob("[!.]*-images*") if path.is_dir() else ()
        found = [file for file in stacks if arrays.IDX_IMAGES.fullmatch(file.name)]
        # The training images first, and an unpacked copy in place of its archive.
        latest = {file.name.removesuffix(".gz"): file for file in sorted(found, reverse=True)}
        entries = [
            entry.within(f"{file.name}: ")
            for file in latest.values()
            for entry in arrays.idx_inputs(file, self.from_array).entries
        ]
        return Inputs(entries, classes=True) if entries else None

    def fitted(self, samples: Sequence[Picture]) -> Self:
        heights, widths, depths = zip(*(sample.pixels.shape for sample in samples), strict=True)
        sides = median(heights), median(widths)
        factor = 1 if self.size == "auto" else self.size / max(sides)
        shape = [STEP * -(-max(1, round(side * factor)) // STEP) for side in sides]
        # What most images are decides, so that an odd one is refused, and not all the others.
        depth = mode(3 if depth == 1 else depth for depth in depths)
        spans = [sample.span for sample in samples if sample.span]
        if len(spans) <= len(samples) / 2:
            spans = [Span(0, BYTE, True)]
        lows, peaks, whole = zip(*spans, strict=True)
        span = Span(min(lows), max(peaks), all(whole))
        white = self.white or span.white
        learnt = {
            "shape": [*shape, depth if depth in depths else 1],
            "white": white,
            **span._asdict(),
            "dimmest": min(filter(None, peaks), default=0.0),
            "as_bytes": white == BYTE and all(s.pixels.dtype == np.uint8 for s in samples),
        }
        return self.model_copy(update=learnt)

    def conform(self, sample: Picture) -> np.ndarray:
        image, white = sample.pixels, BYTE if sample.pixels.dtype == np.uint8 else 1.0
        if sample.span:
            training = Span(self.low, self.peak, self.whole)
            white = white_of(sample.span, training, self.dimmest, self.white or BYTE)
        elif self.peak > (self.white or BYTE):
            raise ValueError(f"it is an image file, but training had values to {self.peak:g}")
        if image.dtype != np.uint8 or white != BYTE:
            image = image / np.float32(white)
        image = self.framed(resizing.with_channels(image, self.shape[2]))
        if image.dtype == np.uint8 and not self.as_bytes:
            image = image / np.float32(BYTE)
        elif image.dtype != np.uint8 and self.as_bytes:
            if (image := (BYTE * image).round()).max() > BYTE:
                raise ValueError("it is brighter than white in training. Put it on the same scale")
            image = image.astype(np.uint8)
        return np.pad(image, [(self.margin, self.margin)] * 2 + [(0, 0)]) if self.margin else image

    def framed(self, image: np.ndarray) -> np.ndarray:
        return resizing.framed(image, *self.shape[:2])

    def pack(self, conformed: Sequence[np.ndarray]) -> Images:
        return Images(torch.from_numpy(stacked(conformed, len(conformed))))

    def findings(self, samples: Sequence[Picture]) -> Findings:
        heights, widths = zip(*(sample.original for sample in samples), strict=True)
        notes = {"height in the files": spread_of(heights), "width in the files": spread_of(widths)}
        unused = Counter(sample.unused for sample in samples if sample.unused)
        unused += Counter(colour=sum(s.pixels.shape[2] > self.shape[2] for s in samples))
        listed = "; ".join(f"{what} in {count:,} of the images" for what, count in unused.items())
        warnings = {"not used": listed} if unused else {}
        return Findings(list(range(self.shape[2])), notes=notes, warnings=warnings)
