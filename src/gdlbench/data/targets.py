"""Targets that lie inside the samples, as arrays: no point or pixel becomes a Python object."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from gdlbench.blueprint import Signal
from gdlbench.blueprint.fields import Place
from gdlbench.errors import InputError
from gdlbench.tasks.labels import Column, Kind, read_column, spans_decades
from gdlbench.tasks.multitask import MultiTask
from gdlbench.tasks.regression import Regression
from gdlbench.tasks.task import Task

#: Whole numbers with more values than this are amounts, unless the user says otherwise.
MAX_CLASSES = 1000
#: Under such a name, fewer are always classes.
CLASS_NAME = re.compile(r"(^|[\W_])(label|class(ification)?|part|seg\w*|category)([\W_]|$)", re.I)
#: To judge a column, each value is shown as often as it occurs, but at most this often.
SHOWN = 20

Log = bool | Literal["auto"]


def gives_away(parts: Iterable[Sequence[ArrayLike]]) -> bool:
    """Whether an input follows from the target alone, as a colour for each class does.

    Each part is some rows of that input and of the target. Targets that hardly recur show nothing.
    """
    found, rows = dict[object, object](), 0
    for inputs, targets in parts:
        for own, target in zip(np.asarray(inputs), np.asarray(targets), strict=True):
            if target == target and target not in ("", None):
                rows += 1
                if found.setdefault(target, own) != own or len(found) > MAX_CLASSES:
                    return False
    return len({*found.values()}) > 1 and len(found) <= rows / 2


def left_out(names: Sequence[str], advice: str = "") -> dict[str, str]:
    """The warning about the inputs that give the target away, if there are any."""
    return {"left out": f"{', '.join(names)} (the target in other words){advice}"} if names else {}


def as_cells(values: np.ndarray) -> list[str]:
    """As a table would have them, where 7.0 is 7."""
    cells = values.astype(str).tolist()
    return [cell.removesuffix(".0") for cell in cells] if values.dtype.kind == "f" else cells


@dataclass(frozen=True, eq=False)
class Target:
    """What one sample holds under one name."""

    #: [points] or [points, k] with the points in their conformed order; at the place "sample",
    #: one such row. Numbers, where NaN is a blank, or text.
    values: np.ndarray
    place: Place = "point"
    #: Whether each row is a vector (x, y, z), which rotates with the sample.
    is_vector: bool = False
    #: If given, the values are places in this list of classes, where None is a blank.
    classes: Sequence[str | None] | None = None

    @property
    def rows(self) -> np.ndarray:
        """[rows, k]"""
        if self.place == "sample":
            return self.values.reshape(1, -1)
        return self.values[:, None] if self.values.ndim == 1 else self.values

    @property
    def is_numeric(self) -> bool:
        return self.classes is None and self.values.dtype.kind in "fiub"

    @property
    def is_blank(self) -> bool:
        if self.is_numeric:
            return bool(np.isnan(self.values).all())
        cells, codes = self.coded()
        return not np.array([*map(bool, cells)], bool)[codes].any()

    def coded(self) -> tuple[list[str], np.ndarray]:
        """Its distinct cells as text, and each row's place among them."""
        if self.classes is not None:
            return [name or "" for name in self.classes], self.rows[:, 0]
        distinct, codes = np.unique(self.rows[:, 0], return_inverse=True)
        return as_cells(distinct), codes


def _may_be_classes(targets: Sequence[Target]) -> bool:
    values = np.concatenate([target.rows for target in targets], dtype=float)
    values = values[~np.isnan(values)]
    return bool((values == values.round()).all()) and len(np.unique(values)) <= MAX_CLASSES


def _numbers(
    targets: Sequence[Target], known: Sequence[int], log: Log
) -> tuple[Task, list[np.ndarray]]:
    rows, first = [target.rows.astype(float) for target in targets], targets[0]
    trained = np.concatenate([rows[number] for number in known])
    if any(np.isinf(own).any() for own in rows):
        raise InputError("Some of the targets are infinite. Make them blank, as NaN.")
    if log == "auto":
        log = not first.is_vector and spans_decades(trained[~np.isnan(trained)])
    if log and (first.is_vector or any((own <= 0).any() for own in rows)):
        raise InputError("Some of the targets have no logarithm. Set data.log_target=false.")
    count = 1 if first.is_vector else trained.shape[1]
    return Regression(count, first.is_vector, log, place=first.place), rows


