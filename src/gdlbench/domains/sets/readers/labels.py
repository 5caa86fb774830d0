"""Targets among a cloud's columns, and clouds written with their predictions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gdlbench.data.targets import Target
from gdlbench.domains.sets.readers.columns import AXES, SYNONYMS, axis_names
from gdlbench.domains.sets.readers.ply import TYPES
from gdlbench.domains.sets.readers.shape import Shape
from gdlbench.text import csv_text, key

DELIMITERS = {".csv": ",", ".tsv": "\t", ".xyz": " ", ".txt": " "}
PLY_TYPES = {kind: name for name, kind in TYPES.items()}


def vector_name(names: Sequence[str]) -> str | None:
    """What three names share, if they differ as nx, ny and nz do."""
    for place in (n for n, letter in enumerate(names[0] if names else "") if letter == "x"):
        start, end = names[0][:place], names[0][place + 1 :]
        if [*names] == [start + axis + end for axis in AXES]:
            return (start + end).strip("_ .") or None
    return None


def column_names(asked: Sequence[str]) -> list[str]:
    """As a shape has them. In a file without a header, 4 is the fourth column."""
    return [f"column {name}" if name.isdecimal() else key(name) for name in asked]


def without(shape: Shape, names: Sequence[str]) -> Shape:
    """The shape without these among its features."""
    if not names:
        return shape
    if coordinate := {*names} & {*(axis_names(shape.columns) or [*shape.columns][:3])}:
        raise ValueError(f"its {min(coordinate)} is a coordinate, and cannot be the target")
    hidden = {*names, *(own[name] for own in SYNONYMS for name in names if name in own)}
    kept = [n for n, name in enumerate(shape.extras) if shape.source_of(name) not in hidden]
    return replace(
        shape,
        points=shape.points[:, [0, 1, 2, *(3 + place for place in kept)]],
        extras=tuple(shape.extras[place] for place in kept),
        unused=tuple(name for name in shape.unused if name not in hidden),
    )


def targets_of(columns: Mapping[str, np.ndarray], names: Sequence[str]) -> dict[str, Target]:
    if missing := [name for name in names if name not in columns]:
        raise ValueError(
            f"it has no column {missing[0]}, only {', '.join(columns)[:200] or 'x, y, z'}"
        )
    if name := vector_name(names):
        values = np.column_stack([columns[name] for name in names]).astype(float)
        return {name: Target(values, is_vector=True)}
    return {name: Target(columns[name]) for name in names}


def as_text(columns: Mapping[str, np.ndarray], delimiter: str) -> bytes:
    """With a header, unless the points had none."""

    def cells(values: np.ndarray) -> list[object]:
        if values.dtype.kind != "f":
            return values.tolist()
        return [np.format_float_positional(value, trim="-") for value in values]

    header = [] if "column 1" in columns else [[*columns]]
    rows = [*header, *zip(*map(cells, columns.values()), strict=True)]
    if delimiter == ",":
        return csv_text(rows).encode()
    words = ([re.sub(r"\s", "_", str(cell)) or "nan" for cell in row] for row in rows)
    return "".join(delimiter.join(row) + "\n" for row in words).encode()


def as_ply(
    columns: Mapping[str, np.ndarray], triangles: np.ndarray | None, classes: Sequence[str]
) -> bytes:
    """Binary. Words become numbers, which comments explain, and −1 is a blank."""
    comments, properties = [], {}
    axes = dict(zip(axis_names(columns) or [*columns][:3], AXES, strict=False))
    for own, values in columns.items():
        name = axes.get(own) or re.sub(r"[^!-~]", "_", own) or "_"
        while name in properties:
            name += "_"
        if values.dtype.kind == "U":
            values, words = numbered(values, classes if own == "prediction" else ())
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


def numbered(cells: np.ndarray, others: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Whole numbers as they are, and else each word's place among them and the `others`."""
    words, codes = np.unique(np.append(cells, ["", *others]), return_inverse=True)
    if all(re.fullmatch(r"-?\d{1,9}", word) for word in words[1:]):
        return np.array([-1, *map(int, words[1:])], np.int32)[codes[: len(cells)]], []
    return (codes[: len(cells)] - 1).astype(np.int32), words[1:].tolist()
