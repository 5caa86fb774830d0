"""The datasets of graphs."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gdlbench.data.dataset import Dataset, Source
from gdlbench.data.download import Download, fetch, holding
from gdlbench.data.files import from_samples, open_files, read_path
from gdlbench.data.sources.columns import Columns
from gdlbench.data.sources.inputs import require_path
from gdlbench.domains.graphs.generated import MOTIFS, motif_graph
from gdlbench.domains.graphs.node_datasets import read_nodes
from gdlbench.domains.graphs.readers.graph import Graph
from gdlbench.domains.graphs.readers.reader import GraphReader
from gdlbench.errors import InputError
from gdlbench.tasks.classification import Classification


def files(edges: str | None = None, id: str | None = None, **options: Any) -> Source:
    """Many graphs; or one, whose nodes are the samples."""
    path = Path(options.get("path") or "no path")
    reader = GraphReader.of({"one_graph": True, "edges": edges, "id": id})
    if not path.exists() or not reader.is_network(path):
        if id and not edges:
            raise InputError(
                "data.id is for a table of nodes, whose edges go in data.edges. For any other "
                "table, leave it out: predict carries its columns, ids included, to the output."
            )
        if edges and path.is_dir():
            raise InputError(f"With data.edges, data.path must be the table of nodes, not {path}.")
        return open_files(GraphReader, **options)
    columns = Columns.taken_from(options)
    if edges:
        if path.is_dir() or path.suffix.lower() in (".npz", ".graphml"):
            raise InputError(f"{path} has its own edges, so leave out data.edges.")
        require_path(Path(edges))
        beside = os.path.relpath(edges, path.parent)
        reader = reader.model_copy(update={"edges": beside, "table": path.name})
    read = partial(read_nodes, reader, path, columns)
    return Source(read, [path, *([Path(edges)] if edges else [])], own=True)


def network(name: str, mirrors: list[str], md5: dict[str, str]) -> Source:
    """A published graph whose nodes have labels, by the checksum of each of its files."""
    path = fetch(
        name, [Download(file, mirrors, own) for file, own in md5.items()], offline="motifs"
    )
    return Source(partial(read_nodes, GraphReader(one_graph=True), path, Columns()), [path])


def tu(name: str | None, mirrors: list[str], attributes: bool, **columns: Any) -> Source:
    """A dataset of the TU collection (Morris et al. 2020), which publishes no checksums."""
    if not name:
        raise InputError("data.name must name a TU dataset, as in data=tu data.name=NCI1.")
    needed = rf"(.*/)?{re.escape(name)}_(A|graph_indicator)\.txt"
    archive = Download(f"{name}.zip", mirrors, check=holding(needed, 2))
    path = fetch(name, [archive], unpacked="*_A.txt", offline="motifs")
    reader, own = GraphReader.of({"attributes": attributes}), Columns.of(columns)
    reader = reader.seeking(own.listed_targets, own.level, path, table=False)
    return Source(partial(read_path, reader, path, own), [path])


def motifs(samples: int, level: str = "auto") -> Source:
    """A graph's class is its motif. A node's is that motif if it lies in it, and else "tree"."""

    def generate() -> Dataset:
        random = np.random.default_rng(0)
        classes = [list(MOTIFS)[number % len(MOTIFS)] for number in range(samples)]
        drawn = [motif_graph(name, random) for name in classes]
        graphs = [Graph(len(parts), ends.T) for parts, ends in drawn]
        dataset = from_samples(GraphReader(), graphs, classes)
        if level != "point":
            return dataset
        labels = np.concatenate([parts for parts, _ in drawn]).tolist()
        return dataset.with_task(*Classification.of(labels, labels, "point"))

    return Source(generate)
