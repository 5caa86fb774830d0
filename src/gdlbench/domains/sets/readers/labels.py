"""Targets among a cloud's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gdlbench.data.targets import Target
from gdlbench.domains.sets.readers.columns import AXES, SYNONYMS, axis_names
from gdlbench.domains.sets.readers.shape import Shape
from gdlbench.text import key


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


def minus_ones(values: np.ndarray) -> np.ndarray:
    return np.isin(values, ["-1", "-1.0"]) if values.dtype.kind == "U" else values == -1


def blanked(values: np.ndarray) -> np.ndarray:
    """With a blank for each −1."""
    marked, blank = minus_ones(values), "" if values.dtype.kind == "U" else np.nan
    return np.where(marked, blank, values) if marked.any() else values
