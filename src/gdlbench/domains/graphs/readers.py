"""The TU format (Morris et al. 2020): a folder of NAME_A.txt, NAME_graph_indicator.txt, …"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gdlbench.data.dataset import Dataset
from gdlbench.data.folders import unpacked, visible_files
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.errors import InputError


def one_hot(labels: np.ndarray) -> Tensor:
    """One channel for each value of each column."""
    columns = [column[:, None] == np.unique(column) for column in labels.T]
    return torch.from_numpy(np.hstack([labels[:, :0] > 0, *columns])).float()


def degree_features(degrees: Tensor) -> Tensor:
    """For graphs without features: a constant, and log(1 + degree)."""
    return torch.stack([torch.ones(len(degrees)), degrees.log1p()], dim=1)


def read_tu(path: Path, attributes: bool) -> Dataset:
    with unpacked(path) as root:
        found = [file for file in visible_files(root) if file.name.endswith("_A.txt")]
        if len(found) != 1:
            raise InputError(f"{path} must hold one TU dataset (NAME_A.txt), not {len(found)}.")
        return parse(str(found[0]).removesuffix("A.txt"), attributes)


def parse(prefix: str, attributes: bool) -> Dataset:
    def table(part: str, kind: type, rows: int | None = None, optional: bool = False) -> np.ndarray:
        file = Path(f"{prefix}{part}.txt")
        if optional and not (file.exists() and (attributes or "attributes" not in part)):
            return np.zeros((rows or 0, 0), kind)
        try:
            array = np.loadtxt(file, kind, delimiter=",", ndmin=2, encoding="utf-8-sig")
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {file.name}: {error}") from None
        if rows not in (None, len(array)):
            raise InputError(f"{file.name} has {len(array)} lines, where {rows} are needed.")
        return array

    def features(item: str, rows: int) -> tuple[Tensor, int]:
        numbers = torch.from_numpy(table(f"{item}_attributes", np.float32, rows, optional=True))
        labels = one_hot(table(f"{item}_labels", int, rows, optional=True))
        return torch.cat([numbers, labels], dim=1), numbers.shape[1]

    owner = torch.from_numpy(table("graph_indicator", int)[:, 0])
    if (owner.diff() < 0).any():
        raise InputError(f"{Path(prefix).name}graph_indicator.txt must list the graphs in order.")
    sizes = owner.unique_consecutive(return_counts=True)[1]
    edges = torch.from_numpy(table("A", int)).reshape(-1, 2).T - 1
    if ((edges < 0) | (edges >= len(owner))).any() or (owner[edges[0]] != owner[edges[1]]).any():
        raise InputError(f"Each line of {Path(prefix).name}A.txt must join two nodes of one graph.")
    values, measured = features("node", len(owner))
    graphs = Graphs.pack(values, edges, sizes, features("edge", edges.shape[1])[0])
    if not values.shape[1]:
        graphs = graphs.with_values(degree_features(graphs.degrees))
    classes = [label.strip() for label in table("graph_labels", str, len(sizes))[:, 0].tolist()]
    return Dataset.of_classes(graphs, classes, measured=list(range(measured)))
