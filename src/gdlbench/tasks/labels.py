"""From columns of text to a task and its targets. A stray word never decides which task."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from gdlbench.errors import InputError
from gdlbench.numerals import parse_column
from gdlbench.tasks.classification import Classification
from gdlbench.tasks.multitask import MultiTask
from gdlbench.tasks.regression import Regression
from gdlbench.tasks.task import Task
from gdlbench.text import key

#: How programs write a blank. Other spellings, such as Na, may be classes.
MISSING = {"", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "<NA>"}
#: Among numbers these are blanks too, in any case.
MISSING_NUMBER = {*map(key, MISSING), "-", "–", "—", "?", ".", "none", "nd", "n.d.", "n.a."}
BOUND = re.compile(r"(<=?|>=?|≤|≥|=|~)?\s*(.*)", re.DOTALL)
SIDES = {"<": -1, "≤": -1, ">": 1, "≥": 1}
WITH_A_UNIT = re.compile(r"[+-]?\d*[.,]\d+ ?\D+|[\d.,]+ ?%")
#: Whole numbers with no more values than this are classes.
FEW = 10
#: Positive targets are fitted on a log scale if their central 90% span more than this factor.
WIDE = 1000
#: With more classes than this, most must have several samples.
MANY = 50

Kind = Literal["auto", "classification", "regression"]


@dataclass(frozen=True)
class Column:
    """One target's cells, read. Only the rows that are known in training decide how."""

    #: A class; a number with the side of its bound; None for a blank; or why the cell is none.
    values: list[Any]
    numeric: bool = False
    log: bool = False

    def task(self, rows: Sequence[int], known: Sequence[int]) -> tuple[Task, Tensor]:
        """The task and the targets of the `rows` that are kept, of which some are `known`."""
        values, trained = ([self.values[row] for row in chosen] for chosen in (rows, known))
        if not self.numeric:
            return Classification.of(values, trained)
        if len(distinct := {number for number, _ in filter(None, trained)}) < 2:
            raise InputError(f"There is nothing to learn: the only target is {[*distinct]}.")
        targets = torch.tensor([value or (np.nan, np.nan) for value in values], dtype=torch.float64)
        task = Regression(log=self.log, censored=any(side for _, side in filter(None, values)))
        return task, targets[:, : task.columns]


def joint_task(
    columns: Mapping[str, Column], rows: Sequence[int], known: Sequence[int]
) -> tuple[Task, Tensor]:
    tasks, targets = {}, []
    for name, column in columns.items():
        try:
            tasks[name], own = column.task(rows, known)
        except InputError as error:
            raise InputError(f"{name}: {error}") if len(columns) > 1 else error from None
        targets.append(own)
    return MultiTask(tasks) if len(tasks) > 1 else tasks[name], torch.cat(targets, 1)


def read_column(
    cells: Sequence[str],
    known: Sequence[bool],
    kind: Kind = "auto",
    log: bool | Literal["auto"] = "auto",
    decimal_comma: bool = False,
    relations: Sequence[str] = (),
) -> Column:
    """`relations` may give each cell a sign such as ">", as a column of its own."""
    if kind == "classification":
        return read_classes(cells, known, log, given=True)
    signs, bare = zip(*(BOUND.fullmatch(cell).groups("") for cell in cells), strict=True)  # type: ignore[union-attr]
    try:
        numbers = parse_column(bare, known, decimal_comma)
    except ValueError as error:
        raise InputError(f"Among the targets, {error}.") from None
    if relations:
        signs = tuple(
            own or other.strip("'\" ") for own, other in zip(signs, relations, strict=True)
        )
    sides = [SIDES.get(sign[:1], 0) for sign in signs]
    trained = [number for number in compress(numbers, known) if number is not None]
    exact = (n is not None and not s for n, s in compress(zip(numbers, sides, strict=True), known))
    if kind == "auto" and not (any(exact) and is_numeric([*compress(bare, known)], trained)):
        return read_classes(cells, known, log, given=False)
    free = kind == "auto" and log is not True and not any(compress(sides, known))
    if classes := free and are_classes(trained):
        names = first_spellings(bare, numbers, known)
    elif log == "auto":
        log = spans_decades(np.array(trained))

    few = len(set(compress(cells, known))) <= FEW
    hint = " (for classes, set data.task=classification)" if few else ""

    def value(row: int) -> Any:
        cell, number = cells[row], numbers[row]
        if number is None or (classes and sides[row]):
            blank = key(cell) in MISSING_NUMBER
            return None if blank else ValueError(f"the target '{cell[:40]}' is not a number{hint}")
        if log is True and number <= 0:
            return ValueError(f"the target {cell[:40]} has no logarithm (see data.log_target)")
        return names[row] if classes else (number, sides[row])

    return Column([*map(value, range(len(cells)))], not classes, log is True)


