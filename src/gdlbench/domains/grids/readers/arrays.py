"""Files that hold many images: NPZ, and the IDX format of MNIST and its kin."""

import gzip
import math
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gdlbench.data.limits import FILE_BYTES, at_most, check_archive
from gdlbench.data.reader import Entry, Inputs
from gdlbench.data.sources.layout import SUBSET_NAMES

IDX_IMAGES = re.compile(r".*-images[-.]idx3-ubyte(\.gz)?")
LABEL_NAMES = ("y", "label", "labels", "target", "targets")
MAX_TARGETS = 1000

#: Makes a sample of one image.
Prepare = Callable[[np.ndarray], Any]


def read_idx(path: Path) -> np.ndarray:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        _, kind, rank = struct.unpack(">HBB", file.read(4))
        shape = struct.unpack(f">{rank}I", file.read(4 * rank))
        at_most(size := math.prod(shape), FILE_BYTES, "bytes")
        data = file.read(size + 1)
    if kind != 8 or len(data) != size:
        raise ValueError(f"{path.name} does not hold the {size:,} bytes that it promises")
    return np.frombuffer(data, np.uint8).reshape(shape)


def idx_inputs(path: Path, prepare: Prepare) -> Inputs:
    """The images, with their labels if that file lies beside theirs."""
    beside = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    labels = read_idx(beside) if beside.exists() else None
    subset = "test" if re.search("t10k|test", path.name) else "train"
    entries = stack_entries("image", read_idx(path), labels, subset, prepare)
    return Inputs(entries, classes=True, files=[beside])


def stack_entries(
    name: str,
    images: np.ndarray,
    labels: np.ndarray | None,
    subset: str | None,
    prepare: Prepare,
    columns: dict[str, np.ndarray] | None = None,
) -> list[Entry]:
    """`images` is [count, height, width], with any channels last or, if up to four, second."""
    if images.ndim == 3:
        images = images[..., None]
    elif images.shape[1] <= 4 < images.shape[3]:
        images = images.transpose(0, 2, 3, 1)
    if not images.size or (labels is not None and len(labels) != len(images)):
        raise ValueError(f"{name} must hold images, and as many as there are labels")
    texts = [None] * len(images) if labels is None else as_text(labels)
    cells = {column: as_text(values) for column, values in (columns or {}).items()}
    entries = []
    for number, image in enumerate(images):
        row = {column: values[number] for column, values in cells.items()}
        entries.append(
            Entry(f"{name} {number}", partial(prepare, image), row, texts[number], subset)
        )
    return entries


def as_text(values: np.ndarray) -> list[Any]:
    return values.ravel().astype(str).tolist()


def is_one_image(name: str, array: np.ndarray, trained: Sequence[int]) -> bool:
    """Whether an array without labels is [height, width, channels], and not a grey stack."""
    if array.ndim != 3 or (trained and trained[1] <= 4):
        return False
    if array.shape[2] <= 4:
        return True
    if trained and len(array) == trained[2] > 1:
        raise ValueError(
            f"{name} could be one image or {len(array)} grey ones. "
            "Save it as [count, height, width, channels]"
        )
    return False


def npz_inputs(path: Path, prepare: Prepare, trained: Sequence[int] = ()) -> Inputs:
    """For each subset, if the names have one (x_train, test_images): a stack and its columns.

    `trained` is the height, width and channels of a run's images, if there is a run.
    """
    check_archive(path)
    subsets: dict[str | None, dict[str, tuple[str, np.ndarray]]] = defaultdict(dict)
    with np.load(path, allow_pickle=False) as arrays:
        for name in arrays.files:
            words = re.split(r"[\W_]+", name.lower())
            subset = next((SUBSET_NAMES[word] for word in words if word in SUBSET_NAMES), None)
            bare = "_".join(word for word in words if word not in SUBSET_NAMES)
            subsets[subset][bare] = name, arrays[name]
    entries, unused, targets = [], set(arrays.files), list[str]()
    for subset, named in subsets.items():
        stacks = [pair for pair in named.values() if pair[1].ndim in (3, 4)]
        if len(stacks) > 1:
            raise ValueError(f"{' and '.join(name for name, _ in stacks)} could each be the images")
        for name, images in stacks:
            columns = {
                bare: array
                for bare, (_, array) in named.items()
                if array.shape in ((len(images),), (len(images), 1))
            }
            unused -= {name, *(named[bare][0] for bare in columns)}
            chosen = [bare for bare in columns if bare in LABEL_NAMES or len(columns) == 1]
            labels = columns[chosen[0]] if len(chosen) == 1 else None
            for bare, (whole, array) in named.items():
                if bare in LABEL_NAMES and array.ndim == 2 and array.shape[1] > 1:
                    at_most(array.shape[1], MAX_TARGETS, "labels for an image")
                    if len(array) != len(images):
                        raise ValueError(f"{whole} must have a row for each image of {name}")
                    targets = [f"{bare}_{number}" for number in range(array.shape[1])]
                    columns |= dict(zip(targets, array.T, strict=True))
                    unused.discard(whole)
            single = not columns and is_one_image(name, images, trained)
            entries += stack_entries(
                name, images[None] if single else images, labels, subset, prepare, columns
            )
    if not entries:
        raise ValueError("it has no array of images, [count, height, width] with any channels last")
    warnings = {"arrays ignored": ", ".join(sorted(unused))} if unused else {}
    return Inputs(entries, targets=targets, warnings=warnings)
