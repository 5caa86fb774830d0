"""A table whose rows each hold a sample, or name its file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from gdlbench.data.limits import check_size
from gdlbench.data.reader import Entry, Inputs, Reader, reading, refused
from gdlbench.data.sources.finder import Finder
from gdlbench.data.sources.layout import layout_of
from gdlbench.data.sources.tables import HEAD, Row, columns_below, find_column, read_table
from gdlbench.errors import InputError
from gdlbench.numerals import is_number
from gdlbench.text import key

FILE_COLUMNS = ("file", "filename", "path")
COLUMN_NAME = re.compile(
    r".*smiles.*|(structure|molecule|mol|compound|graph|image|img|scan|shape|cloud|mesh|sample"
    r"|input|file|name|id|label|class|target)s?([ _]?(name|path|file|id))?"
)


class NoSamples(InputError):
    """No column of the table holds samples."""


def read_file(reader: Reader, path: Path) -> Any:
    check_size(path)
    if path.suffix.lower() not in reader.suffixes:
        raise ValueError(f"its extension is not one of {' '.join(reader.suffixes)}")
    return reader.read(path)


def names_file(reader: Reader, cell: str) -> bool:
    return cell.lower().endswith(reader.suffixes)


def holds_sample(reader: Reader, cell: str) -> bool:
    if names_file(reader, cell) or not reader.notation:
        return names_file(reader, cell)
    try:
        reader.parse(cell)
    except ValueError:
        return False
    return True


def mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell][:HEAD]
    return sum(map(test, filled)) > len(filled) / 2


def sample_column(
    reader: Reader, path: Path, columns: dict[str, list[str]], usual: Sequence[str]
) -> str:
    """The column that holds samples, by its content. `usual` names choose among several."""
    found = [n for n, cells in columns.items() if mostly(partial(holds_sample, reader), cells)]
    for name in usual:
        if len(named := [column for column in found or columns if key(column) == key(name)]) == 1:
            return named[0]
    if len(found) == 1:
        return found[0]
    setting = f"data.{reader.notation or 'file'} (for predict, --column)"
    if found:
        raise InputError(f"In {path}, {' and '.join(found)} all hold samples. Choose: {setting}.")
    kinds = f"{reader.notation.upper()}, or " if reader.notation else ""
    raise NoSamples(
        f"No column of {path} holds {kinds}names of {' '.join(reader.suffixes)} files. "
        f"Its columns: {', '.join(columns)[:300] or 'none other'}. To name one: {setting}."
    )


def table_inputs(
    reader: Reader, path: Path, column: str | None, others: Sequence[str], usual: str | None
) -> Inputs:
    """`column` holds the samples, if the user has said; `others` are spoken for.

    `usual` is the column that held them in training.
    """
    with reading(path):
        table = read_table(path, [*likely_columns(reader, column, usual), *others])
        (_, first), *rows = table.rows
    by_place = all(re.fullmatch(r"column \d+", key(name)) for name in others)
    if not table.headed and by_place and (places := bare_samples(reader, table.rows)):
        rows = table.above + table.rows
        width = max(len(cells) for _, cells in rows)
        first = ["input", *(f"column {n}" for n in range(2, width + 1))]
        column = column or (first[places[0]] if len(places) == 1 else None)
    found = row_inputs(reader, path, first, rows, column, others, usual)
    return replace(found, decimal_comma=table.decimal_comma)


def likely_columns(reader: Reader, column: str | None, usual: str | None) -> list[str]:
    return [name for name in (column, usual, reader.notation, *FILE_COLUMNS) if name]


def row_inputs(
    reader: Reader,
    path: Path,
    first: list[str],
    rows: list[Row],
    column: str | None,
    others: Sequence[str],
    usual: str | None,
) -> Inputs:
    """The samples in these rows of the table at `path`, whose header is `first`."""
    with reading(path):
        rows, columns = columns_below(first, rows)
    header, taken = [*columns], set(map(key, others))
    if column:
        column = find_column(f"data.{reader.notation or 'file'}", column, columns)
    else:
        free = {name: cells for name, cells in columns.items() if key(name) not in taken}
        column = sample_column(reader, path, free, likely_columns(reader, None, usual))
    listed = not reader.notation or mostly(partial(names_file, reader), columns[column])

    entries: list[Entry] = []
    files: dict[int, Path] = {}
    finder = Finder(path.parent)
    for (line, cells), cell in zip(rows, columns[column], strict=True):
        load: Callable[[], Any]
        if any(cells[len(header) :]):
            load = refused(f"it has {len(cells)} cells, and the header {len(header)}")
        elif not cell:
            load = refused(f"its {column} is empty")
        elif not listed:
            load = partial(reader.parse, cell)
        elif len(found := finder.find(cell)) > 1:
            load = refused(f"it could be {found[0]} or {found[1]}")
        else:
            files[len(entries)] = found[0]
            load = partial(read_file, reader, found[0])
        name = f"line {line} ({cell})" if listed and cell else f"line {line}"
        entries.append(
            Entry(name, load, dict(zip(header, cells, strict=False)), file=files.get(len(entries)))
        )
    _, subsets, split_error = layout_of([file.parent.parts for file in files.values()])
    for place, subset in zip(files, subsets, strict=True):
        entries[place] = replace(entries[place], subset=subset)
    return Inputs(entries, column=column, files=[*files.values()], split_error=split_error)


def bare_samples(reader: Reader, rows: Sequence[Row]) -> list[int]:
    """The places of the columns of samples, unless the first row is a header.

    It is one only on evidence: a bad first sample must keep its row.
    """
    holds = partial(holds_sample, reader)
    columns = list(zip_longest(*(cells for _, cells in rows[:HEAD]), fillvalue=""))
    places = [
        n for n, cells in enumerate(columns) if mostly(holds, cells) or mostly(holds, cells[1:])
    ]
    if any(columns[place][0] and holds(columns[place][0]) for place in places):
        return places
    return [] if any(is_heading(top, below) for top, *below in columns) else places


def is_heading(top: str, below: Sequence[str]) -> bool:
    """A usual name for a column, or a word above numbers."""
    if not top or top in below or is_number(top):
        return False
    return bool(COLUMN_NAME.fullmatch(key(top))) or mostly(is_number, below)
