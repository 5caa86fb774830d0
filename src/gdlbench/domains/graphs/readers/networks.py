"""The files in which benchmarks of node classification come: Planetoid's, and two NPZ layouts."""

import pickle
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from gdlbench.data.limits import at_most, member_sizes
from gdlbench.data.sources.folders import visible_files
from gdlbench.domains.graphs.readers.graph import MAX_FEATURES, MAX_NODES, Graph
from gdlbench.formatting import counted
from gdlbench.tasks.labels import minus_one_warning

#: Those of Platonov et al. 2023, and the CSR matrices of Shchur et al. 2018.
LAYOUTS = "node_features, node_labels and edges; or adj_indices, adj_indptr, adj_shape and labels"
MASKS = ("train_masks", "val_masks", "test_masks")
PLANETOID_VALIDATION = 500


def folds_of(masks: list[np.ndarray]) -> np.ndarray:
    """`Dataset.folds`, from a mask [splits, nodes] for each subset."""
    stacked = np.stack([np.atleast_2d(mask) for mask in masks]).astype(bool)
    if len(twice := np.argwhere(stacked.sum(0) > 1)):
        raise ValueError(f"in split {twice[0, 0]}, node {twice[0, 1]} is in two of the masks")
    return np.where(stacked.any(0), stacked.argmax(0), -1).astype(np.int8)


def are_indices(labels: np.ndarray) -> bool:
    """Whether they count classes from zero, with one number below it for no label. ±1 do not."""
    if labels.dtype.kind != "i" or np.isin(labels, (-1, 1)).all():
        return False
    return len(np.unique(labels[labels < 0])) <= 1


def labels_of(values: np.ndarray, task: str) -> np.ndarray:
    """Text for classes, and floats for numbers."""
    if values.dtype.kind == "f" or (task == "regression" and values.dtype.kind == "i"):
        return values.astype(float)
    texts = values.astype(str)
    return np.where(values < 0, "", texts) if are_indices(values) else texts


def label_warnings(values: np.ndarray, labels: np.ndarray) -> dict[str, str]:
    """Of each −1 among the `values` that `labels_of` has made a blank."""
    count = int(((values == -1) & (labels == "")).sum())
    return minus_one_warning("y", counted(count, "node")) if count else {}


def named(labels: np.ndarray, names: np.ndarray | None) -> np.ndarray:
    if names is None or not are_indices(labels):
        return labels
    fits = labels.max() < len(names) == len(set(names))
    return np.where(labels < 0, "", names[labels.clip(0)]) if fits else labels


def matrix(data: Any, indices: Any, starts: Any, shape: Any) -> Any:
    at_most(int(shape[0]), MAX_NODES, "nodes")
    sparse = scipy.sparse.csr_array((data, indices, starts), shape=tuple(shape))
    sparse.check_format()
    return sparse


def dense(sparse: Any) -> np.ndarray:
    at_most(sparse.shape[0] * sparse.shape[1], MAX_FEATURES, "features over all its nodes")
    return sparse.astype(np.float32).toarray()


def read_npz(path: Path) -> Graph:
    at_most(sum(member_sizes(path)), 8 * MAX_FEATURES, "bytes")
    with np.load(path) as file:
        if {"node_features", "edges"} <= file.keys():
            return plain_layout(file)
        if {"adj_indices", "adj_indptr", "adj_shape"} <= file.keys():
            return sparse_layout(file)
        raise ValueError(f"it has {', '.join(file)[:200]}, but a graph needs {LAYOUTS}")


def given_folds(file: Mapping[str, np.ndarray]) -> np.ndarray | None:
    """PyG's names for the masks, which lack the s, count too."""
    train, validation, test = (file.get(name, file.get(name[:-1])) for name in MASKS)
    if train is None and validation is None and test is None:
        return None
    if train is None or test is None:
        raise ValueError(f"a given split needs {MASKS[0]} and {MASKS[2]}")
    return folds_of([train, np.zeros_like(train) if validation is None else validation, test])


def plain_layout(file: Mapping[str, np.ndarray]) -> Graph:
    features, edges = file["node_features"], file["edges"]
    if edges.ndim != 2 or 2 not in edges.shape or edges.dtype.kind not in "iu":
        raise ValueError("its edges must be whole numbers of the shape [edges, 2]")
    return Graph(
        len(features),
        (edges.T if edges.shape[1] == 2 else edges).astype(np.int64),
        features=features.reshape(len(features), -1),
        labels=file["node_labels"].squeeze() if "node_labels" in file else None,
        folds=given_folds(file),
    )


def sparse_layout(file: Mapping[str, np.ndarray]) -> Graph:
    def stored(name: str) -> Any:
        return matrix(*(file[f"{name}_{part}"] for part in ("data", "indices", "indptr", "shape")))

    def names(key: str) -> np.ndarray | None:
        try:
            return file[key].astype(str)
        except (KeyError, ValueError):  # the published files pickle them
            return None

    adjacency, ids = stored("adj"), names("node_names")
    return Graph(
        adjacency.shape[0],
        np.stack(adjacency.nonzero()).astype(np.int64),
        features=dense(stored("attr")) if "attr_data" in file else file.get("attr_matrix"),
        labels=named(file["labels"], names("class_names")) if "labels" in file else None,
        folds=given_folds(file),
        ids=None if ids is None else ids.tolist(),
        unused=("the edges' weights",) if len(np.unique(adjacency.data)) > 1 else (),
    )


class PlanetoidUnpickler(pickle.Unpickler):
    """Builds arrays, lists and bare attributes, and so can run nothing that a file names."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "defaultdict": defaultdict,
            "list": list,
            "dtype": np.dtype,
            "ndarray": np.ndarray,
            "_reconstruct": np.empty(0).__reduce__()[0],
            "csr_matrix": type("Attributes", (), {}),
        }
        if name not in allowed:
            raise ValueError(f"a Planetoid file may not name {module}.{name}")
        return allowed[name]


def find_planetoid(folder: Path) -> str | None:
    """The start of the names of Planetoid's files, such as ind.cora."""
    found = [str(file) for file in visible_files(folder) if file.name.endswith(".test.index")]
    return found[0].removesuffix("test.index") if len(found) == 1 else None


def read_planetoid(prefix: str) -> Graph:
    """With the public split (Yang et al. 2016). A node that no file lists has no label."""

    def part(name: str) -> Any:
        with Path(prefix + name).open("rb") as file:
            loaded = PlanetoidUnpickler(file, encoding="latin1").load()
        if name.endswith("x"):
            return dense(matrix(loaded.data, loaded.indices, loaded.indptr, loaded._shape))
        return loaded

    neighbours, first, test = part("graph"), part("allx"), np.loadtxt(prefix + "test.index", int)
    count, trained = len(neighbours), len(part("y"))
    listed = np.concatenate([np.arange(len(first)), test])
    at_most(count * first.shape[1], MAX_FEATURES, "features over all its nodes")
    features, labels = np.zeros((count, first.shape[1]), np.float32), np.full(count, -1)
    features[listed] = np.vstack([first, part("tx")])
    labels[listed] = np.vstack([part("ally"), part("ty")]).argmax(1)
    fold = np.full(count, -1, np.int8)
    fold[: trained + PLANETOID_VALIDATION], fold[:trained], fold[test] = 1, 0, 2
    edges = np.array([(node, other) for node, others in neighbours.items() for other in others])
    return Graph(count, edges.T, features=features, labels=labels, folds=fold[None])
