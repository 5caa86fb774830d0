"""From one graph to a dataset of its nodes."""

from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from gdlbench.data.dataset import NO_TARGET, SUBSETS, Dataset, numbered
from gdlbench.data.reader import Entry, Inputs, reading
from gdlbench.data.sources.columns import Annotations, Columns
from gdlbench.data.sources.features import column_cells
from gdlbench.data.sources.tables import find_column
from gdlbench.data.targets import gives_away, left_out
from gdlbench.domains.graphs.nodes import Nodes
from gdlbench.domains.graphs.readers.graph import MAX_VALUES, Graph, is_measured
from gdlbench.domains.graphs.readers.networks import labels_of
from gdlbench.domains.graphs.readers.node_tables import ID, typed
from gdlbench.domains.graphs.readers.reader import GraphReader
from gdlbench.errors import InputError
from gdlbench.formatting import counted
from gdlbench.tasks.labels import joint_task, minus_one_is_blank, minus_one_warning
from gdlbench.text import key


def read_nodes(reader: GraphReader, path: Path, columns: Columns) -> Dataset:
    """Sample n is node n. All the nodes' features and edges are inputs, but no node's target."""
    with reading(path):
        graph = reader.read_network(path, columns.spoken_for)
    inputs = node_inputs(graph, columns.task)
    about = Annotations(inputs, columns.model_copy(update={"features": []}), inside=True)
    unlabelled = blank_minus_one(inputs, columns, about.known)
    about.targets = columns.targets(inputs, about.known)
    everything, known = range(graph.size), np.flatnonzero(about.known).tolist()
    for number in everything:
        try:
            about.check(number)
        except ValueError as error:
            if str(error) != NO_TARGET:
                raise InputError(f"{path}, {inputs.entries[number].name}: {error}.") from None
    task, targets = joint_task(about.targets, everything, known)
    chosen, warnings = feature_names(graph, columns, about)
    reader = reader.fitted([replace(graph, nodes=typed(graph, dict.fromkeys(chosen)))])
    if dropped := [name for name in chosen if name not in reader.nodes]:
        warnings["no feature"] = (
            f"{', '.join(dropped)}: a column is left out if it is blank, or if its words never "
            f"repeat or are of over {MAX_VALUES} kinds, as names are"
        )
    inside = [name for name in graph.header if name not in reader.nodes]
    reader = reader.model_copy(update={"inside": inside})
    findings = reader.findings([graph])
    signal = Nodes.of(reader.pack([reader.conform(graph)]))
    folds = graph.folds
    if columns.split and about.subsets:
        folds = np.array([[*map(SUBSETS.index, about.subsets)]], np.int8)
    notes = {"edges": f"{signal.edges.shape[1] // 2:,}"} | findings.notes
    if (blank := targets.isnan().all(1)).any():
        notes["without a target"] = f"{int(blank.sum()):,} nodes, which gdlbench predict labels"
    if strays := (blank & (signal.degrees == 0)).nonzero()[:, 0].tolist():  # a row of totals?
        last = inputs.entries[strays[-1]].name
        warnings["no edge and no target"] = f"{len(strays):,} of the nodes, such as {last}"
    return Dataset.of(
        signal,
        replace(task, place="point"),
        targets,
        folds=None if folds is None else torch.from_numpy(folds),
        names=[entry.name for entry in inputs.entries] if graph.ids else None,
        ids={reader.id or "node": [*graph.ids]} if graph.ids else {},
        measured=findings.measured,
        split_keys={"group": numbered(about.groups)} if columns.group else {},
        preparation={
            "reader": reader.model_dump(),
            "column": None,
            "features": [],
            "feature_scales": [],
        },
        notes=notes,
        warnings=findings.warnings | unlabelled | warnings,
    )


def node_inputs(graph: Graph, task: str) -> Inputs:
    """The nodes as the rows of a table, so that targets, splits and groups are read as usual."""
    table = {name: graph.column(name) for name in graph.header}
    given = None if graph.labels is None else labels_of(graph.labels, task)
    labels = [None] * graph.size if given is None else given.astype(str).tolist()
    tested = np.zeros(graph.size) if graph.folds is None else (graph.folds == 2).all(0)
    entry = partial(Entry, load=lambda: None)
    entries = [
        entry(
            f"node {name}",
            cells={column: cells[number] for column, cells in table.items()},
            label=labels[number] or None,
            subset="test" if tested[number] else None,
        )
        for number, name in enumerate(graph.ids or range(graph.size))
    ]
    classes = given is not None and not is_measured(given)
    return Inputs(entries, classes=classes, decimal_comma=graph.decimal_comma)


def blank_minus_one(inputs: Inputs, columns: Columns, known: list[bool]) -> dict[str, str]:
    """Blank the cells where −1 marks a node without a label, and give the warnings."""
    warnings: dict[str, str] = {}
    for name in [] if columns.task == "regression" else columns.target_names(inputs):
        cells = [cell.removesuffix(".0") for cell in column_cells(inputs, "data.target", name)]
        if "-1" in cells and minus_one_is_blank(compress(cells, known)):
            column = find_column("data.target", name, inputs.header)
            for entry, cell in zip(inputs.entries, cells, strict=True):
                if cell == "-1":
                    entry.cells[column] = ""
            warnings |= minus_one_warning(name, counted(cells.count("-1"), "node"))
    return warnings


def feature_names(
    graph: Graph, columns: Columns, about: Annotations
) -> tuple[list[str], dict[str, str]]:
    """`data.features`, or else each column that is no target, split, group or id; and warnings."""
    taken = {key(name) for name in (*about.targets, columns.split, columns.group) if name}
    if columns.features:
        names = [find_column("data.features", name, graph.header) for name in columns.features]
        if leaked := [name for name in names if key(name) in taken]:
            raise InputError(f"data.features must not hold {leaked[0]}, which has another role.")
        return names, {}
    free = [n for n in graph.header if key(n) not in taken and not ID.fullmatch(key(n))]
    targets = [["" if v is None else str(v) for v in own.values] for own in about.targets.values()]
    twins = [
        name
        for name in free
        for target in targets
        if gives_away([[np.array(own)[about.known] for own in (graph.column(name), target)]])
    ]
    advice = ". To use it even so, list it in data.features"
    return [name for name in free if name not in twins], left_out(twins, advice)
