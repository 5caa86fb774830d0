"""Numbers as people write them: 1234.5, 1,234.5, 1234,5 or 1.234,5."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

#: Far beyond this, the variance of squared errors overflows float64.
LARGEST = 1e60


def style(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+|\d+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


POINT, COMMA = style(".", ","), style(",", ".")
PLAIN = str.maketrans({"−": "-", "–": "-", "’": "'"})


def readings(cell: str) -> tuple[float | None, float | None]:
    """The cell's value with a decimal point, and with a decimal comma."""
    cell = unicodedata.normalize("NFKC", cell).translate(PLAIN)
    bare = cell.replace(" ", "").replace("'", "")
    point = float(bare.replace(",", "")) if POINT.fullmatch(cell) else None
    comma = float(bare.replace(".", "").replace(",", ".")) if COMMA.fullmatch(cell) else None
    return point, comma


def is_number(cell: str) -> bool:
    return readings(cell) != (None, None)


def plain_numbers(cells: Sequence[str], decimal_comma: bool) -> list[float]:
    """The usual column, ten times as fast: it has one kind of mark, which is plainly decimal."""
    text = "".join(cells)
    marks = [mark for mark in ".,_" if mark in text]
    ambiguous = marks == [","] or (marks == ["."] and decimal_comma)
    settled = (readings(cell).count(None) == 1 for cell in cells)
    if len(marks) > 1 or "_" in marks or (ambiguous and not any(settled)):
        raise ValueError
    return [float(cell.replace(",", ".") or "nan") for cell in cells]


def parse_numbers(cells: Sequence[str], decimal_comma: bool = False) -> list[float | None]:
    """Each cell's number, if it is one. The column as a whole decides what 1,234 means.

    `decimal_comma` says that the file's form suggests one, as semicolons between cells do.
    """
    with suppress(ValueError):
        plain = plain_numbers(cells, decimal_comma)
        return [number if abs(number) < LARGEST else None for number in plain]
    both = [readings(cell) for cell in cells]
    points = any(comma is None and point is not None for point, comma in both)
    commas = any(point is None and comma is not None for point, comma in both)
    numbers = []
    for cell, (point, comma) in zip(cells, both, strict=True):
        if point is None or comma is None or point == comma:
            number = comma if point is None else point
        elif points != commas:
            number = point if points else comma
        elif "," in cell and decimal_comma and not points:
            number = comma
        elif "," not in cell and not decimal_comma:
            number = point
        else:
            between = ", and commas between cells" if decimal_comma else ""
            raise ValueError(
                f"'{cell}' could be {point:g} or {comma:g}. Write the numbers with a decimal "
                f"point and no thousands separator{between}"
            )
        numbers.append(number if number is not None and abs(number) < LARGEST else None)
    return numbers


def parse_column(
    cells: Sequence[str], known: Sequence[bool], decimal_comma: bool
) -> list[float | None]:
    """`parse_numbers`, where only the cells that are `known` in training decide the mark."""
    numbers = parse_numbers(cells, decimal_comma)
    if not all(known):
        alone = parse_numbers([*compress(cells, known)], decimal_comma)
        if alone != [*compress(numbers, known)]:
            raise ValueError("the test rows have another decimal mark than the training rows")
    return numbers
