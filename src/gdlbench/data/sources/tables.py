"""Delimited text, as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from gdlbench.data.sources.decoding import read_text
from gdlbench.data.sources.packed_tables import PACKED, unpacked_text
from gdlbench.errors import InputError, unknown
from gdlbench.numerals import is_number, parse_numbers
from gdlbench.text import key

SUFFIXES = (".csv", ".tsv", ".txt", ".smi", ".smiles", ".xlsx", ".parquet")
DELIMITERS = "\t;,| "
#: The layout is judged from this many rows.
HEAD = 200
#: What stands in a column of measurements for one that failed.
NO_VALUE = re.compile(r"(?i)[+-]?(nan|inf(inity)?)|n/?a|null|")
#: A line that is not data. A spreadsheet's #N/A or #DIV/0! is.
COMMENT = re.compile(r"//|#(?!N/A$|[A-Z/0]+[!?]$)")

#: A line number and its cells.
Row = tuple[int, list[str]]


def split_rows(text: str, delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    """Each row, with its cells stripped. A space stands for any run of white space."""
    lines = io.StringIO(text, newline=None)
    if delimiter == " ":
        yield from enumerate(map(str.split, lines), 1)
        return
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for cells in reader:
            yield line, [*map(str.strip, cells)]
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray quote or an overlong cell ({error})") from None


def head(text: str, delimiter: str) -> list[Row]:
    """The first rows that hold anything."""
    rows = split_rows(text[:100_000], delimiter, strict=False)
    return list(islice((row for row in rows if any(row[1])), HEAD))


def find_column(setting: str, name: str, columns: Collection[str]) -> str:
    found = [column for column in columns if column.strip() == name]
    found = found or [column for column in columns if key(column) == key(name)]
    if len(found) > 1:
        raise InputError(f"{setting}: {len(found)} columns are named '{name}'. Rename one.")
    if not found:
        raise unknown(f"column in {setting}", name, (c for c in columns if c.strip()))
    return found[0]


@dataclass(frozen=True)
class Table:
    text: str
    delimiter: str
    #: The first rows of the file, with any title.
    head: list[Row]
    #: The line of the header, unless it proves to hold a sample.
    start: int
    #: Whether that line has one of the names that were looked for.
    headed: bool

    @property
    def decimal_comma(self) -> bool:
        return self.delimiter == ";"

    @property
    def above(self) -> list[Row]:
        """The rows above the header: a title or, in a list without a header, its first inputs."""
        return [row for row in self.head if row[0] < self.start]

    @cached_property
    def rows(self) -> list[Row]:
        """The rows from the header on."""
        rows = [row for row in split_rows(self.text, self.delimiter) if row[0] >= self.start]
        # With one column, an empty row is an empty cell, and keeps its place.
        single = len(rows[0][1]) == 1
        return [row for row in rows if any(row[1]) or (single and len(row[1]) < 2)]

    def cells(self, first: Row) -> tuple[list[int], list[str]]:
        """The line of each row from `first` on, and all their cells in one list."""
        start, width = first[0], len(first[1])
        lines, flat = [], []
        for line, row in split_rows(self.text, self.delimiter):
            if line >= start and any(row) and not COMMENT.match(row[0]):
                if len(row) != width:
                    raise ValueError(f"line {line}: {len(row)} cells, but {width} on line {start}")
                lines.append(line)
                flat += row
        return lines, flat

    def numbers(self, first: Row, places: list[int]) -> np.ndarray:
        """The columns at `places`, of each row from `first` on. A missing value is NaN."""
        start, width = first[0], len(first[1])
        if len(places) == width and not self.decimal_comma:
            with suppress(ValueError):  # NumPy is quickest, where the numbers are plain
                source = io.StringIO(self.text, newline=None)
                delimiter = self.delimiter.strip(" ") or None
                return np.loadtxt(source, float, None, delimiter, skiprows=start - 1, ndmin=2)
        lines, flat = self.cells(first)
        cells = [*chain.from_iterable(flat[place::width] for place in places)]
        numbers = np.array(parse_numbers(cells, self.decimal_comma), float)
        for place in np.flatnonzero(np.isnan(numbers)):
            if not is_value(cell := cells[place]):
                line = lines[place % len(lines)]
                raise ValueError(f"line {line}: '{cell[:40]}' is not a plain number")
        return numbers.reshape(len(places), -1).T


def is_value(cell: str) -> bool:
    return bool(NO_VALUE.fullmatch(cell)) or is_number(cell)


def usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and the number of rows that have it."""
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def share_of_numbers(rows: list[Row]) -> float:
    """Of the characters in the last few rows, which no title is among. One column has none."""
    last = [cells for _, cells in rows[-10:] if not COMMENT.match(cells[0])]
    cells = [cell for row in last if len(row) > 1 for cell in row]
    numbers = "".join(cell for cell in cells if is_value(cell) and not cell.endswith(","))
    return len(numbers.replace(" ", "")) / max(1, len("".join(chain(*last)).replace(" ", "")))


