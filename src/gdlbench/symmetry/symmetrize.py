"""Any torch.nn.Module, averaged over groups."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_unflatten

from gdlbench.adapters import Adapter, adapter_for, groups_for, is_graph, read_output
from gdlbench.blueprint import Group, Signal
from gdlbench.errors import InputError
from gdlbench.groups.averaging import Network, average, frames, views_at_once
from gdlbench.groups.euclidean import Reflection, Rotation
from gdlbench.groups.product import factors_of


def symmetrize(
    model: nn.Module,
    groups: str | Group | Sequence[str | Group],
    *,
    output: str = "auto",
    vectors: str | Sequence[str] = (),
    call: Callable[[Any, Any], Any] | None = None,
    channels_first: bool | None = None,
) -> nn.Module:
    """Make a module exactly symmetric, as the mean of g⁻¹·model(g·x) over each group.

    The mean is over all elements of a finite group, and over frames for motions of space. Outputs
    for each sample become invariant, and those for each point, pixel or node equivariant.

    Args:
        model: A module that maps images, sets or a PyG batch to a tensor, or to a tuple or dict of
            tensors.
        groups: One or more names, products such as `"E(3)"`, or `Group` objects.
        output: How the output transforms: `"auto"`, `"scalars"`, `"vectors"` or `"positions"`.
        vectors: The attributes of graphs that rotate with `pos`.
        call: A function `call(model, inputs)` that stands in for `model(inputs)`.
        channels_first: Whether the channels come before the points, where a shape leaves it open.

    Returns:
        A module that shares the weights of `model`, and takes and returns what it does.
    """
    if not isinstance(model, nn.Module):
        raise InputError(f"symmetrize takes an nn.Module, not {type(model).__name__}.")
    if not groups:
        raise InputError("symmetrize needs at least one group.")
    adapt = partial(adapter_for, vectors=vectors, channels_first=channels_first)
    return Averaged(model, groups, output, adapt, call)


class Averaged(nn.Module):
    def __init__(
        self, model: nn.Module, groups: Any, kind: str, adapt: Callable[[Any], Adapter], call: Any
    ) -> None:
        super().__init__()
        self.model, self.groups, self.kind, self.adapt, self.call = model, groups, kind, adapt, call

    def forward(self, inputs: Any) -> Any:
        adapter, signal, device = self.adapted(inputs)
        last: list[Any] = []

        def read(output: Any, view: Signal) -> tuple[Signal, bool]:
            readings, coarse = read_output(adapter, output, view, self.kind)
            return readings[0], coarse

        def run(view: Signal) -> list[Signal]:
            batch = adapter.native(view).to(device)
            found = self.call(self.model, batch) if self.call else self.model(batch)
            outputs, structure = tree_flatten(found)
            if strays := [type(o).__name__ for o in outputs if not torch.is_tensor(o)]:
                raise InputError(f"The model must return tensors, not {strays[0]}.")
            signals, coarse = zip(
                *(read(o.to(view.values.device), view) for o in outputs), strict=True
            )
            if any(coarse) and any(group.relabels for group in groups):
                raise InputError("A shift of the input has no one action on a coarser output.")
            last[:] = (
                structure,
                [(len(o) * len(signal) // len(view), *o.shape[1:]) for o in outputs],
            )
            return list(signals)

        def native(mean: Signal, shape: tuple[int, ...]) -> Tensor:
            """Reading the entries' numbers shows where each belongs in the model's own layout."""
            numbers = torch.arange(mean.values.numel(), device=signal.values.device).view(shape)
            places = read(numbers.double(), signal)[0].values.flatten().long()
            entries = mean.values.flatten()
            return torch.empty_like(entries).scatter(0, places, entries).view(shape).to(device)

        groups = [f for g in groups_for(adapter, self.groups).values() for f in factors_of(g)]
        means = self.nested(run, groups)(signal)
        if self.kind in ("vectors", "positions") and not any(m.type.spatial_width for m in means):
            raise InputError(f"output='{self.kind}' needs coordinates, and outputs in threes.")
        structure, shapes = last
        return tree_unflatten(map(native, means, shapes), structure)

    def adapted(self, inputs: Any) -> tuple[Adapter, Signal, torch.device]:
        """An adapter's own signal is detached, so the inputs are parsed anew."""
        if isinstance(inputs, Tensor):
            adapter = self.adapt(inputs[:1])
            return adapter, adapter.parse(inputs, adapter.signal), inputs.device
        if not is_graph(inputs):
            raise InputError(f"Give a tensor or a PyG batch, not {type(inputs).__name__}.")
        device = next(v.device for v in inputs.to_dict().values() if torch.is_tensor(v))
        batch, pyg = copy.copy(inputs).cpu(), import_module("torch_geometric.data")
        batch = batch if isinstance(batch, pyg.Batch) else pyg.Batch.from_data_list([batch])
        adapter = self.adapt(batch)
        return adapter, adapter.parse(batch, adapter.signal), device

    def nested(self, network: Network, groups: list[Group]) -> Network:
        """An average over each group in turn, which keeps the symmetry of those within it."""
        mirrored = any(isinstance(group, Reflection) for group in groups)

        def over(group: Group, inner: Network, signal: Signal) -> list[Signal]:
            elements = frames(group, signal)
            if mirrored and isinstance(group, Rotation):
                elements = elements[:1]  # the reflections within make the other frames of this one
            return average(inner, signal, group, elements, views_at_once(self))

        for group in sorted(groups, key=lambda group: not isinstance(group, Reflection)):
            network = partial(over, group, network)
        return network
