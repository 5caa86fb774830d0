"""Plain tensors and PyG batches as signals, and back."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from gdlbench.adapters import tensors
from gdlbench.adapters.adapter import Adapter
from gdlbench.adapters.groups import Groups, groups_for
from gdlbench.adapters.outputs import leaves, read_output
from gdlbench.blueprint import Signal
from gdlbench.blueprint.calling import is_graph
from gdlbench.domains import BUILT_IN
from gdlbench.errors import InputError

__all__ = ["Adapter", "Groups", "adapter_for", "groups_for", "is_graph", "leaves", "read_output"]

LOADED = 100  # samples, from a loader or a dataset
READERS: dict[str, Any] = {
    "sets": partial(tensors.read_clouds, channels_first=False),
    "graphs": lambda *both: import_module("gdlbench.adapters.pyg").read(*both),
    "grids": tensors.read_images,
}


def adapter_for(
    inputs: Any, vectors: str | Sequence[str] = (), channels_first: bool | None = None
) -> Adapter:
    """`vectors` names the attributes of a PyG batch that rotate, beside `pos` and `normal`.

    Unless `channels_first` says otherwise, images have them first, and sets if they are [B, 3, N].
    """
    if isinstance(inputs, DataLoader):
        inputs = first_samples(inputs)
    elif isinstance(inputs, Dataset):
        inputs = list(islice(inputs, LOADED))  # type: ignore[call-overload]
    graphs = inputs if isinstance(inputs, list | tuple) and inputs else [inputs]
    if all(map(is_graph, graphs)):
        names = [vectors] if isinstance(vectors, str) else vectors
        return import_module("gdlbench.adapters.pyg").adapter(inputs, names)
    if vectors:
        raise InputError("vectors= names attributes of a PyG batch, but these inputs are none.")
    if isinstance(inputs, Signal):
        for name in BUILT_IN:
            domain = import_module(f"gdlbench.domains.{name}").DOMAIN
            if isinstance(inputs, domain.signal):
                return Adapter(inputs.presented(), domain.groups, lambda s: s, READERS[name])
    elif isinstance(inputs, Tensor) and inputs.is_floating_point() and inputs.ndim in (3, 4):
        return tensors.adapter(inputs, channels_first)
    got = (
        f"a {inputs.dtype} tensor of shape {tuple(inputs.shape)}"
        if isinstance(inputs, Tensor)
        else type(inputs).__name__
    )
    raise InputError(
        "The inputs must be floating-point images [samples, channels, height, width], sets "
        f"[samples, elements, channels], PyG graphs, or a loader of these, not {got}."
    )


def first_samples(loader: DataLoader) -> Any:
    """As one tensor or a list of graphs. Of a pair of inputs and labels, the inputs are kept."""
    samples: list[Any] = []
    for item in loader:
        batch = item[0] if isinstance(item, list | tuple) else item
        samples += batch.to_data_list() if is_graph(batch) else list(batch)
        if len(samples := samples[:LOADED]) == LOADED:
            break
    return torch.stack(samples) if samples and isinstance(samples[0], Tensor) else samples
