"""Images with masks. Each keeps its own size."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, field_validator
from torch import Tensor

from gdlbench.data.dataset import NO_TARGET
from gdlbench.data.limits import PIXELS
from gdlbench.data.reader import Entry, Findings, Inputs, Level, Reader, reason, refused
from gdlbench.data.sources.folders import visible_files
from gdlbench.data.targets import Log, Target
from gdlbench.domains.grids.ragged import RaggedImages
from gdlbench.domains.grids.readers import masks, pairs
from gdlbench.domains.grids.readers.images import Picture
from gdlbench.domains.grids.readers.reader import ImageReader
from gdlbench.errors import InputError
from gdlbench.formatting import first_few
from gdlbench.tasks.labels import Kind
from gdlbench.tasks.segmentation import segmented
from gdlbench.tasks.task import Task

#: In all the images together. Preparing them takes about 12 bytes for each.
MAX_PIXELS = 500_000_000
#: So many classes, with black and white over this share of the pixels, are two with blurred edges.
BLURRED_CLASSES, BLURRED_SHARE = 32, 0.8


class MaskReader(ImageReader):
    in_batches: ClassVar[bool] = False

    #: A folder, or a pattern in which {stem} or {name} stands for the image's.
    masks: str
    #: The classes whose pixels are neither learnt nor scored.
    ignore: list[str] = Field(default_factory=list)
    threshold: float | None = None
    crop: Annotated[int, Field(ge=2, le=4096)] = 128
    multiple: Annotated[int, Field(ge=1, le=64)] = 8
    #: The colour of each class, if the classes are a palette's entries.
    palette: dict[str, str] = Field(default_factory=dict)

    @field_validator("ignore", mode="before")
    @classmethod
    def as_names(cls, value: Any) -> list[str]:
        given = value if isinstance(value, list) else str(value).strip("[]").split(",")
        names = (str(name).strip(" '\"").lower() for name in given)
        return [*map(masks.usual_name, (n for n in names if n not in ("", "none", "null")))]

    @property
    def side(self) -> int:
        return PIXELS if self.size == "auto" else self.size

    def seeking(self, names: list[str], level: Level, path: Path, table: bool) -> Self:
        if names or level == "sample":
            raise InputError("The masks are the targets, so leave out data.target and data.level.")
        if self.crop % self.multiple:
            raise InputError(f"data.crop={self.crop} must be a multiple of {self.multiple}.")
        return self.model_copy(update={"inside": ["mask"]})

    def for_prediction(self, task: Task) -> Self:
        return self.model_copy(update={"inside": []})

    def collection(self, path: Path) -> None:
        return None

    def listed(self, inputs: Inputs, root: Path) -> Inputs:
        """Without the masks that lie among the images, and in training each with its own."""
        files = [entry.file for entry in inputs.entries if entry.file]
        try:
            found = pairs.pair(self.masks, root, files)
        except InputError:
            if self.inside:
                raise
            return inputs
        entries = [entry for entry in inputs.entries if not entry.file or entry.file in found]
        if not self.inside:
            taken = [file.name for file in files if file not in found]
            warnings = inputs.warnings | {"taken for masks": first_few(taken)}
            return (
                replace(inputs, entries=entries, warnings=warnings) if taken and entries else inputs
            )
        used = {mask for own in found.values() for mask in own}
        if not used:
            raise InputError(
                f"No image in {root} has a mask by data.masks={self.masks}. A folder of masks has "
                "the images' names. For masks beside the images, give a pattern: {stem}_gt.png."
            )
        spare = []
        if not pairs.is_pattern(self.masks):
            others = visible_files(pairs.folder_of(self.masks, root))
            spare = [f.name for f in others if f.suffix.lower() in self.suffixes and f not in used]
        return replace(
            inputs,
            entries=[
                self.paired(entry, found[entry.file]) if entry.file else entry for entry in entries
            ],
            files=[*inputs.files, *sorted(used)],
            warnings=inputs.warnings
            | ({"masks without an image": first_few(spare)} if spare else {}),
        )

    def paired(self, entry: Entry, own: list[Path]) -> Entry:
        if len(own) == 1:
            return replace(entry, load=partial(self.with_mask, entry, own[0]))
        why = f"its mask could be {own[0]} or {own[1]}" if own else "it has no mask"
        return replace(entry, load=refused(why))

    def with_mask(self, entry: Entry, path: Path) -> Picture:
        picture = entry.load()
        try:
            mask = masks.read_mask(path, self.threshold)
        except Exception as error:
            raise ValueError(f"its mask {path.name}: {reason(error)}") from None
        if mask.codes.shape != picture.original:
            ours, theirs = (
                "{1}×{0}".format(*size) for size in (picture.original, mask.codes.shape)
            )
            raise ValueError(f"it has {ours} pixels, but its mask {path.name} has {theirs}")
        if {*(mask.entries or mask.colours)} <= {*self.ignore}:
            raise ValueError(NO_TARGET)
        codes = masks.resized(mask.codes, picture.pixels.shape[:2])
        return picture._replace(mask=mask._replace(codes=codes))

    def targets(self, sample: Picture) -> dict[str, Target]:
        """By colour and, if it has a palette, by entry. All masks together tell which counts."""
        mask, names = sample.mask, {"colour": sample.mask.colours, "entry": sample.mask.entries}
        return {way: Target(mask.codes.ravel(), classes=own) for way, own in names.items() if own}

    def task(
        self, targets: Sequence[Mapping[str, Target]], known: Sequence[int], kind: Kind, log: Log
    ) -> tuple[Task, Sequence[Any]]:
        if kind == "regression":
            raise InputError("A mask holds classes, so data.task cannot be regression.")
        if (pixels := sum(own["colour"].values.size for own in targets)) > MAX_PIXELS:
            raise InputError(
                f"The images have {pixels:,} pixels in all, and the limit is {MAX_PIXELS:,}. "
                "Scale them down with data.size, which sets the longer side."
            )
        listed: Any = [{way: own.classes or [] for way, own in targets[n].items()} for n in known]
        by_entry = bool(masks.shared_palette((own.get("entry"), own["colour"]) for own in listed))
        named: list[Any] = []
        for both in targets:
            chosen = both["entry" if by_entry and "entry" in both else "colour"]
            classes = [None if name in self.ignore else name for name in chosen.classes or []]
            named.append({"mask": replace(chosen, classes=classes)})
        shares = Counter[Any]()
        for own in (named[number]["mask"] for number in known):
            shares.update(dict(zip(own.classes, np.bincount(own.values).tolist(), strict=False)))
        extremes = min(shares["0"], shares["255"]) and shares["0"] + shares["255"]
        blurred = not by_entry and extremes > BLURRED_SHARE * shares.total()
        if len(shares) > (BLURRED_CLASSES if blurred else masks.MAX_CLASSES):
            raise InputError(
                f"The masks have {len(shares):,} different values, as if their edges were "
                f"blurred. {masks.THRESHOLD_ADVICE}."
            )
        task, rows = super().task(named, known, kind, log)
        return segmented(task), rows

    def fitted(self, samples: Sequence[Picture]) -> Self:
        usual = median(min(sample.pixels.shape[:2]) for sample in samples)
        crop = min(self.crop, self.multiple * max(1, int(usual) // self.multiple))
        fitted = super().fitted(samples)
        palette = masks.shared_palette((s.mask.entries, s.mask.colours) for s in samples)
        learnt = {"crop": crop, "shape": [crop, crop, fitted.shape[2]], "palette": palette}
        return fitted.model_copy(update=learnt)

    def framed(self, image: np.ndarray) -> np.ndarray:
        return image

    def pack(self, conformed: Sequence[np.ndarray]) -> Any:
        return RaggedImages.pack(conformed, self.crop, self.multiple)

    def findings(self, samples: Sequence[Picture]) -> Findings:
        found = super().findings(samples)
        if self.inside:
            met = {n for s in samples for n in (self.palette and s.mask.entries) or s.mask.colours}
            found.notes["masks"] = "palette entries" if self.palette else "grey values or colours"
            if absent := [name for name in self.ignore if name not in met]:
                found.warnings["data.ignore"] = f"no mask has {' or '.join(absent)}"
        return found

    def tabulate(
        self, sample: Picture, task: Task, predictions: Tensor
    ) -> dict[str, Sequence[Any]]:
        """One row, with the share of the pixels that each class gets."""
        shares = predictions.argmax(1).bincount(minlength=task.width).double() / len(predictions)
        named = zip(task.labels or [], shares.tolist(), strict=False)
        return {f"share_{name}": [round(share, 7)] for name, share in named}

    @property
    def output_suffixes(self) -> tuple[str, ...]:
        return (".png",)

    def write(self, sample: Picture, task: Task, predictions: Tensor, suffix: str) -> bytes:
        codes = predictions.argmax(1).short().numpy().reshape(sample.pixels.shape[:2])
        classes = (task.labels or [])[: task.width]
        return masks.encoded(masks.resized(codes, sample.original), classes, self.palette)


class GridReader(Reader):
    """Stands for either reader of images: the settings say which."""

    suffixes: ClassVar[tuple[str, ...]] = ImageReader.suffixes

    @classmethod
    def of(cls, settings: dict[str, Any]) -> Any:
        plain = {name: value for name, value in settings.items() if name != "masks"}
        return MaskReader.of(settings) if settings.get("masks") else ImageReader.of(plain)
