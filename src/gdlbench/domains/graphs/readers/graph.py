"""One graph as a file describes it, and its attributes as channels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gdlbench.data.limits import at_most
from gdlbench.data.scales import offset_and_unit
from gdlbench.data.targets import as_cells
from gdlbench.tasks.classification import label_order

MAX_NODES, MAX_EDGES, MAX_FEATURES = 3_000_000, 100_000_000, 1_000_000_000
#: An attribute with more values than this names the nodes; it does not describe them.
MAX_VALUES = 500

#: Each attribute's value at each node, or at each edge: floats are measurements, text is a label.
Attributes = dict[str, np.ndarray]
#: For each attribute, the labels that have a channel each; None for a measurement.
Vocabulary = dict[str, list[str] | None]
#: An offset and a unit for each measurement.
Scales = dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class Graph:
    size: int
    #: [2, edges], in either direction or both.
    edges: np.ndarray
    nodes: Attributes = field(default_factory=dict)
    links: Attributes = field(default_factory=dict)
    #: A molecule's rings and what joins them; empty if it has none.
    scaffold: str | None = None
    #: What the file says and these fields do not.
    unused: tuple[str, ...] = ()
    #: What the file calls each node.
    ids: Sequence[str] | None = None
    #: Further columns of the nodes, as they were written. They may have blanks.
    cells: Mapping[str, Sequence[str]] = field(default_factory=dict)
    decimal_comma: bool = False
    #: A benchmark's features [nodes, channels], a target for each node, and `Dataset.folds`.
    features: np.ndarray | None = None
    labels: np.ndarray | None = None
    folds: np.ndarray | None = None
    #: A molecule's canonical SMILES.
    smiles: str = ""

    def __post_init__(self) -> None:
        at_most(self.size, MAX_NODES, "nodes")
        at_most(self.edges.shape[1], MAX_EDGES, "edges")
        if self.edges.size and not 0 <= self.edges.min() <= self.edges.max() < self.size:
            stray = self.edges[(self.edges < 0) | (self.edges >= self.size)][0]
            raise ValueError(f"an edge names node {stray}, but the nodes are 0 to {self.size - 1}")
        parts = self.features, self.labels, self.ids, None if self.folds is None else self.folds.T
        if any(part is not None and len(part) != self.size for part in parts):
            raise ValueError(f"its features, labels and masks must each cover {self.size:,} nodes")
        if self.labels is not None and self.labels.ndim != 1:
            raise ValueError("it must have one label for each node")
        if self.features is not None and not np.isfinite(self.features).all():
            raise ValueError("its features are not all finite numbers")
        for name, values in (*self.nodes.items(), *self.links.items()):
            if is_measured(values) and not np.isfinite(values).all():
                raise ValueError(f"its {name} is not always a finite number")

    @property
    def header(self) -> list[str]:
        return [*self.nodes, *self.cells]

    def column(self, name: str) -> Sequence[str]:
        return self.cells[name] if name in self.cells else as_cells(self.nodes[name])


def joined_edges(edges: Sequence[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """[2, edges] of graphs of these `sizes`, whose nodes are numbered one graph after another."""
    firsts = sizes.cumsum() - sizes
    return np.hstack([ends + first for ends, first in zip(edges, firsts, strict=True)])


def is_measured(values: np.ndarray) -> bool:
    return values.dtype.kind == "f"


def vocabulary(graphs: Sequence[Attributes]) -> Vocabulary:
    """The attributes that most of the graphs have in one form. The other graphs are odd."""
    forms = defaultdict(list)
    for graph in graphs:
        for name, values in graph.items():
            forms[name, is_measured(values)].append(values)
    found: Vocabulary = {}
    for (name, measured), columns in forms.items():
        if len(columns) <= len(graphs) / 2:
            continue
        if measured:
            found[name] = None
        elif len(labels := np.unique(np.concatenate(columns)).tolist()) <= MAX_VALUES:
            found[name] = sorted(labels, key=label_order)
    return found


def scales(graphs: Sequence[Attributes], known: Vocabulary) -> Scales:
    found = {}
    for name in [name for name, labels in known.items() if labels is None]:
        values = np.concatenate([g[name] for g in graphs if name in g and is_measured(g[name])])
        found[name] = offset_and_unit(values.min(), values.max())
    return found


def channels(attributes: Attributes, known: Vocabulary, scaled: Scales, rows: int) -> np.ndarray:
    """[rows, channels]. A label that is not `known` switches no channel on."""
    if not rows:
        return np.zeros((0, width_of(known)), np.float32)
    columns = [np.zeros((rows, 0))]
    for name, labels in known.items():
        if name not in attributes or is_measured(attributes[name]) != (labels is None):
            form = "numbers" if labels is None else "labels"
            raise ValueError(
                f"it lacks the attribute '{name}', as {form}, which the training data has"
            )
        column = attributes[name][:, None]
        if name in scaled:
            offset, unit = scaled[name]
            column = (column - offset) / unit
        if labels is None and np.abs(column).max() > np.finfo(np.float32).max:
            raise ValueError(f"its {name} is far beyond that of the training data")
        columns.append(column if labels is None else column == np.array(labels))
    return np.hstack(columns, dtype=np.float32)


def width_of(known: Vocabulary) -> int:
    return sum(len(labels or [""]) for labels in known.values())


def measured_channels(known: Vocabulary) -> list[int]:
    kinds = [labels is None for labels in known.values() for _ in labels or [""]]
    return [channel for channel, measured in enumerate(kinds) if measured]
