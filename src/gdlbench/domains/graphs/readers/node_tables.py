"""One graph as two tables: a row for each node, and a row for each edge."""

import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, dropwhile
from pathlib import Path

import numpy as np

from gdlbench.data.reader import reading
from gdlbench.data.sources import tables
from gdlbench.domains.graphs.readers.graph import Attributes, Graph
from gdlbench.errors import InputError
from gdlbench.numerals import is_number, parse_numbers
from gdlbench.tasks.labels import MISSING_NUMBER
from gdlbench.text import key

#: The names of a column of ids, the surest first. The last are what pandas calls its row numbers.
ID = re.compile(r"((?:node|vertex)?[ _]?id)|(node|vertex)|(name|index|unnamed: 0|)")
#: What a header calls an edge's two ends. Without such names, they are the first two columns.
ENDS = [
    (first + ending, second + ending)
    for first, second in (("source", "target"), ("from", "to"), ("src", "dst"), ("node1", "node2"))
    for ending in ("", "_id", " id", "id", "_node")
]


def plain(cell: str) -> str:
    """An id as it was before a table of floats made 7 into 7.0."""
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell


def usual_id(cells: Mapping[str, Sequence[str]]) -> str | None:
    """None if a column such as user_id may be meant, as row numbers often fit the edges too."""
    ranks = {name: found.lastindex or 0 for name in cells if (found := ID.fullmatch(key(name)))}
    best = min(ranks, key=ranks.__getitem__, default=None)
    others = (own for name, own in cells.items() if key(name).endswith("id"))
    if best is None or (ranks[best] == ID.groups and any(len({*c}) == len(c) for c in others)):
        return None
    return best


def read_tables(nodes: Path, edges: Path, id_column: str | None, names: Iterable[str]) -> Graph:
    """`names` are further columns that the table of nodes has."""
    with reading(nodes):
        table = tables.read_table(nodes, filter(None, [id_column, *names]))
        lines, cells = columns_of(table)
    column = tables.find_column("data.id", id_column, cells) if id_column else usual_id(cells)
    if column is None:
        raise InputError(
            f"Name the column of {nodes} that the edges refer to with data.id.\n"
            f"Choices: {', '.join(cells)[:300]}"
        )
    ids, numbers = cells.pop(column), dict[str, int]()
    for number, cell in enumerate(ids):
        if not cell or (first := numbers.setdefault(plain(cell), number)) != number:
            fault = f"'{cell[:60]}' repeats that of line {lines[first]}" if cell else "is empty"
            raise InputError(f"{nodes}, line {lines[number]}: the {column} {fault}.")
    with reading(edges):
        ends, unused = read_edges(edges, numbers, f"the column {column} of {nodes} (see data.id)")
    return Graph(
        len(ids), ends, unused=unused, ids=ids, cells=cells, decimal_comma=table.decimal_comma
    )


def columns_of(table: tables.Table) -> tuple[list[int], dict[str, list[str]]]:
    """The line of each row, and each column's cells."""
    (_, header), *rows = table.rows
    rows, columns = tables.columns_below(header, [row for row in rows if any(row[1])])
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise ValueError(f"line {line} has {len(cells)} cells, and the header {len(header)}")
    return [line for line, _ in rows], columns


def read_edges(
    path: Path, numbers: Mapping[str, int], home: str
) -> tuple[np.ndarray, tuple[str, ...]]:
    """[2, edges], and the further columns. The rows stream by, as there may be many millions."""
    table = tables.read_table(path, chain(*ENDS))

    def is_remark(row: tables.Row) -> bool:
        line, cells = row
        remark = line < table.start or tables.COMMENT.match(cells[0])
        return bool(remark) and plain(cells[0]) not in numbers

    filled = (row for row in tables.split_rows(table.text, table.delimiter) if any(row[1]))
    first = next(rows := dropwhile(is_remark, filled), (0, [""]))
    header: Sequence[str] = first[1]
    keys = [*map(key, header)]
    places = next(([*map(keys.index, pair)] for pair in ENDS if {*pair} <= {*keys}), [0, 1])
    is_unnamed = keys[:3] == ["", "0", "1"]  # as pandas writes an array
    if not is_unnamed and any(plain(cell) in numbers or is_number(cell) for cell in header):
        header, rows = [], dropwhile(is_remark, chain([first], rows))
    elif not header[0] and places == [0, 1] and len(header) > 2:  # pandas has numbered the rows
        places = [1, 2]
    ends = array("q")
    for line, cells in rows:
        for place in places if cells != header else ():
            cell = cells[place] if place < len(cells) else ""
            if (number := numbers.get(plain(cell))) is None:
                raise InputError(f"{path}, line {line}: the node '{cell[:60]}' is not in {home}.")
            ends.append(number)
    if not ends:
        raise ValueError("it lists no edges")
    names = header or [f"column {n}" for n in range(1, len(first[1]) + 1)]
    unused = (f"{name} (of edges)" for n, name in enumerate(names) if name and n not in places)
    return np.frombuffer(ends, np.int64).reshape(-1, 2).T, tuple(unused)


def typed(graph: Graph, kinds: Mapping[str, object]) -> Attributes:
    """These columns as attributes: labels where `kinds` has a list, else numbers if they can be."""
    found = {name: graph.nodes[name] for name in kinds if name in graph.nodes}
    for name in [name for name in kinds if name in graph.cells]:
        cells, numbers = graph.cells[name], []
        filled = [key(cell) not in MISSING_NUMBER for cell in cells]
        if kinds[name] is None:
            try:
                numbers = parse_numbers(cells, graph.decimal_comma)
            except ValueError as error:
                raise InputError(f"In the column {name}, {error}.") from None
        values = np.array(numbers, float)
        if np.isfinite(values).sum() <= sum(filled) / 2:
            if len(set(cells)) < len(cells):  # else they are names
                found[name] = np.array(cells)
        elif len(strays := np.flatnonzero(np.isnan(values) & filled)):
            node = graph.ids[strays[0]] if graph.ids else strays[0]
            raise InputError(f"Node {node}: its {name}, '{cells[strays[0]][:40]}', is no number.")
        else:
            found[name] = np.nan_to_num(values, nan=np.nanmedian(values))
    return found