def suffix_of(path: Path) -> str:
    """That of what it holds, if it is compressed."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(path: Path, names: Iterable[str] = ()) -> Table:
    """`names` are columns that the table may have, which show where its header is."""
    text = unpacked_text(path) if path.suffix.lower() in PACKED else read_text(path)
    text = unicodedata.normalize("NFC", text).rstrip(" \r\n\x1a")
    wanted, suffix = {key(name) for name in names}, suffix_of(path)
    # Cells that hold spaces are commoner than spaces between cells, but for these formats.
    spaced = suffix not in (".csv", ".tsv", *PACKED)

    def naming(rows: list[Row]) -> list[Row]:
        return [row for row in rows if wanted and wanted.intersection(map(key, row[1]))]

    def merit(delimiter: str) -> tuple[bool, float, int]:
        rows = heads[delimiter]
        width, count = usual_width(rows)
        likely = spaced or delimiter != " "
        regular = likely and width > 1 and count > len(rows) / 2
        # In a file of numbers, a decimal comma is as regular as the true delimiter.
        share = share_of_numbers(rows)
        numeric = share > 0.5 if likely else share == 1
        named = bool(naming(rows)) and delimiter != " "
        return named, share if numeric else 0, count if regular else 0

    absent = [mark for mark in DELIMITERS.strip(" ") if mark not in text]  # which all read it alike
    heads = {mark: head(text, mark) for mark in DELIMITERS if mark not in absent[1:]}
    delimiter = max(heads, key=merit)
    if suffix.startswith(".smi") and not any(merit(delimiter)):
        delimiter = " "
    if not (rows := heads[delimiter]):
        raise ValueError("the file is empty")
    named, width = naming(rows), usual_width(rows)[0]
    # A title has fewer cells than the table or, if a spreadsheet has padded it, only one filled.
    least = min(2, max(sum(map(bool, cells)) for _, cells in rows), width)
    full = [row for row in rows if len(row[1]) >= width and sum(map(bool, row[1])) >= least]
    start = ([row for row in named if row in full] or named or full or rows)[0][0]
    return Table(text, delimiter, rows, start, bool(named))


def distinct(header: list[str]) -> list[str]:
    """The names, a repeated one with spaces added, so that each can key a row."""
    return [name + " " * header[:place].count(name) for place, name in enumerate(header)]


def columns_below(header: list[str], rows: list[Row]) -> tuple[list[Row], dict[str, list[str]]]:
    """The rows, with blanks added to the short ones, and each column's cells."""
    rows = [row for row in rows if row[1] != header]  # joined files repeat their header
    if not rows:
        raise ValueError("it has no rows below its header")
    for _, cells in rows:
        cells += [""] * (len(header) - len(cells))
    return rows, {name: [row[n] for _, row in rows] for n, name in enumerate(distinct(header))}
