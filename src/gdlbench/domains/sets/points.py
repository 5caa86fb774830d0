"""Clouds as PCD, NPY, or text with a point on each line."""

import math
from array import array
from pathlib import Path

import numpy as np

from gdlbench.data.limits import FILE_BYTES, at_most
from gdlbench.data.tables import DELIMITERS, head, key, read_text, split_rows
from gdlbench.domains.sets.shape import AXES, MAX_POINTS, Shape, from_array, from_columns


def read_pcd(path: Path) -> Shape:
    from pypcd4 import MetaData, PointCloud

    with path.open("rb") as file:
        start = file.read(1 << 16)
    header, mark, body = start.partition(b"\nDATA ")
    if not mark:
        raise ValueError("it does not have a whole PCD header")
    encoding, _, body = body.partition(b"\n")
    lines = (header + mark + encoding).decode("latin-1").splitlines()
    promised = MetaData.parse_header([line.strip() for line in lines if line[:1].isalpha()])
    at_most(promised.points, MAX_POINTS, "points")
    size = promised.points * promised.build_dtype().itemsize
    if b"compressed" in encoding:
        size = max(size, int.from_bytes(body[4:8], "little"))
    at_most(size, FILE_BYTES, "bytes of points")
    cut = encoding.strip() == b"binary" and size > path.stat().st_size - len(start) + len(body)
    if cut or (points := PointCloud.from_path(path).pc_data.reshape(-1)).size != promised.points:
        raise ValueError(f"it does not hold the {promised.points:,} points that it promises")
    columns = {}
    for name in points.dtype.names or ():
        if name in ("rgb", "rgba") and points[name].itemsize == 4:  # bytes packed into one number
            blue, green, red, _ = points[name].copy().view(np.uint8).reshape(-1, 4).T
            columns |= {"red": red, "green": green, "blue": blue}
        elif name[0].isalpha():  # the others are padding
            columns[name.lower()] = points[name]
    return from_columns(columns)


def read_npy(path: Path) -> Shape:
    points = np.lib.format.open_memmap(path, "r")  # which checks its length, and unpickles nothing
    if points.dtype.names:
        return from_columns({name.lower(): points[name].ravel() for name in points.dtype.names})
    if points.ndim != 2 or not 2 <= points.shape[1] <= 64 or points.dtype.kind not in "fiu":
        raise ValueError(
            f"it must hold one cloud as numbers, [points, 2 to 64], not {list(points.shape)}"
        )
    at_most(len(points), MAX_POINTS, "points")
    return from_array(np.asarray(points))


def number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-") or math.nan)


def is_number(cell: str) -> bool:
    try:
        number(cell)
    except ValueError:
        return False
    return True


def is_point(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return sum(map(is_number, filled)) >= max(2, len(filled) / 2)


def best_delimiter(text: str) -> str:
    """The one that makes the most rows into points, and then the most cells into numbers."""

    def merit(delimiter: str) -> tuple[int, float]:
        rows = [cells for _, cells in head(text[:3000], delimiter) if is_point(cells)]
        cells = [cell for row in rows for cell in row]
        return len(rows), sum(map(is_number, cells)) / max(1, len(cells))

    return max(DELIMITERS + " ", key=merit)


def read_columns(path: Path) -> Shape:
    """Titles and comments may stand above the points, and a header or their count just above."""
    text = read_text(path)
    delimiter = best_delimiter(text)
    rows = [row for row in head(text, delimiter) if row[1][0][:1] != "#" or "x" in names_of(row[1])]
    start = next((n for n, (_, cells) in enumerate(rows) if is_point(cells)), None)
    if start is None:
        raise ValueError("no line of it holds two numbers or more")
    counting = [cell for cell in rows[start][1] if cell]
    if counting == [*map(str, range(len(counting)))] and "." in str(rows[start + 1 : start + 2]):
        start += 1  # pandas' header for unnamed columns
    first_line, first = rows[start]
    names = names_of(rows[start - 1][1]) if start else []
    headed = len(names) == len(first) and {"x", "y"} <= set(names)
    numeric = [
        place
        for place, cell in enumerate(first)
        if (headed and names[place] in AXES)
        or (is_number(cell) and (len(names) != len(first) or names[place] or not any(names)))
    ]
    values = array("d")
    for line, cells in split_rows(text, delimiter):
        if line < first_line or not any(cells) or cells[0].startswith(("#", "//")):
            continue
        try:
            if len(cells) != len(first):
                raise ValueError(f"{len(cells)} cells, where line {first_line} has {len(first)}")
            values.extend([number(cells[place]) for place in numeric])
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    table = np.frombuffer(values).reshape(-1, len(numeric))
    count = [cell for cell in rows[0][1] if cell]
    if start and len(count) == 1 and count[0].isdecimal() and int(count[0]) > len(table):
        raise ValueError(f"it is cut short of {int(count[0]):,} points")
    filled = ~np.isnan(table).all(0)
    if not headed:
        return from_array(table[:, filled | (np.arange(len(numeric)) < 3)])
    columns = {names[place]: table[:, n] for n, place in enumerate(numeric)}
    kept = {
        name: column for name, column in columns.items() if name in AXES or any(column == column)
    }
    return from_columns({"z": np.zeros(len(table))} | kept)


def names_of(cells: list[str]) -> list[str]:
    """A header's names, without a comment sign or a unit: "//X" and "x (mm)" are x."""
    names = [key(cell).lstrip("#/ ").partition("(")[0].partition("[")[0].strip() for cell in cells]
    return names[1:] if cells[0] in ("#", "//") else names
