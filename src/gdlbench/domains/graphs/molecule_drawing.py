"""A molecule as a skeletal formula, from the channels of its graph."""

from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from gdlbench.domains.graphs.readers.graph import Vocabulary
from gdlbench.domains.graphs.readers.molecules import chemistry
from gdlbench.domains.graphs.signal import Graphs

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.gridspec import SubplotSpec

ATOM_LABELS = "element", "hydrogens", "charge"
INKS = {"C": "black", "N": "#0050c8", "O": "#d21e1e", "S": "#9a7b00", "P": "#d55e00"}
OTHER_INK = "#007a50"
#: The lines beside a bond's own: how far to the side, in bond lengths, and in what style.
BESIDE = {
    "DOUBLE": [(0.18, "-")],
    "AROMATIC": [(0.18, ":")],
    "TRIPLE": [(0.15, "-"), (-0.15, "-")],
}
RAISED, LOWERED = (
    str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"),
    str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
)


def labels(values: Tensor, known: Vocabulary) -> dict[str, list[str]]:
    """For each attribute that has labels, each row's. One that training never saw is blank."""
    widths = [len(own or [""]) for own in known.values()]
    parts = zip(known.items(), values[:, : sum(widths)].split(widths, 1), strict=True)
    return {
        name: [own[row.argmax()] if row.any() else "" for row in part]
        for (name, own), part in parts
        if own
    }


def symbol(element: str, hydrogens: str, charge: str) -> str:
    count, sign = charge.lstrip("-"), "⁻" if charge.startswith("-") else "⁺"
    attached = {"": "", "0": "", "1": "H"}.get(hydrogens, f"H{hydrogens.translate(LOWERED)}")
    raised = {"": "", "0": "", "1": sign}.get(count, count.translate(RAISED) + sign)
    return (element or "?") + attached + raised


def layout(size: int, bonds: dict[tuple[int, int], str]) -> np.ndarray:
    """[atoms, 2], with bonds of length 1."""
    with chemistry() as chem:
        from rdkit.Chem.rdDepictor import Compute2DCoords

        skeleton = chem.RWMol()
        for _ in range(size):
            skeleton.AddAtom(chem.Atom(6))
        for ends, kind in bonds.items():
            skeleton.AddBond(*ends, chem.BondType.names.get(kind, chem.BondType.SINGLE))
        skeleton.UpdatePropertyCache(strict=False)
        chem.SetHybridization(skeleton)
        Compute2DCoords(skeleton, bondLength=1.0)
        return skeleton.GetConformer().GetPositions()[:, :2]


def draw_molecule(
    nodes: Vocabulary, links: Vocabulary, figure: "Figure", cell: "SubplotSpec", sample: Graphs
) -> None:
    atoms, pairs = labels(sample.values, nodes), sample.edges.T.tolist()
    kinds = labels(sample.edge_values, links)["bond"] if "bond" in links else [""] * len(pairs)
    bonds = {(a, b): kind for (a, b), kind in zip(pairs, kinds, strict=True) if a < b}
    places, axes = layout(len(sample.values), bonds), figure.add_subplot(cell, aspect="equal")
    for (a, b), kind in bonds.items():
        ends = places[[a, b]]
        axes.plot(*ends.T, color="black", lw=0.7)
        # A second line goes to the side of the neighbours, which is the inside of a ring.
        near = places[[n for n, own in pairs if own in (a, b)]].mean(0) - ends[0]
        normal = (ends[1] - ends[0])[::-1] * [1, -1]
        normal *= 1 if normal @ near >= 0 else -1
        for step, style in BESIDE.get(kind, []):
            line = 0.75 * ends + 0.25 * ends.mean(0) + step * normal
            axes.plot(*line.T, color="black", lw=0.7, ls=style)
    reach = np.maximum(np.ptp(places, axis=0) / 2 + 0.8, 2.5)
    bond = 72 * min(axes.bbox.size / (2 * reach)) / figure.dpi  # in points
    look = {"size": np.clip(0.9 * bond, 4, 8), "ha": "center", "va": "center_baseline"}
    named = zip(*(atoms[name] for name in ATOM_LABELS), strict=True)
    for (x, y), degree, (element, *rest) in zip(places, sample.degrees, named, strict=True):
        if element != "C" or rest[1] != "0" or not degree:
            box = {"fc": "white", "lw": 0, "pad": 0.3}
            ink = INKS.get(element, OTHER_INK)
            axes.text(x, y, symbol(element, *rest), color=ink, bbox=box, parse_math=False, **look)
    middle = (places.min(0) + places.max(0)) / 2
    axes.set(**dict(zip(("xlim", "ylim"), np.c_[middle - reach, middle + reach], strict=True)))
    axes.set_axis_off()
