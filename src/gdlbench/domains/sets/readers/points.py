"""Clouds as PCD, NPY, or text with a point on each line."""

import io
import re
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from gdlbench.data.limits import FILE_BYTES, at_most
from gdlbench.data.sources.tables import COMMENT, Row, is_value, read_table
from gdlbench.domains.sets.readers.columns import axis_names, is_feature
from gdlbench.domains.sets.readers.shape import (
    MAX_POINTS,
    Shape,
    from_array,
    from_columns,
    spelt_as,
)
from gdlbench.numerals import is_number
from gdlbench.text import decode, key


def pcd_rows(data: bytes) -> np.ndarray:
    from pypcd4 import MetaData, PointCloud

    if not (end := re.search(rb"\nDATA[ \t]+(\w+)[ \t\r]*\n", data)):
        raise ValueError("it does not have a whole PCD header")
    header, body = decode(data[: end.end()]), data[end.end() :]
    # Versions before 0.7 differ only in the lines that they leave out.
    lines = [line.strip() for line in header.splitlines() if not line.startswith("VERSION")]
    counts = [re.sub(r"\d+", "1", f"COUNT{line[4:]}") for line in lines if line.startswith("SIZE")]
    promised = MetaData.parse_header([*counts, *lines])
    at_most(promised.points, MAX_POINTS, "points")
    row = promised.build_dtype()
    if end[1] == b"ascii":
        rows = np.loadtxt(io.BytesIO(body), row, ndmin=1)
    elif end[1] == b"binary":
        rows = np.frombuffer(body, row, min(promised.points, len(body) // row.itemsize))
    else:
        size = max(promised.points * row.itemsize, int.from_bytes(body[4:8], "little"))
        at_most(size, FILE_BYTES, "bytes of points")
        file = io.BytesIO(promised.compose_header().encode() + body)
        rows = PointCloud.from_fileobj(file).pc_data  # type: ignore[arg-type]
    if len(rows) != promised.points:
        raise ValueError(f"it does not hold the {promised.points:,} points that it promises")
    return rows


def read_pcd(path: Path) -> Shape:
    points = pcd_rows(path.read_bytes())
    columns: dict[str, np.ndarray] = {}
    for name in points.dtype.names or ():
        if name in ("rgb", "rgba") and points[name].itemsize == 4:  # bytes packed into one number
            blue, green, red, _ = points[name].copy().view(np.uint8).reshape(-1, 4).T
            columns |= {"red": red, "green": green, "blue": blue}
        elif name[0].isalpha():  # the others are padding
            columns[name.lower()] = points[name]
    return spelt_as(from_columns(columns), points.dtype.names or ())


def read_npy(path: Path) -> Shape:
    points = np.lib.format.open_memmap(path, "r")  # which checks its length, and unpickles nothing
    if points.dtype.names:
        columns = {name.lower(): points[name].ravel() for name in points.dtype.names}
        return spelt_as(from_columns(columns), points.dtype.names)
    if points.ndim != 2 or not 2 <= points.shape[1] <= 64 or points.dtype.kind not in "fiu":
        raise ValueError(
            f"it must hold one cloud as numbers, [points, 2 to 64], not {list(points.shape)}"
        )
    at_most(len(points), MAX_POINTS, "points")
    return from_array(np.asarray(points))


def is_point(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return sum(map(is_value, filled)) >= max(2, len(filled) / 2) and not COMMENT.match(cells[0])


def names_of(cells: list[str]) -> list[str]:
    """A header's names, without a comment sign or a unit: "//X" and "x (mm)" are x."""
    names = [key(cell).lstrip("#/ ").partition("(")[0].partition("[")[0].strip() for cell in cells]
    return names[1:] if cells[0] in ("#", "//") else names


def is_header(names: list[str], width: int) -> bool:
    return len(set(names)) == len(names) == width and not any(map(is_value, filter(None, names)))


def first_point(rows: list[Row]) -> int:
    """The place among `rows` at which the points begin, below any title, header or count."""
    points = (n for n, (_, cells) in enumerate(rows) if is_point(cells))
    if (first := next(points, None)) is None:
        raise ValueError("no line of it holds two numbers or more")
    filled, second = [cell for cell in rows[first][1] if cell], next(points, first)
    counts_up = filled == [*map(str, range(len(filled)))]  # as pandas heads unnamed columns
    return second if counts_up and "." in "".join(rows[second][1]) else first


def read_columns(path: Path) -> Shape:
    table = read_table(path)
    rows, start = table.head, first_point(table.head)
    line, width = rows[start][0], len(rows[start][1])
    above = [names_of(cells) for _, cells in rows[:start]]
    header = next((names for names in above if axis_names(names)), [])
    if header and any(header[width:] + rows[start][1][len(header) :]):
        raise ValueError(f"line {line}: {width} cells, but {len(header)} in the header")
    if not header and above and is_header(above[-1], width):
        header = above[-1]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise ValueError(f"two columns are named '{twice[0]}'")
    axes = axis_names(header)
    index = bool(above) and len(above[-1]) == width and not above[-1][0]  # as pandas writes it
    body = zip_longest(*(cells for _, cells in rows[start:] if not COMMENT.match(cells[0])))
    places, texts = [], {}
    for place, (cells, name) in enumerate(islice(zip_longest(body, header), width)):
        filled = [cell for cell in cells if cell]
        if name in axes or any(map(is_number, filled)) or (filled and all(map(is_value, filled))):
            places += [] if index and not place else [place]
        elif name or any(cells):
            texts[name or f"column {place + 1}"] = place
    numbers = table.numbers(rows[start], places)
    count = "".join(rows[0][1]) if start and sum(map(bool, rows[0][1])) == 1 else ""
    if count.isdecimal() and int(count) > len(numbers):
        raise ValueError(f"it is cut short of {int(count):,} points")
    if header:
        columns = {header[place]: numbers[:, n] for n, place in enumerate(places)}
        shape = from_columns(columns, axes or [n for n in columns if is_feature(n, columns[n])][:3])
    else:
        shape = from_array(numbers)
    found = dict(zip(places, numbers.T, strict=True))
    if texts:
        body_rows = table.cells(rows[start])[1]
        found |= {place: np.array(body_rows[place::width]) for place in texts.values()}
    names = [*header, *(f"column {place + 1}" for place in range(len(header), width))]
    everything = {names[place]: found[place] for place in sorted(found)}
    written = rows[above.index(header)][1][-len(header) :] if header else []
    spellings = {name: cell.lstrip("#/ ") for name, cell in zip(header, written, strict=True)}
    return replace(shape, unused=(*shape.unused, *texts), columns=everything, spellings=spellings)