def minus_one_is_blank(cells: Iterable[str]) -> bool:
    """Among labels that count from zero, −1 is the usual mark for none. Not so in −1 and 1."""
    labels = set()
    for label in (cell.removesuffix(".0") for cell in cells if cell not in MISSING):
        if label != "-1" and not label.isdecimal():
            return False
        labels.add(label)
    return labels != {"-1", "1"}


def minus_one_warning(name: str, where: str) -> dict[str, str]:
    """It could be a class after all, as in −1, 0 and 1."""
    return {
        f"-1 in {name}": f"read as no label, as in PyG, at {where}. If it is a class, write a "
        "word for it; if it is an amount, set data.task=regression"
    }


def spans_decades(numbers: np.ndarray) -> bool:
    if not numbers.size or numbers.min() <= 0:
        return False
    low, high = np.quantile(numbers, [0.05, 0.95])
    return bool(high > WIDE * low)


def first_spellings(
    cells: Sequence[Any], values: Sequence[Any], known: Sequence[bool]
) -> list[Any]:
    """Each cell as training first wrote its value, so that 1 and 1.0 are one class."""
    pairs = [*zip(values, cells, strict=True)]
    return [*map(dict(reversed([*compress(pairs, known), *pairs])).get, values)]


def read_classes(cells: Sequence[str], known: Sequence[bool], log: object, given: bool) -> Column:
    """Each text is a class of its own: 3.1 is not 3.10, and Na is not a blank as NA is."""
    if log is True:
        raise InputError("data.log_target=true needs numbers, but the targets are classes.")
    labels = [None if cell in MISSING else cell for cell in cells]
    if all(re.fullmatch(r"-?\d+(\.0)?", label) for label in labels if label):
        labels = first_spellings(
            labels, [label and label.removesuffix(".0") for label in labels], known
        )
    check_classes([label for label in compress(labels, known) if label], given)
    return Column(labels)


def is_numeric(cells: Sequence[str], numbers: Sequence[float]) -> bool:
    filled = [cell for cell in cells if cell not in MISSING]
    like = len(numbers) + sum(bool(WITH_A_UNIT.fullmatch(cell)) for cell in filled)
    return like > len(filled) / 2 or len(set(numbers)) > FEW


def are_classes(numbers: Sequence[float]) -> bool:
    values = set(numbers)
    if not values or not all(value.is_integer() for value in values):
        return False
    if len(values) <= max(2, min(FEW, len(numbers) / 2)):
        return True
    gapless = min(values) in (0, 1) and max(values) - min(values) + 1 == len(values)
    if gapless and len(values) <= len(numbers) / 2:
        raise InputError(
            f"The targets, {min(values):.0f} to {max(values):.0f}, could be classes or amounts. "
            "Set data.task=classification or data.task=regression."
        )
    return False


def check_classes(labels: Sequence[str], given: bool) -> None:
    """Refuse words that are probably not what the user takes them for, unless that is `given`."""
    seen: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        if (other := seen.setdefault(key(label).rstrip("."), label)) != label and not given:
            raise InputError(
                f"The targets '{other}' and '{label}' differ only in case, spaces or a stop. "
                "Spell them alike or, if they are two classes, set data.task=classification."
            )
    if len(seen) > max(MANY if given else FEW, len(labels) / 2):
        raise InputError(
            f"The {len(labels):,} targets have {len(seen):,} different values, such as "
            f"'{labels[0][:40]}', so most classes would have one sample. If they are numbers, "
            "write them without units and leave data.task at auto."
        )


def array_task(
    targets: np.ndarray, known: np.ndarray, kind: Kind, log: bool | Literal["auto"]
) -> tuple[Task, Tensor]:
    """The task for [rows, targets]. Floats are numbers, unless they are all 0 or ±1."""
    columns, flags = {}, known.tolist()
    for number, column in enumerate(targets.T):
        numeric = column.dtype.kind == "f"
        numeric = numeric and not np.isin(np.nan_to_num(column[known]), (-1, 0, 1)).all()
        own = kind if kind != "auto" else "regression" if numeric else "classification"
        cells = [cell.removesuffix(".0") for cell in column.astype(str).tolist()]
        columns[f"y{number}"] = read = read_column(cells, flags, own, log)
        if fault := next((v for v in read.values if isinstance(v, ValueError)), None):
            raise InputError(f"In sample {read.values.index(fault)}, {fault}.")
    return joint_task(columns, range(len(targets)), known.nonzero()[0].tolist())
