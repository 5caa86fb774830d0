"""Datasets that are Python objects, the user's own or a library's, packed once into the cache."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gdlbench.blueprint import Signal
from gdlbench.blueprint.calling import is_graph
from gdlbench.data import cache
from gdlbench.data.dataset import SUBSETS, Dataset, Source
from gdlbench.data.locations import objects_folder
from gdlbench.data.scales import is_sparse, measured_columns
from gdlbench.data.sources.columns import Columns, given_split
from gdlbench.domains.graphs.nodes import Nodes
from gdlbench.domains.graphs.readers.networks import folds_of, label_warnings, labels_of
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.objects import COLOURS, ObjectReader, domain_of, floats, place_of
from gdlbench.domains.sets.signal import Clouds
from gdlbench.errors import InputError, unknown
from gdlbench.storage import replacing
from gdlbench.tasks.labels import array_task

SIGNALS: dict[str, type[Signal]] = {"sets": Clouds, "graphs": Graphs, "grids": Images}
MASKS = ("train_mask", "val_mask", "test_mask")


def items(data: Any) -> Iterator[tuple[Any, Any]]:
    """Each sample and its target, if it has one."""
    if is_graph(data) and not isinstance(data, torch.utils.data.Dataset):
        data = data.to_data_list() if "ptr" in data else [data]
    if isinstance(data, tuple) and len(data) == 2 and not is_graph(data[1]):
        if isinstance(data[1], torch.utils.data.Dataset) or is_graph(next(iter(data[1]), None)):
            raise InputError('For two subsets, give data={"train": …, "test": …}.')
        if len(data[0]) != len(data[1]):
            raise InputError(f"There are {len(data[0]):,} samples but {len(data[1]):,} targets.")
        data = zip(
            data[0], data[1] if torch.is_tensor(data[1]) else np.asarray(data[1]), strict=True
        )
    if isinstance(data, torch.utils.data.DataLoader | str | Path) or not (
        hasattr(data, "__getitem__") or hasattr(data, "__iter__")
    ):
        raise InputError(
            "Give a dataset, a list of samples, or a pair of samples and targets, not a "
            f"{type(data).__name__}. For a loader, that is its .dataset; for files, data=files."
        )
    indexed = isinstance(data, torch.utils.data.Dataset) and hasattr(data, "__len__")
    for item in map(data.__getitem__, range(len(data))) if indexed else data:
        pair = isinstance(item, tuple | list) and len(item) in (1, 2)
        sample, *targets = item if pair else (item, getattr(item, "y", None))
        yield sample, targets[0] if targets else None


def samples_in(source: Any, domain: str) -> list[Any]:
    """Those of a dataset or a batch. One sample, also with its label, stands for itself."""
    if isinstance(source, tuple) and len(source) == 2 and np.isscalar(source[1]):
        source = source[0]
    rank = getattr(source, "ndim", None)
    is_one = rank == 2 or (rank == 3 and domain == "grids" and min(source.shape[::2]) <= COLOURS)
    return [source] if is_one or hasattr(source, "getbands") else [s for s, _ in items(source)]


def packed(data: Any, domain: str | None, task: Any = "auto", log_target: Any = "auto") -> Dataset:
    """`data` is one dataset, or a mapping with one for each of `SUBSETS`."""
    given = data if isinstance(data, Mapping) else {"train": data}
    if strays := given.keys() - {*SUBSETS}:
        raise unknown("subset of data", strays.pop(), SUBSETS)
    rows = [(name, *item) for name, subset in given.items() for item in items(subset)]
    if len(rows) == 1 and is_graph(graph := rows[0][1]) and place_of("y", [graph]) == "point":
        return packed_nodes(graph, task, log_target)
    if len(rows) < 2 or any(target is None for *_, target in rows):
        raise InputError(
            "Training needs several samples, each with its target: a graph's y, or the second of "
            "a pair. A single graph needs a y for each node."
        )
    marks, samples, targets = zip(*rows, strict=True)
    subsets = given_split(marks, Columns())
    known = [subset != "test" for subset in subsets or marks]
    reader = ObjectReader.of({"domain": domain or domain_of(samples[0])})
    samples = each(reader.from_object, samples)
    reader = reader.fitted([s for s, is_known in zip(samples, known, strict=True) if is_known])
    signal = reader.pack(each(reader.conform, samples))
    on_nodes = reader.domain == "graphs" and len(signal.values) > len(signal)
    on_nodes = on_nodes and place_of("y", samples) == "point"
    if on_nodes and {"train_mask", "test_mask"} & {*samples[0].keys()}:
        raise InputError("Splits keep each graph whole, so masks of nodes cannot be honoured.")
    counts = signal.point_counts().tolist() if on_nodes else [1] * len(samples)
    arrays = [np.asarray(y.detach().cpu() if torch.is_tensor(y) else y) for y in targets]
    arrays = [array.reshape(count, -1) for array, count in zip(arrays, counts, strict=True)]
    if len({array.shape[1] for array in arrays}) > 1:
        raise InputError("The samples' targets must all have one shape.")
    labels = y = np.vstack(arrays)
    warnings = reader.findings(samples).warnings
    if on_nodes:
        labels = labels_of(y, task)
        warnings = warnings | label_warnings(y, labels)
    found, values = array_task(labels, np.repeat(known, counts), task, log_target)
    return Dataset.of(
        signal,
        replace(found, place="point") if on_nodes else found,
        values,
        subsets=subsets,
        measured=measured(signal, torch.tensor(known)),
        preparation=reader.preparation,
        warnings=warnings | frozen_transform(given.get("train")),
    )


def packed_nodes(graph: Any, task: Any, log_target: Any) -> Dataset:
    """One graph whose nodes are the samples, split by its masks if it has any."""
    masks = [graph.get(name) for name in MASKS]
    inputs, y = copy.copy(graph), graph.y.detach().cpu().numpy()
    for name in MASKS:
        del inputs[name]
    folds, known = None, np.ones(len(y), bool)
    try:
        if any(mask is not None and len(mask) != len(y) for mask in masks):
            raise ValueError(f"each mask must say true or false for all {len(y):,} nodes")
        if masks[0] is not None:
            given = (torch.zeros_like(masks[0]) if mask is None else mask for mask in masks)
            folds = folds_of(
                [mask.cpu().numpy().T for mask in torch.broadcast_tensors(*map(floats, given))]
            )
            if masks[2] is None:  # then all the other nodes are tested
                folds[folds < 0] = 2
            known = (folds != 2).any(0)
        elif any(mask is not None for mask in masks):
            raise ValueError("a given split needs a train_mask")
        reader = ObjectReader.of({"domain": "graphs"})
        reader = reader.fitted([reader.from_object(inputs)])
        signal = reader.pack([reader.conform(inputs)])
    except ValueError as error:
        raise InputError(f"Cannot use the graph: {error}.") from None
    labels = labels_of(y, task)
    found, values = array_task(labels.reshape(len(y), -1), known, task, log_target)
    return Dataset.of(
        Nodes.of(signal),  # type: ignore[arg-type]
        replace(found, place="point"),
        values,
        folds=None if folds is None else torch.from_numpy(folds),
        measured=[] if is_sparse(signal.values.numpy()) else measured(signal, torch.tensor([True])),
        preparation=reader.preparation,
        warnings=reader.findings([inputs]).warnings | label_warnings(y, labels),
    )


def each(step: Callable[[Any], Any], samples: Sequence[Any]) -> Any:
    done: list[Any] = []
    try:
        done.extend(map(step, samples))
    except ValueError as error:
        raise InputError(f"Cannot use sample {len(done)}: {error}.") from None
    return done


def measured(signal: Signal, known: Tensor) -> list[int]:
    """The channels that are neither coordinates nor one-hot."""
    sample: Any = signal.take(known.nonzero()[:: 1 + len(known) // 1000, 0])
    parts = {0: sample.values.flatten(0, -2)}
    if edge_width := sample.space.edge_width:
        parts[-edge_width] = sample.edge_values
    return [
        first + channel
        for first, rows in parts.items()
        for channel in measured_columns(rows.numpy())
        if first or channel >= sample.type.spatial_width
    ]


def frozen_transform(data: Any) -> dict[str, str]:
    """A warning, if the dataset draws a sample anew each time."""
    if not isinstance(data, torch.utils.data.Dataset) or not hasattr(data, "__len__"):
        return {}
    draws = [next(items(data))[0] for _ in range(8)]
    arrays = [np.asarray(draw.get("pos", draw.x) if is_graph(draw) else draw) for draw in draws]
    if all(np.array_equal(array, arrays[0]) for array in arrays):
        return {}
    return {"random transform": "drawn once for each sample. To draw at each use: data.augment"}


def store(data: Any, domain: str | None, **how: Any) -> tuple[str, Dataset]:
    """The key under which `data=memory` finds this dataset, and the dataset."""
    contents = (dataset := packed(data, domain, **how)).contents()
    if not (path := objects_folder() / f"{contents['fingerprint']}.pt").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            torch.save(contents, file)
    return contents["fingerprint"], dataset


def memory(kind: str, key: Any, **_: Any) -> Source:
    path = objects_folder() / f"{Path(str(key)).name}.pt"
    if not path.exists():
        raise InputError(
            "This data came from Python, and is not in the cache. Give it to gdlbench.train."
        )
    return Source(partial(cache.load.__wrapped__, path, SIGNALS[kind]), [path])
