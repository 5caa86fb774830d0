"""Clouds written with their predictions, as text or as PLY."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from gdlbench.domains.sets.readers.columns import AXES, COLOURS, axis_names
from gdlbench.domains.sets.readers.ply import TYPES
from gdlbench.text import csv_text, spreadsheet_safe

DELIMITERS = {".csv": ",", ".tsv": "\t", ".xyz": " ", ".txt": " "}
PLY_TYPES = {kind: name for name, kind in TYPES.items()}


def as_text(
    columns: Mapping[str, np.ndarray], delimiter: str, spellings: Mapping[str, str]
) -> bytes:
    """With a header, unless the points had none."""

    def cells(values: np.ndarray) -> list[object]:
        if values.dtype.kind == "U":
            return [*map(spreadsheet_safe, values.tolist())]
        if values.dtype.kind != "f":
            return values.tolist()
        return [np.format_float_positional(value, trim="-") for value in values]

    names = [spellings.get(name, name) for name in columns]
    if delimiter != ",":  # which takes no spaces, and x_(mm) would not be read as x
        names = [re.sub(r"\s+(?=[(\[])", "", name) for name in names]
    header = [] if "column 1" in columns else [[*map(spreadsheet_safe, names)]]
    rows = [*header, *zip(*map(cells, columns.values()), strict=True)]
    if delimiter == ",":
        return csv_text(rows).encode()
    words = ([re.sub(r"\s", "_", str(cell)) or "nan" for cell in row] for row in rows)
    return "".join(delimiter.join(row) + "\n" for row in words).encode()


def as_ply(
    columns: Mapping[str, np.ndarray],
    triangles: np.ndarray | None,
    classes: Sequence[str],
    spellings: Mapping[str, str],
) -> bytes:
    """Binary. Words become numbers, which comments explain, and −1 is a blank."""
    comments, properties = [], {}
    axes = dict(zip(axis_names(columns) or [*columns][:3], AXES, strict=False))
    for own, values in columns.items():
        spelt = own if own in COLOURS else spellings.get(own, own)  # viewers know only `red`
        name = axes.get(own) or re.sub(r"[^!-~]", "_", spelt) or "_"
        while name in properties:
            name += "_"
        if values.dtype.kind == "U":
            values, words = coded(values, classes if own == "prediction" else ())
            comments += [f"comment {name} {n} {' '.join(w.split())}" for n, w in enumerate(words)]
        kind = values.dtype.str[1:]
        properties[name] = values.astype("<" + (kind if kind in PLY_TYPES else "f8"))
    vertices = np.rec.fromarrays(
        [*properties.values()], [(n, v.dtype) for n, v in properties.items()]
    )
    lines = ["ply", "format binary_little_endian 1.0", *comments, f"element vertex {len(vertices)}"]
    lines += [f"property {PLY_TYPES[v.dtype.str[1:]]} {name}" for name, v in properties.items()]
    faces = np.zeros(0 if triangles is None else len(triangles), "u1, (3,)<i4")
    if len(faces):
        faces["f0"], faces["f1"] = 3, triangles
        lines += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    return "\n".join([*lines, "end_header\n"]).encode() + vertices.tobytes() + faces.tobytes()


def coded(cells: np.ndarray, others: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Whole numbers as they are, and else each word's place among them and the `others`."""
    words, codes = np.unique(np.append(cells, ["", *others]), return_inverse=True)
    if all(re.fullmatch(r"-?\d{1,9}", word) for word in words[1:]):
        return np.array([-1, *map(int, words[1:])], np.int32)[codes[: len(cells)]], []
    return (codes[: len(cells)] - 1).astype(np.int32), words[1:].tolist()
