"""Clouds from meshes and from files of points."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field
from torch import Tensor

from gdlbench.data.dataset import NO_TARGET
from gdlbench.data.limits import at_most
from gdlbench.data.reader import Findings, Level, Reader
from gdlbench.data.scales import offset_and_unit
from gdlbench.data.targets import Log, Target, gives_away, left_out
from gdlbench.domains.sets.readers import labels, writing
from gdlbench.domains.sets.readers.columns import AXES, COLOURS, are_named, shared_columns
from gdlbench.domains.sets.readers.meshes import read_obj, read_off, read_stl
from gdlbench.domains.sets.readers.packing import Scale, normalised, pack
from gdlbench.domains.sets.readers.ply import read_ply
from gdlbench.domains.sets.readers.points import read_columns, read_npy, read_pcd
from gdlbench.domains.sets.readers.sampling import sample_surface, scrambled, scrambled_by_bits
from gdlbench.domains.sets.readers.shape import MAX_POINTS, Shape, from_array
from gdlbench.domains.sets.signal import Clouds
from gdlbench.errors import InputError
from gdlbench.formatting import counted, spread_of
from gdlbench.tasks.labels import Kind, minus_one_is_blank, minus_one_warning
from gdlbench.tasks.segmentation import Segmentation, segmented
from gdlbench.tasks.task import Task
from gdlbench.text import with_prefixes

#: Beyond this a square overflows float32.
LARGEST = 1e18
FORMATS: dict[str, Callable[[Path], Shape]] = {
    ".off": read_off,
    ".ply": read_ply,
    ".stl": read_stl,
    ".obj": read_obj,
    ".pcd": read_pcd,
    ".xyz": read_columns,
    ".csv": read_columns,
    ".tsv": read_columns,
    ".txt": read_columns,
    ".npy": read_npy,
}
#: A depth camera writes (0, 0, 0) where it saw nothing. Beyond this share, that is what they are.
FILLER_SHARE = 0.01
#: This many times beyond the training clouds' range, a size or a column is in other units.
FAR_SIZE, FAR_COLUMN = 5, 50

PointCount = Annotated[int, Field(ge=1, le=1_000_000)]


@dataclass(frozen=True, eq=False)
class Cloud:
    """A shape as it is stored: thinned, centred and scaled."""

    values: np.ndarray
    size: float
    extras: tuple[str, ...] = ()
    #: The points in its file; None for a mesh.
    count: int | None = None
    #: How many points or faces were dropped, by kind.
    dropped: dict[str, int] = field(default_factory=dict)
    unused: tuple[str, ...] = ()
    #: The columns that hold its targets, for the stored points.
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    #: Where each point gets a prediction: all of its file, and each stored point's row there.
    shape: Shape | None = None
    rows: np.ndarray | None = None

    def peak(self, place: int) -> float:
        return float(np.abs(self.values[:, place]).max())

    def places(self, channels: list[str]) -> list[int]:
        """The columns of these channels: by name, and only where names are lacking, by place."""
        if set(channels) <= set(self.extras):
            return [3 + self.extras.index(name) for name in channels]
        named = are_named(channels) and are_named(self.extras)
        if len(channels) == len(self.extras) and not named:
            return list(range(3, 3 + len(channels)))
        raise ValueError(f"it lacks what the training clouds had: {', '.join(channels)}")


class CloudReader(Reader):
    suffixes: ClassVar[tuple[str, ...]] = tuple(FORMATS)

    #: How many points of each shape a model sees, and how many are stored.
    points: PointCount
    pool: PointCount
    scale: Scale = "radius"
    log_size: bool | Literal["auto"] = False
    extras: bool = True
    #: Whether units and the scale of colours are taken out. The runs of release 0.1 lack it.
    unit_free: bool = False
    #: The extra columns of the training clouds.
    channels: list[str] = Field(default_factory=list)
    #: The length to which short clouds are filled up.
    stored: PointCount | None = None
    #: The least and the greatest in training: of the sizes, and of each channel's largest value.
    sizes: list[float] = Field(default_factory=list)
    peaks: dict[str, list[float]] = Field(default_factory=dict)
    #: An offset and a unit for each channel.
    scales: dict[str, list[float]] = Field(default_factory=dict)
    #: Whether evaluation takes all the stored points, `points` at a time, and not just the first.
    covered: bool = False
    #: Whether all of a file's points are stored, as `predict` needs for a target at each.
    whole: bool = False
    #: The targets in which −1 marks a point without a label.
    unlabelled: list[str] = Field(default_factory=list)

    def seeking(self, names: list[str], level: Level, path: Path, table: bool) -> Self:
        """A folder has no columns, so there a named target is a column of each cloud."""
        if level == "point" and not names:
            raise InputError("Name the column or the PLY property to predict with data.target.")
        inside = level == "point" or (level == "auto" and not table)
        return self.model_copy(update={"inside": labels.column_names(names) if inside else []})

    def targets(self, sample: Cloud) -> dict[str, Target]:
        columns = {
            name: labels.blanked(values) if name in self.unlabelled else values
            for name, values in sample.columns.items()
        }
        return labels.targets_of(columns, self.inside)

    def for_labels(self, samples: Sequence[Cloud], kind: Kind) -> Self:
        names = [
            name
            for name in (
                [] if kind == "regression" or labels.vector_name(self.inside) else self.inside
            )
            if minus_one_is_blank(
                cell for cloud in samples for cell in Target(cloud.columns[name]).coded()[0]
            )
        ]
        return self.model_copy(update={"unlabelled": names})

    def task(
        self, targets: Sequence[Mapping[str, Target]], known: Sequence[int], kind: Kind, log: Log
    ) -> tuple[Task, Sequence[Any]]:
        task, rows = super().task(targets, known, kind, log)
        return segmented(task), rows

    def for_task(self, task: Any) -> Self:
        size = task.depends_on_size if self.log_size == "auto" else self.log_size
        return self.model_copy(update={"log_size": size, "covered": isinstance(task, Segmentation)})

    def for_prediction(self, task: Task) -> Self:
        return self.model_copy(update=dict.fromkeys(["whole", "covered"], task.place == "point"))

    def read(self, path: Path) -> Cloud:
        return self.from_shape(FORMATS[path.suffix.lower()](path))

    def from_object(self, sample: Any) -> Cloud:
        return self.from_shape(from_array(sample.astype(float)))

    def from_shape(self, shape: Shape) -> Cloud:
        pool = max(self.pool, self.points)
        at_most(len(shape.points), MAX_POINTS, "points")
        if shape.triangles is None or self.inside:  # a mesh has its targets at its vertices
            return self.from_points(labels.without(shape, self.inside), pool)
        finite = are_finite(shape.points).take(shape.triangles.T).all(0)
        points = sample_surface(shape.points, shape.triangles.compress(finite, 0), pool)
        dropped = {"NaN faces": int((~finite).sum())}
        cloud = Cloud(*normalised(points, self.scale), dropped=dropped)
        return replace(cloud, shape=Shape(points), rows=np.arange(pool)) if self.whole else cloud

    def from_points(self, shape: Shape, pool: int) -> Cloud:
        points, extras = (shape.points, shape.extras) if self.extras else (shape.points[:, :3], ())
        finite = are_finite(points)
        filler = finite & (points[:, 0] == 0) & (points[:, 1] == 0) & (points[:, 2] == 0)
        filler &= filler.sum() > max(1, FILLER_SHARE * len(points))
        if not (kept := finite & ~filler).any():
            raise ValueError("it has no finite points, or only (0, 0, 0)")
        order = (scrambled if self.unit_free else scrambled_by_bits)(points.compress(kept, 0))
        rows = np.flatnonzero(kept)[order if self.whole else order[:pool]]
        values, size = normalised(points.take(rows, 0).astype(float), self.scale, pool)
        if self.unit_free:
            values[:, 3:] *= [shape.colour_factor if name in COLOURS else 1 for name in extras]
        dropped = {"NaN points": int((~finite).sum()), "points at (0, 0, 0)": int(filler.sum())}
        cloud = Cloud(values, size, extras, len(points), dropped, shape.unused)
        if self.whole:
            return replace(cloud, shape=shape, rows=rows)
        columns = shape.columns.items() if self.inside else ()
        return replace(cloud, columns={name: values[rows] for name, values in columns})

    def fitted(self, samples: Sequence[Cloud]) -> Self:
        channels = shared_columns(Counter(cloud.extras for cloud in samples))
        twins = [
            name
            for name in channels
            for target in self.inside
            if gives_away(
                (cloud.values[:, 3 + cloud.extras.index(name)], cloud.columns[target])
                for cloud in samples
                if name in cloud.extras
            )
        ]
        channels = [name for name in channels if name not in twins]
        stored, sizes, peaks, ends = 1, [], defaultdict(list), defaultdict[str, list](list)
        for cloud in samples:
            with suppress(ValueError):  # `conform` refuses the odd cloud
                for name, place in zip(channels, cloud.places(channels), strict=True):
                    peaks[name].append(max(1.0, cloud.peak(place)))
                    ends[name] += [cloud.values[:, place].min(), cloud.values[:, place].max()]
            stored = max(stored, len(cloud.values))
            sizes.append(cloud.size)
        learnt = {
            "channels": channels,
            "twins": twins,
            "stored": stored,
            "sizes": [min(sizes), max(sizes)],
            "peaks": {name: [min(values), max(values)] for name, values in peaks.items()},
            "scales": {name: offset_and_unit(min(own), max(own)) for name, own in ends.items()},
        }
        return self.model_copy(update=learnt)

    def conform(self, sample: Cloud) -> np.ndarray:
        is_marked = self.unlabelled and sample.columns  # `predict` keeps no columns
        if is_marked and all(own.is_blank for own in self.targets(sample).values()):
            raise ValueError(NO_TARGET)
        places = sample.places(self.channels)
        for name, place in zip(self.channels, places, strict=True):
            rescaled = sample.extras[place - 3] in COLOURS and name in COLOURS
            if name in self.peaks and not rescaled and (peak := sample.peak(place)):
                check_units(f"its largest {name}", peak, self.peaks[name], FAR_COLUMN, floor=1)
        values = sample.values[: None if self.whole else self.stored, [0, 1, 2, *places]]
        for place, (offset, unit) in enumerate(self.scales.values(), 3):
            values[:, place] = (values[:, place] - offset) / unit
        values = values.astype(np.float32, copy=False)
        if not self.log_size:
            return values
        if self.sizes:
            check_units("its size", sample.size, self.sizes, FAR_SIZE)
        # Rounded, or standardising clouds of one size would blow up their rounding errors.
        log_size = round(np.log(sample.size or 1.0), 4)
        return np.hstack([values, np.full((len(values), 1), log_size, np.float32)])

    def pack(self, conformed: Sequence[np.ndarray]) -> Clouds:
        length = max(self.stored or 1, *map(len, conformed)) if self.whole else self.stored
        shown = min(self.points, self.stored or self.points)
        return replace(pack(conformed, shown, length), covered=self.covered)

    def answers(self, sample: Cloud, task: Task, predictions: Tensor) -> dict[str, np.ndarray]:
        """For each point of the file, in its order. One that was dropped is blank."""
        assert sample.shape and sample.rows is not None
        columns = {}
        for name, cells in task.answers(predictions[: len(sample.rows)]).items():
            values = np.array(cells)
            blank = "" if values.dtype.kind == "U" else np.nan
            columns[name] = np.full(len(sample.shape.points), blank, values.dtype)
            columns[name][sample.rows] = values
        return columns

    def tabulate(self, sample: Cloud, task: Task, predictions: Tensor) -> dict[str, Sequence[Any]]:
        assert sample.shape
        columns = sample.shape.coordinates | self.answers(sample, task, predictions)
        return {
            n: [c if c == c and c != "" else None for c in v.tolist()] for n, v in columns.items()
        }

    @property
    def output_suffixes(self) -> tuple[str, ...]:
        return (".ply", *writing.DELIMITERS) if self.whole else ()

    def write(self, sample: Cloud, task: Task, predictions: Tensor, suffix: str) -> bytes:
        assert sample.shape
        own = sample.shape.columns or sample.shape.coordinates
        answers = self.answers(sample, task, predictions)
        columns = dict(zip(with_prefixes(own, answers), own.values(), strict=True)) | answers
        spellings = {
            name: text for name, text in sample.shape.spellings.items() if name not in answers
        }
        if suffix in writing.DELIMITERS:
            return writing.as_text(columns, writing.DELIMITERS[suffix], spellings)
        return writing.as_ply(columns, sample.shape.triangles, task.labels or [], spellings)

    def findings(self, samples: Sequence[Cloud]) -> Findings:
        channels = [*AXES, *self.channels, *(["log size"] if self.log_size else [])]
        notes = {"features": ", ".join(channels), "size": spread_of([c.size for c in samples])}
        if counts := [cloud.count for cloud in samples if cloud.count]:
            notes["points in a file"] = spread_of(counts)
        if len(counts) < len(samples):
            notes["meshes"] = f"{len(samples) - len(counts):,}"
        dropped, unused, rare = defaultdict(list), set[str](), set[str]()
        for cloud in samples:
            for kind in filter(cloud.dropped.get, cloud.dropped):
                dropped[kind].append(cloud.dropped[kind])
            unused.update(cloud.unused)
            if len(cloud.extras) > len(self.channels):
                rare.update(set(cloud.extras) - {*self.channels, *self.twins})
        warnings = {
            f"{k} dropped": f"{sum(n):,}, from {len(n):,} files" for k, n in dropped.items()
        }
        warnings |= left_out(self.twins)
        for name in self.unlabelled:
            if count := sum(labels.minus_ones(cloud.columns[name]).sum() for cloud in samples):
                warnings |= minus_one_warning(name, counted(count, "stored point"))
        if rare:
            warnings["not used"] = f"{', '.join(sorted(rare))} (which only some files have)"
        if unused:
            warnings["columns dropped"] = (
                f"{', '.join(sorted(unused))} (row numbers, labels or text)"
            )
        return Findings(list(range(3, len(channels))), notes=notes, warnings=warnings)


def are_finite(points: np.ndarray) -> np.ndarray:
    return np.logical_and.reduce([np.abs(column) < np.float64(LARGEST) for column in points.T])


def check_units(what: str, value: float, known: list[float], far: float, floor: float = 0) -> None:
    low, high = known
    if not low / far <= max(value, floor) <= high * far:
        raise ValueError(
            f"{what} is {value:.3g}, against {low:.3g} to {high:.3g} in training. "
            "Is it in other units?"
        )
