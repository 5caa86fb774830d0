"""PLY, as text or binary. The body must hold just what the header declares."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gdlbench.domains.sets.readers.shape import (
    Shape,
    by_corners,
    from_columns,
    from_faces,
    spelt_as,
)
from gdlbench.text import decode

C_TYPES = ("char", "uchar", "short", "ushort", "int", "uint", "float", "double")
TYPES = dict(zip(C_TYPES, ("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), strict=True))
BYTE_ORDERS: dict[str, Any] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
HEADER = re.compile(
    rb"(?s)(?:\xef\xbb\xbf)?ply(\r\n|\r|\n).*?[\r\n]\s*end_header[ \t]*(?:\1|\r?\n)"
)


@dataclass
class Element:
    count: int
    #: Each property's type or, for a list, the types of its length and of its items.
    properties: dict[str, list[np.dtype]] = field(default_factory=dict)


def parse_header(header: str) -> tuple[str, dict[str, Element]]:
    """The format, and the elements by name."""
    form, elements = "", dict[str, Element]()
    for line in re.split(r"[\r\n]+", header.lower())[1:]:
        match line.split():
            case ["format", name, *_] if name in BYTE_ORDERS:
                form = name
            case ["element", name, count] if name not in elements and count.isdecimal():
                element = elements[name] = Element(int(count))
            case ["property", *words, name] if elements and name not in element.properties:
                kinds = [np.dtype(TYPES.get(word, word)) for word in words if word != "list"]
                element.properties[name] = kinds
            case ["format" | "element" | "property", *_]:
                raise ValueError(f"its header has a faulty or repeated line, '{line[:60]}'")
    if not form:
        raise ValueError("its header names no format")
    return form, elements


def stored_as(element: Element, form: str) -> Element:
    """Text is parsed to doubles, and then read as if it were binary."""

    def stored(kind: np.dtype) -> np.dtype:
        return np.dtype(float) if form == "ascii" else kind.newbyteorder(BYTE_ORDERS[form])

    properties = {name: [*map(stored, kinds)] for name, kinds in element.properties.items()}
    return Element(element.count, properties)


def read_row(data: bytes, start: int, element: Element) -> tuple[dict[str, np.ndarray], int]:
    """Each property's values in the row at `start`, and where the next row begins."""
    row = {}
    for name, (*length, kind) in element.properties.items():
        count = 1
        if length:
            count = max(0, int(np.frombuffer(data, length[0], 1, start)[0]))
            start += length[0].itemsize
        row[name] = np.frombuffer(data, kind, count, start)
        start += row[name].nbytes
    return row, start


def read_element(data: bytes, start: int, element: Element) -> tuple[dict[str, Any], int]:
    """Each property as [rows, values], or as a list where the rows differ in length."""
    first, _ = read_row(data, start, element)
    layout: list[Any] = []
    for name, (*length, kind) in element.properties.items():
        layout += [*((f"{name} length", size) for size in length), (name, kind, first[name].shape)]
    lengths = [name for name, *_ in layout if name.endswith(" length")]
    if not lengths or start + element.count * np.dtype(layout).itemsize <= len(data):
        table = np.frombuffer(data, layout, element.count, start)
        if all((table[name] == table[name][0]).all() for name in lengths):
            return {name: table[name] for name in first}, start + table.nbytes
    if element.count > len(data) - start:
        raise ValueError
    rows = []
    for _ in range(element.count):
        row, start = read_row(data, start, element)
        rows.append(row)
    return {name: [row[name] for row in rows] for name in first}, start


def strip_triangles(strip: np.ndarray) -> np.ndarray:
    """Each three corners in a row are a triangle, and −1 starts a new strip."""
    triangles = np.column_stack([strip[:-2], strip[1:-1], strip[2:]])
    return triangles[(triangles != -1).all(1)]


def corners_of(element: dict[str, Any]) -> Any:
    for name in element:
        if name.startswith("vertex_ind"):
            return element[name]
    raise ValueError("its faces have no vertex_indices")


def read_ply(path: Path) -> Shape:
    data = path.read_bytes()
    if not (header := HEADER.match(data)):
        raise ValueError("it does not have a whole PLY header")
    (form, elements), start = parse_header(decode(header[0])), header.end()
    if form == "ascii":
        data, start = np.array(data[start:].split(), float).tobytes(), 0
    found = {}
    for name, element in elements.items():
        try:
            if element.count and element.properties:
                found[name], start = read_element(data, start, stored_as(element, form))
        except (ValueError, OverflowError):
            raise ValueError(f"it is cut short of {element.count:,} rows of {name}") from None
    if data[start:] not in (b"", b"\n", b"\r\n"):
        raise ValueError("it holds more rows or columns than its header declares")
    columns = {}
    for name, rows in found.get("vertex", {}).items():
        *length, kind = elements["vertex"].properties[name]
        if not length:  # bytes keep their type, which says how colours are scaled
            column = np.asarray(rows)[:, 0]
            exact = kind == np.uint8 and np.isin(column, np.arange(256)).all()
            columns[name] = column.astype(kind) if exact else column
    cloud = from_columns(columns)
    faces = [*map(strip_triangles, corners_of(found["tristrips"]))] if "tristrips" in found else []
    if "face" in found:
        listed = corners_of(found["face"])
        faces += by_corners(listed) if isinstance(listed, list) else [listed]
    shape = replace(from_faces(cloud.points[:, :3], faces), columns=columns) if faces else cloud
    lines = (line.split() for line in decode(header[0]).splitlines())
    return spelt_as(shape, (words[-1] for words in lines if words[:1] == ["property"]))
