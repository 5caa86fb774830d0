"""The datasets of atoms."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gdlbench.data.dataset import Dataset, Source
from gdlbench.data.download import Download, fetch
from gdlbench.data.files import assemble, open_files
from gdlbench.data.reader import Entry, Inputs
from gdlbench.domains.atoms.readers.frames import Frame, extra, frames_in, gathered
from gdlbench.domains.atoms.readers.keys import SPELLINGS
from gdlbench.domains.atoms.readers.reader import AtomReader


def files(**options: Any) -> Source:
    return open_files(AtomReader, **options)


def frames(name: str, mirrors: list[str], md5: dict[str, str], **options: Any) -> Source:
    """Extended XYZ files with energies and forces, whose names give their subsets."""
    reader = AtomReader.of(options | {"inside": [*SPELLINGS]})
    wanted = [Download(f"{stem}.xyz", mirrors, md5=digest) for stem, digest in md5.items()]
    folder = fetch(name, wanted, offline="clusters", within="atoms")
    paths = [folder / file.name for file in wanted]

    def read() -> Dataset:
        entries = [
            replace(entry.within(f"{path.name}: "), file=path)
            for path in paths
            for entry in frames_in(path).entries
        ]
        return assemble(reader, reader.listed(Inputs(entries), folder))

    return Source(read, paths)


def cluster(seed: int) -> Frame:
    """A shaken octahedron of copper and gold, with the energy and forces of ASE's EMT."""
    random, corners = np.random.default_rng(seed), np.vstack([np.eye(3), -np.eye(3)])
    positions = 1.85 * corners + random.normal(0, 0.12, corners.shape)
    rotated = random.permutation(positions) @ np.linalg.qr(random.normal(size=(3, 3)))[0]
    frame = extra("ase").Atoms(random.choice(["Cu", "Au"], 6), rotated)
    frame.calc = extra("ase.calculators.emt").EMT()
    frame.get_forces()
    return gathered(frame)


def clusters(samples: int, **options: Any) -> Source:
    reader = AtomReader.of(options | {"inside": [*SPELLINGS]})
    entries = [Entry(f"sample {number}", partial(cluster, number)) for number in range(samples)]
    return Source(partial(assemble, reader, Inputs(entries)))
