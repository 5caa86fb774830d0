"""Graphs from TU folders, GraphML, SMILES and SDF."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from gdlbench.data.limits import check_size
from gdlbench.data.reader import Entry, Findings, Inputs, Level, Reader
from gdlbench.data.scales import is_sparse, measured_columns
from gdlbench.data.sources.folders import visible_files
from gdlbench.data.targets import Target, gives_away, left_out
from gdlbench.domains.graphs.readers import molecules
from gdlbench.domains.graphs.readers.graph import (
    Graph,
    Scales,
    Vocabulary,
    channels,
    joined_edges,
    measured_channels,
    scales,
    vocabulary,
    width_of,
)
from gdlbench.domains.graphs.readers.graphml import read_graphml
from gdlbench.domains.graphs.readers.networks import find_planetoid, read_npz, read_planetoid
from gdlbench.domains.graphs.readers.node_tables import read_tables, typed
from gdlbench.domains.graphs.readers.tu import find_tu, read_tu
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.errors import InputError
from gdlbench.formatting import spread_of
from gdlbench.tasks.labels import MISSING_NUMBER
from gdlbench.tasks.task import Task
from gdlbench.text import key, with_prefixes

#: A graph's node channels, edges and edge channels.
Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]
TU_LABEL = "node label 1"


def has_nodes(path: Path) -> bool:
    """Whether it is a folder of GraphML files, in which a target's name can only be a node's."""
    return path.is_dir() and any(f.suffix.lower() == ".graphml" for f in visible_files(path))


def degree_features(degrees: Tensor) -> Tensor:
    """For graphs without features: a constant, and log(1 + degree)."""
    return torch.stack([torch.ones(len(degrees)), degrees.log1p()], dim=1)


class GraphReader(Reader):
    suffixes: ClassVar[tuple[str, ...]] = (".graphml", ".mol", ".sdf")
    notation: ClassVar[str | None] = "smiles"

    #: Whether to read a TU dataset's continuous attributes.
    attributes: bool = True
    nodes: Vocabulary = Field(default_factory=dict)
    links: Vocabulary = Field(default_factory=dict)
    node_scales: Scales = Field(default_factory=dict)
    link_scales: Scales = Field(default_factory=dict)
    #: Whether most molecules have no ring. As one scaffold, they would leave no split.
    acyclic: bool = False
    #: False for `predict`, which needs no scaffolds.
    splits: bool = True
    #: Whether a file is one graph whose nodes are the samples, and the width of its features.
    one_graph: bool = False
    width: int = 0
    #: For a table of nodes: the table of edges, the column that it refers to, and the name that
    #: the table of nodes had in training, from whose folder `edges` is then found.
    edges: str | None = None
    id: str | None = None
    table: str | None = None

    def seeking(self, names: list[str], level: Level, path: Path, table: bool) -> Self:
        if level == "sample" or (level == "auto" and (table or not names or not has_nodes(path))):
            return self
        if not names and not (path.is_dir() and find_tu(path)) and path.suffix.lower() != ".zip":
            raise InputError("Name the attribute of the nodes to predict with data.target.")
        return self.model_copy(update={"inside": names or [TU_LABEL]})

    def for_prediction(self, task: Task) -> Self:
        return self.model_copy(update={"splits": False})

    def targets(self, sample: Graph) -> dict[str, Target]:
        if not any(name in sample.header for name in self.inside):
            has = ", ".join(sample.header)[:200] or "none"
            raise ValueError(f"its nodes lack the attribute '{self.inside[0]}'. They have {has}")
        found = {}
        for name in self.inside:
            cells = sample.column(name) if name in sample.header else [""] * sample.size
            classes, codes = np.unique(cells, return_inverse=True)
            is_class = name.startswith("node label ")  # as the TU format has them
            own = Target(codes, classes=classes.tolist()) if is_class else Target(np.array(cells))
            found[name] = own
        return found

    def locate(self, sample: Graph) -> dict[str, Sequence[Any]]:
        return {self.id or "node": sample.ids} if sample.ids else {}

    def tabulate(self, sample: Graph, task: Task, predictions: Tensor) -> dict[str, Sequence[Any]]:
        """A node keeps the row of its table, between its id and its answers."""
        ours = super().tabulate(sample, task, predictions)
        taken = {*ours, *task.intervals(predictions[:0], task.radii), "error"}
        theirs = dict(zip(with_prefixes(sample.cells, taken), sample.cells.values(), strict=True))
        return self.locate(sample) | theirs | ours

    def is_network(self, path: Path) -> bool:
        """Whether `path` can only be one graph, with a target for each node."""
        if path.is_dir():
            return bool(find_planetoid(path))
        return bool(self.edges) or path.suffix.lower() in (".npz", ".graphml")

    def read_network(self, path: Path, names: Sequence[str] = ()) -> Graph:
        if path.is_dir():
            return read_planetoid(str(find_planetoid(path)))
        check_size(path)
        if path.suffix.lower() == ".npz":
            return read_npz(path)
        if path.suffix.lower() == ".graphml" or not self.edges:
            return read_graphml(path, strict=True)
        return read_tables(path, self.edges_of(path), self.id, [*names, *self.nodes])

    def edges_of(self, nodes: Path) -> Path:
        if self.table not in (None, nodes.name):
            raise InputError(f"Give the table of edges that belongs to {nodes} with --edges.")
        return Path(nodes.parent if self.table else "", self.edges or "")

    def read(self, path: Path) -> Graph:
        return read_graphml(path) if path.suffix.lower() == ".graphml" else molecules.read_mol(path)

    def parse(self, text: str) -> Graph:
        return molecules.from_smiles(text, self.splits)

    def collection(self, path: Path) -> Inputs | None:
        if self.one_graph and self.is_network(path):
            files = [self.edges_of(path)] if self.edges else []
            return Inputs([Entry("", partial(self.read_network, path))], files=files)
        if path.is_dir():
            return read_tu(prefix, self.attributes) if (prefix := find_tu(path)) else None
        return molecules.read_sdf(path) if path.suffix.lower() == ".sdf" else None

    def fitted(self, samples: Sequence[Graph]) -> Self:
        of_nodes = [graph.nodes for graph in samples if graph.size]
        of_links = [graph.links for graph in samples if graph.edges.size]
        nodes, links = vocabulary(of_nodes), vocabulary(of_links)
        twins = [
            name
            for name in nodes
            for target in ([] if self.one_graph or name in self.inside else self.inside)
            if gives_away(
                (graph.column(name), graph.column(target))
                for graph in samples
                if {name, target} <= {*graph.header}
            )
        ]
        nodes = {name: own for name, own in nodes.items() if name not in (*self.inside, *twins)}
        width = 0 if (matrix := samples[0].features) is None else matrix.shape[1]
        # A label that is always blank gets no channel, but for the two that all molecules have.
        nodes = {name: labels for name, labels in nodes.items() if labels != [""] or name == "R/S"}
        links = {name: labels for name, labels in links.items() if labels != [""] or name == "E/Z"}
        acyclic = sum(graph.scaffold == "" for graph in samples) > len(samples) / 2
        scaled = {"node_scales": scales(of_nodes, nodes), "link_scales": scales(of_links, links)}
        shared = {"nodes": nodes, "links": links, "acyclic": acyclic, "width": width}
        return self.model_copy(update=shared | scaled | {"twins": twins})

    def conform(self, sample: Graph) -> Arrays:
        links = channels(sample.links, self.links, self.link_scales, sample.edges.shape[1])
        own = typed(sample, self.nodes) if self.one_graph else sample.nodes
        nodes = channels(own, self.nodes, self.node_scales, sample.size)
        matrix = nodes[:, :0] if sample.features is None else sample.features
        if (width := matrix.shape[1]) != self.width:
            raise ValueError(f"its nodes have {width:,} features, and training had {self.width:,}")
        return np.hstack([matrix, nodes], dtype=np.float32), sample.edges, links

    def pack(self, conformed: Sequence[Arrays]) -> Graphs:
        nodes, edges, links = zip(*conformed, strict=True)
        # An empty graph is one node without features, as pooling needs a node to pool.
        counts = np.array([len(values) for values in nodes])
        sizes, blank = counts.clip(min=1), np.zeros((1, nodes[0].shape[1]), np.float32)
        nodes = tuple(values if len(values) else blank for values in nodes)
        arrays = np.vstack(nodes), joined_edges(edges, sizes), sizes, np.vstack(links)
        graphs = Graphs.pack(*map(torch.from_numpy, arrays))
        if self.nodes or self.width:
            return graphs
        real = torch.from_numpy(counts > 0)[graphs.owner, None]
        return graphs.with_values(real * degree_features(graphs.degrees))

    def findings(self, samples: Sequence[Graph]) -> Findings:
        fallback = "none in the files, so a constant and log(1 + degree)"
        notes = {
            "nodes in a graph": spread_of([graph.size for graph in samples]),
            "node features": ", ".join(self.nodes) or str(self.width or fallback),
            "edge features": ", ".join(self.links) or "none",
        }
        if self.links:
            notes["edge features"] += " (gine, gat, gps and mpnn see them; gin and gcn do not)"
        if bare := sum(not graph.edges.size for graph in samples):
            notes["without edges"] = f"{bare:,}"
        unused: Counter[str] = Counter()
        named = {*self.nodes, *self.inside, *self.twins}
        for graph in samples:
            unused.update(sorted(graph.unused))
            unused.update(f"{name} (of nodes)" for name in graph.cells if name not in named)
            for own, known in ((graph.nodes, named), (graph.links, {*self.links})):
                unused.update(n for n in own if n not in known and {*own[n].tolist()} - {""})
        warnings, graph = {}, samples[0]
        numeric = [n for n, labels in self.nodes.items() if labels is None and n in graph.cells]
        if gaps := [n for n in numeric if MISSING_NUMBER & {*map(key, graph.cells[n])}]:
            warnings["blanks"] = f"in {', '.join(gaps)}, each read as its column's median"
        warnings |= left_out(self.twins)
        if unused:
            listed = (f"{name} in {count:,} of the graphs" for name, count in unused.most_common())
            warnings["not used"] = "; ".join(listed if len(samples) > 1 else unused)
        if empty := sum(not graph.size for graph in samples):
            warnings["empty graphs"] = f"{empty:,}, each read as one node without features"
        of_edges = [channel - width_of(self.links) for channel in measured_channels(self.links)]
        measured = [*measured_channels(self.nodes), *of_edges]
        if (matrix := graph.features) is not None and not is_sparse(matrix):
            measured = measured_columns(matrix)
        if any(graph.scaffold is None for graph in samples):
            return Findings(measured, notes=notes, warnings=warnings)
        scaffolds: list[object] = [graph.scaffold for graph in samples]
        notes["scaffolds"] = f"{len(set(scaffolds)):,}"
        if self.acyclic:
            scaffolds = [scaffold or number for number, scaffold in enumerate(scaffolds)]
            notes["scaffolds"] += "; most molecules have no ring, and each of those stands alone"
        smiles = [graph.smiles for graph in samples]
        return Findings(measured, {"scaffold": scaffolds}, notes, warnings, ["forest"], smiles)
