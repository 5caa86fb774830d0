"""Molecules as graphs of their heavy atoms, through RDKit."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gdlbench.data.limits import at_most
from gdlbench.data.reader import Entry, Inputs
from gdlbench.data.sources.decoding import read_text
from gdlbench.domains.graphs.readers.graph import Attributes, Graph
from gdlbench.errors import InputError

MAX_ATOMS = 1000
MAX_CHARACTERS = 20 * MAX_ATOMS
#: Steps of the search for R and S, which can otherwise take exponential time.
CIP_STEPS = 1_250_000


@contextmanager
def chemistry() -> Iterator[Any]:
    """RDKit's `Chem`, kept from printing."""
    try:
        from rdkit import Chem, rdBase
    except ImportError:
        raise InputError("Molecules need RDKit: pip install rdkit") from None
    silence = rdBase.BlockLogs()
    try:
        yield Chem
    finally:
        del silence


def from_smiles(text: str, scaffold: bool = True) -> Graph:
    at_most(len(text), MAX_CHARACTERS, "characters")
    # RDKit would take whatever follows a space for a name, and so read "CC O" as ethane.
    whole = re.fullmatch(r"[!-~]+( \|.*\|)?", text)
    with chemistry() as chem:
        if not whole or (molecule := chem.MolFromSmiles(text, sanitize=False)) is None:
            raise ValueError(f"'{text[:60]}' is not valid SMILES")
        return as_graph(chem, molecule, scaffold)


def from_block(text: str) -> Graph:
    with chemistry() as chem:
        if (molecule := chem.MolFromMolBlock(text, sanitize=False)) is None:
            raise ValueError("it is not a whole MOL record")
        check(chem, molecule)
        # Read anew, for only a sanitised read takes the stereochemistry from the coordinates.
        graph = as_graph(chem, chem.MolFromMolBlock(text))
        if molecule.GetConformer().GetPositions()[:, 2].any():
            unused = *graph.unused, "3-D coordinates (for domain=atoms)"
            return replace(graph, unused=unused)
        return graph


def check(chem: Any, molecule: Any) -> None:
    if not molecule.GetNumAtoms():
        raise ValueError("the molecule has no atoms")
    at_most(molecule.GetNumHeavyAtoms(), MAX_ATOMS, "heavy atoms")
    at_most(molecule.GetNumAtoms(), 4 * MAX_ATOMS, "atoms")
    try:
        chem.SanitizeMol(molecule)
    except ValueError as error:
        raise ValueError(f"it is not a valid molecule: {error}") from None


def as_graph(chem: Any, molecule: Any, scaffold: bool = True) -> Graph:
    """A call into RDKit costs more than its work, so none is made that cannot matter."""
    check(chem, molecule)
    if molecule.GetNumAtoms() > molecule.GetNumHeavyAtoms():
        molecule = chem.RemoveHs(without_numbers(molecule))
    # By way of its canonical SMILES, so that nothing of the spelling is left.
    if ":" in (text := chem.MolToSmiles(molecule)):
        text = chem.MolToSmiles(without_numbers(molecule))
    if (molecule := chem.MolFromSmiles(text)) is None:
        raise ValueError("RDKit cannot write it as valid SMILES")
    atoms = [*map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))]
    bonds = [*map(molecule.GetBondWithIdx, range(molecule.GetNumBonds()))]
    ends = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds]
    hands, sides, twists = [""] * len(atoms), [""] * len(atoms), [""] * len(bonds)
    unused: tuple[str, ...] = ()
    if re.search(r"[@/\\]", text):
        try:
            chem.AssignCIPLabels(molecule, maxRecursiveIterations=CIP_STEPS)
        except RuntimeError:
            unused = ("stereochemistry that takes too long to label",)
        hands, twists = [*map(cip_label, atoms)], [*map(cip_label, bonds)]
    for (begin, end), label in zip(ends, twists, strict=True):
        if label:  # on the atoms too, as most models read no edge features
            sides[begin], sides[end] = ("".join(sorted(sides[n] + label)) for n in (begin, end))
    links = {
        "bond": [bond.GetBondType() for bond in bonds],
        "conjugated": [bond.GetIsConjugated() for bond in bonds],
        "in a ring": [bond.IsInRing() for bond in bonds],
        "E/Z": twists,
    }
    return Graph(
        len(atoms),
        np.array(ends, int).reshape(-1, 2).T,
        atom_attributes(molecule, atoms) | as_labels({"R/S": hands, "E/Z": sides}),
        as_labels(links),
        murcko_scaffold(chem, molecule) if scaffold else None,
        unused,
        smiles=text,
    )


def without_numbers(molecule: Any) -> Any:
    for atom in molecule.GetAtoms():
        atom.SetAtomMapNum(0)
    return molecule


def murcko_scaffold(chem: Any, molecule: Any) -> str:
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    chem.RemoveStereochemistry(flat := chem.Mol(molecule))
    return MurckoScaffoldSmiles(mol=flat)


def cip_label(item: Any) -> str:
    return item.GetProp("_CIPCode") if item.HasProp("_CIPCode") else ""


def as_labels(columns: dict[str, list[Any]]) -> Attributes:
    return {name: np.array([*map(str, values)], str) for name, values in columns.items()}


def atom_attributes(molecule: Any, atoms: list[Any]) -> Attributes:
    """Labels, and each atom's share of logP and molar refractivity (Wildman and Crippen 1999)
    and of the polar surface (Ertl et al. 2000)."""
    from rdkit.Chem import rdMolDescriptors as descriptors

    rings = molecule.GetRingInfo()
    logp, refractivity = zip(*descriptors._CalcCrippenContribs(molecule), strict=True)
    measured = {
        "mass": [atom.GetMass() for atom in atoms],
        "logP": logp,
        "refractivity": refractivity,
        "polar surface": descriptors._CalcTPSAContribs(molecule),
    }
    labels = {
        "element": [atom.GetSymbol() for atom in atoms],
        "degree": [atom.GetDegree() for atom in atoms],
        "hydrogens": [atom.GetTotalNumHs() for atom in atoms],
        "charge": [atom.GetFormalCharge() for atom in atoms],
        "hybridisation": [atom.GetHybridization() for atom in atoms],
        "aromatic": [atom.GetIsAromatic() for atom in atoms],
        "smallest ring": [min(rings.MinAtomRingSize(n), 8) for n in range(len(atoms))],
    }
    numbers = {name: np.array(values, np.float32) for name, values in measured.items()}
    return numbers | as_labels(labels)


def sdf_records(path: Path) -> list[str]:
    text = read_text(path).replace("\r\n", "\n")
    return [record for record in re.split(r"(?m)^\$\$\$\$.*\n?", text) if record.strip()]


def read_mol(path: Path) -> Graph:
    if len(records := sdf_records(path)) != 1:
        raise ValueError(f"it holds {len(records)} molecules, not one")
    return from_block(records[0])


def read_sdf(path: Path, parse: Callable[[str], Any] | None = None) -> Inputs:
    """An SDF is a table: each record's title and data fields are its cells."""
    entries = []
    for number, record in enumerate(sdf_records(path), 1):
        block, end, data = record.partition("\nM  END")
        fields = re.findall(r"(?m)^>[^<\n]*<(.*)>.*\n((?:.+\n?)*)", data)
        title = block.partition("\n")[0]
        cells = {name: text.strip() for name, text in [("title", title), *fields]}
        entries.append(
            Entry(f"record {number}", partial(parse or from_block, f"{block}{end}\n"), cells)
        )
    if not entries:
        raise ValueError("it holds no molecules")
    return Inputs(entries)