def _cells(
    targets: Sequence[Target], known: Sequence[int], kind: Kind, log: Log
) -> tuple[Task, list[np.ndarray]]:
    """Each distinct cell is read once, by the rules for a table's column."""
    coded, counts, trained = [target.coded() for target in targets], Counter[str](), set(known)
    for number, (own, codes) in enumerate(coded):
        times = np.bincount(codes, minlength=len(own)) * (number in trained)
        for cell, count in zip(own, times.tolist(), strict=True):
            counts[cell] += count
    cells = [cell for cell, count in counts.items() for _ in range(min(count, SHOWN) or 1)]
    seen = [counts[cell] > 0 for cell in cells]
    if targets[0].classes is None:
        column = read_column(cells, seen, kind, log)
    else:
        column = Column([cell or None for cell in cells])
    if fault := next((value for value in column.values if isinstance(value, ValueError)), None):
        raise InputError(f"Inside a sample, {fault}.")
    task, table = column.task(range(len(cells)), np.flatnonzero(seen).tolist())
    task = replace(task, place=targets[0].place)
    values = dict(zip(cells, table.numpy(), strict=True))
    numbers = table.new_tensor([values[cell][0] for cell in counts])
    task = task.weighing(numbers, torch.tensor([*counts.values()]))
    kind_of_row = np.float16 if task.labels and len(task.labels) <= 2048 else np.float64
    return task, [np.array([values[c] for c in own], kind_of_row)[codes] for own, codes in coded]


def inner_task(
    targets: Sequence[Mapping[str, Target]], known: Sequence[int], kind: Kind, log: Log
) -> tuple[Task, list[np.ndarray]]:
    """The task of each sample's named targets, and each sample's [rows, columns].

    Only the samples that are `known` in training decide the task. Its targets share one place.
    """
    tasks, parts = {}, []
    for name, first in targets[0].items():
        column = [own[name] for own in targets]
        if len({(own.place, own.is_vector, own.rows.shape[1]) for own in column}) > 1:
            raise InputError(f"The target {name} does not have the same shape in each sample.")
        numbers = all(own.is_numeric for own in column) and (
            first.rows.shape[1] > 1
            or kind == "regression"
            or (kind == "auto" and not _may_be_classes([column[number] for number in known]))
        )
        are_classes = kind == "auto" and first.is_numeric and CLASS_NAME.search(name)
        given: Kind = "classification" if are_classes else kind
        found = _numbers(column, known, log) if numbers else _cells(column, known, given, log)
        tasks[name], rows = found
        parts.append(rows)
    task, *others = tasks.values()
    if not others:
        return task, parts[0]
    if any(own.place != task.place or own.field_type.vectors for own in tasks.values()):
        raise InputError(
            f"The targets {', '.join(tasks)} cannot be learnt together: all must be classes or "
            "numbers, and all be for the points or all for the whole. Train on one at a time."
        )
    return MultiTask(tasks, place=task.place), [*map(np.hstack, zip(*parts, strict=True))]


def laid_out(signal: Signal, rows: Sequence[np.ndarray], place: Place) -> Tensor:
    """Each sample's rows as a field of `signal`. Points that were added to a sample are blank."""
    if place == "sample":
        return torch.from_numpy(np.concatenate(rows))
    shape = signal.values.shape[:-1]
    counts = signal.point_counts().numpy() if len(shape) == 1 else [shape[1:].numel()] * len(rows)
    field, start = np.full((shape.numel(), rows[0].shape[1]), np.nan, rows[0].dtype), 0
    for own, count in zip(rows, counts, strict=True):
        field[start : start + min(count, len(own))] = own[:count]
        start += count
    return torch.from_numpy(field).unflatten(0, shape)
