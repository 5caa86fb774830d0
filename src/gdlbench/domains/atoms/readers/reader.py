"""Atoms from extended XYZ, plain XYZ, SDF, CIF and ASE's trajectories."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from gdlbench.data.limits import at_most
from gdlbench.data.reader import Entry, Findings, Inputs, Level, Reader
from gdlbench.data.sources.layout import subset_and_rest
from gdlbench.data.targets import Log, Target
from gdlbench.domains.atoms.readers.frames import (
    OTHERS,
    SDF,
    XYZ,
    Frame,
    extra,
    frames_in,
    gathered,
    symbols,
)
from gdlbench.domains.atoms.readers.keys import SPELLINGS, spellings, target_in, unused_keys
from gdlbench.domains.atoms.readers.neighbours import neighbour_pairs
from gdlbench.domains.atoms.readers.trajectories import trajectory_blocks
from gdlbench.domains.atoms.signal import Atoms
from gdlbench.domains.graphs.readers.graph import joined_edges
from gdlbench.errors import InputError
from gdlbench.formatting import spread_of
from gdlbench.tasks.labels import Kind
from gdlbench.tasks.potential import Potential
from gdlbench.tasks.task import Task
from gdlbench.text import with_prefixes

MAX_ATOMS = 100_000
#: An element in fewer structures than this may miss a training set.
RARE = 3


class Structure(NamedTuple):
    numbers: np.ndarray
    positions: np.ndarray
    #: [2, pairs] and [pairs, 3]: each pair of neighbours once, and the shift of its first atom.
    ends: np.ndarray
    shifts: np.ndarray


class AtomReader(Reader):
    suffixes: ClassVar[tuple[str, ...]] = (*XYZ, *SDF, *OTHERS)
    appends: ClassVar[bool] = True

    #: Atoms that are closer than this are neighbours.
    cutoff: float = Field(5.0, gt=0)
    energy_weight: float = Field(1.0, ge=0)
    #: The atomic number of each channel.
    elements: list[int] = Field(default_factory=list)

    def seeking(self, names: list[str], level: Level, path: Path, table: bool) -> Self:
        if level != "point" and (table or path.suffix.lower() in SDF):  # whose fields are columns
            return self
        return self.model_copy(update={"inside": names or [*SPELLINGS]})

    def collection(self, path: Path) -> Inputs | None:
        return frames_in(path) if path.is_file() and path.suffix.lower() in self.suffixes else None

    def listed(self, inputs: Inputs, root: Path) -> Inputs:
        """In a folder, names such as train.xyz and test_300K.xyz give the subsets."""
        if not root.is_dir() or any(entry.subset for entry in inputs.entries):
            return inputs
        files = {entry.file for entry in inputs.entries}
        subsets = {file: subset_and_rest(file.stem if file else "")[0] for file in files}
        return replace(inputs, entries=[replace(e, subset=subsets[e.file]) for e in inputs.entries])

    def read(self, path: Path) -> Frame:
        if len(entries := frames_in(path).entries) > 1:
            raise ValueError(f"it holds {len(entries):,} structures, but a row can name only one")
        return entries[0].load()

    def targets(self, sample: Frame) -> Mapping[str, Target]:
        found = {name: target_in(sample, name) for name in self.inside}
        for name, target in found.items() if self.forces else ():
            shape = (len(sample), 3) if name == self.forces else ()
            if target.values.shape != shape or not target.is_numeric:
                wanted = "three numbers for each atom" if shape else "one number"
                raise ValueError(f"its {name} must be {wanted}")
            if not np.isfinite(target.values).all():
                raise ValueError(f"its {name} must be finite")
        return found

    @property
    def forces(self) -> str | None:
        """Their name, if the targets are an energy and the forces that are its gradient."""
        named = [name for name in self.inside if re.search(r"(?i)force|^f$", name)]
        return named[0] if len(named) == 1 and len(self.inside) == 2 else None

    def task(
        self, targets: Sequence[Mapping[str, Target]], known: Sequence[int], kind: Kind, log: Log
    ) -> tuple[Task, Sequence[Any]]:
        for name in self.inside:
            values = np.concatenate([targets[number][name].values.ravel() for number in known])
            if len(np.unique(values)) < 2:  # as from a program that wrote zeros for what it lacked
                raise InputError(f"There is nothing to learn: all of {name} is {values[0]}.")
        if not self.forces:
            return super().task(targets, known, kind, log)
        (energy,) = {*self.inside} - {self.forces}
        rows = [
            Potential.rows(own[energy].values.item(), own[self.forces].values) for own in targets
        ]
        return Potential(energy_weight=self.energy_weight), rows

    def fitted(self, samples: Sequence[Frame]) -> Self:
        elements = sorted({number for frame in samples for number in frame.numbers.tolist()})
        return self.model_copy(update={"elements": elements})

    def conform(self, sample: Frame) -> Structure:
        at_most(len(sample), MAX_ATOMS, "atoms")
        if not len(sample):
            raise ValueError("it has no atoms")
        if strangers := {*sample.numbers.tolist()} - {*self.elements}:
            raise ValueError(
                f"it has {symbols(strangers)}, but training saw only {symbols(self.elements)}"
            )
        return Structure(sample.numbers, sample.positions, *neighbour_pairs(sample, self.cutoff))

    def pack(self, conformed: Sequence[Structure]) -> Atoms:
        numbers, positions, ends, shifts = zip(*conformed, strict=True)
        sizes = np.array([*map(len, numbers)])
        pairs = np.concatenate([np.arange(len(own)) for own in shifts])
        kinds, shifted = (torch.from_numpy(np.concatenate(parts)) for parts in (numbers, shifts))
        edges = torch.from_numpy(joined_edges(ends, sizes))
        return Atoms.pack(
            (kinds[:, None] == torch.tensor(self.elements)).float(),
            torch.cat([edges, edges.flip(0)], 1),
            torch.from_numpy(sizes),
            directed=True,
            positions=torch.from_numpy(np.concatenate(positions)),
            numbers=kinds.long(),
            shifts=torch.cat([shifted, -shifted]),
            pairs=torch.from_numpy(pairs).repeat(2),
        )

    def findings(self, samples: Sequence[Frame]) -> Findings:
        counts = Counter(number for frame in samples for number in {*frame.numbers.tolist()})
        notes = {
            "atoms in a structure": spread_of([*map(len, samples)]),
            "elements": symbols(counts),
            "periodic": f"{sum(frame.pbc.any() for frame in samples):,} of {len(samples):,}",
        }
        warnings = {}
        for name in [name for name in self.inside if name in SPELLINGS]:
            if name in (found := spellings(name, samples[0])) and len(found) > 1:
                warnings[name] = f"the frames have {' and '.join(found)}; the target is {name}"
        if unused := [name for name in unused_keys(samples) if name not in self.inside]:
            warnings["not used"] = f"{', '.join(unused)}: models see elements, positions and cells"
        if rare := [number for number, count in counts.items() if count < RARE]:
            notes["rare elements"] = f"{symbols(rare)}, each in under {RARE} structures"
        blocks = trajectory_blocks(samples)
        if len({*blocks}) == len(blocks):
            return Findings(notes=notes, warnings=warnings)
        notes["trajectories"] = f"successive frames stay together, in {len({*blocks}):,} blocks"
        return Findings(split_keys={"block": blocks}, notes=notes, warnings=warnings)

    def locate(self, sample: Frame) -> dict[str, Sequence[Any]]:
        return {"atom": range(len(sample)), "element": sample.get_chemical_symbols()}

    @property
    def output_suffixes(self) -> tuple[str, ...]:
        return XYZ

    def write(self, sample: Frame, task: Task, predictions: Tensor, suffix: str) -> bytes:
        """The input's own keys get `input_` in front, where they could pass for predictions."""
        frame, text, found = sample.copy(), StringIO(), task.properties(predictions)
        results = extra("ase.calculators.calculator").all_properties
        for own, place in ((frame.info, "sample"), (frame.arrays, "point")):
            ours = {re.sub(r"\W+", "_", name): values for name, values in found[place].items()}
            theirs = dict(zip(with_prefixes(own, {*ours, *results}), own.values(), strict=True))
            own.clear()
            own.update(theirs | ours)
        extra("ase.io.extxyz").write_xyz(text, frame)
        return text.getvalue().encode()

    def own_objects(self, sources: Sequence[Any]) -> Inputs:
        """Each source is an `ase.Atoms`, or a list of them."""
        kind = extra("ase").Atoms
        frames = [f for own in sources for f in (own if isinstance(own, list | tuple) else [own])]
        if not frames or not all(isinstance(frame, kind) for frame in frames):
            raise InputError("A run of domain=atoms takes paths, or ase.Atoms and lists of them.")
        return Inputs([Entry(f"sample {n}", partial(gathered, f)) for n, f in enumerate(frames)])
