"""The named datasets of clouds."""

from functools import partial
from pathlib import Path

import numpy as np

from gdlbench.data.dataset import Dataset, Source
from gdlbench.data.download import Download, fetch, holding
from gdlbench.data.folders import class_folders, unpacked
from gdlbench.domains.sets.generated import SOLIDS, solid
from gdlbench.domains.sets.packing import Scale, normalised, pack, thinned
from gdlbench.domains.sets.readers import READERS, read_shape


def read_folders(path: Path, points: int, pool: int, scale: Scale) -> Dataset:
    """Class folders of shapes. `pool` points of each are stored, and `points` shown."""
    pool = max(pool, points)
    with unpacked(path) as root:
        listing = class_folders(root, READERS)
        clouds = [
            normalised(thinned(read_shape(root / name, pool), pool), scale)[0]
            for name in listing.names
        ]
    return Dataset.of_classes(
        pack(clouds, points), listing.classes, parts=listing.parts, names=listing.names
    )


def modelnet(
    name: str, shapes: int, mirrors: list[str], points: int, pool: int, scale: Scale
) -> Source:
    """ModelNet (Wu et al. 2015), as the official archive or as class folders of any shapes."""
    archive = Download(f"{name}.zip", mirrors, check=holding(r".*/(train|test)/\w+\.off", shapes))
    path = fetch(name, [archive], unpacked="*/train", offline="shapes")
    return Source(partial(read_folders, path, points, pool, scale), [path])


def shapes(samples: int, points: int, pool: int, scale: Scale) -> Source:
    def generate() -> Dataset:
        random, count = np.random.default_rng(0), max(pool, points)
        classes = [SOLIDS[number % len(SOLIDS)] for number in range(samples)]
        clouds = [normalised(solid(name, count, random), scale)[0] for name in classes]
        return Dataset.of_classes(pack(clouds, points), classes)

    return Source(generate)
