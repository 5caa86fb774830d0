"""Other people's conventions, as signals: plain tensors and PyG batches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

from gdlbench.blueprint import Group, Signal
from gdlbench.domains import BUILT_IN, grids, sets
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.sets.signal import Clouds
from gdlbench.errors import InputError

#: The signals that a layer's output could be, and whether they lie on a coarser domain.
Readings = tuple[list[Signal], bool]


@dataclass(frozen=True)
class Adapter:
    signal: Signal
    groups: Mapping[str, Group]
    #: From a signal back to what the module takes.
    native: Callable[[Any], Any]
    #: Reads a layer's output, given the module's input.
    read: Callable[[Any, Any], Readings]


def axes(output: Any) -> int:
    """How many axes a layer's output has, if it is a tensor of real numbers; else none."""
    is_real = isinstance(output, Tensor) and output.is_floating_point() and output.numel()
    return output.ndim if is_real else 0


def per_sample(output: Any, signal: Signal) -> Readings:
    """[samples, channels], perhaps with axes of length one: what an invariant layer leaves."""
    if (
        axes(output) > 1
        and len(output) == len(signal)
        and output[0].numel() == max(output.shape[1:])
    ):
        return [Signal(output.flatten(1))], False
    return [], False


def read_images(output: Any, signal: Images) -> Readings:
    if axes(output) == 4 and len(output) == len(signal):
        layouts = [output.permute(0, 2, 3, 1), output]  # channels first or last
        whole = [x for x in layouts if x.shape[1:3] == signal.space.extent]
        return [Images(x) for x in whole or layouts[:1]], not whole
    return per_sample(output, signal)


def read_clouds(output: Any, signal: Clouds) -> Readings:
    shape = signal.values.shape[:2]
    layouts = [output, output.mT] if axes(output) == 3 else []
    if axes(output) == 2 and len(output) == shape.numel():
        layouts = [output.unflatten(0, shape)]
    layouts = [x for x in layouts if x.shape[:2] == shape]
    if len(layouts) == 2:  # a number for each pair of points, perhaps, which is no signal
        return [], False
    # Rotations may leave the channels alone, or still act on the first three.
    found: list[Signal] = [signal.with_values(x) for x in layouts]
    found += [Clouds(x) for x in layouts if x.shape[2] >= 3]
    return (found, False) if found else per_sample(output, signal)


def adapter_for(inputs: Any) -> Adapter:
    if isinstance(inputs, Signal):
        for name in BUILT_IN:
            domain = import_module(f"gdlbench.domains.{name}").DOMAIN
            if isinstance(inputs, domain.signal):
                return Adapter(inputs.presented(), domain.groups, lambda s: s, per_sample)
    elif isinstance(inputs, Tensor) and inputs.is_floating_point() and inputs.ndim == 4:
        images = Images(inputs.detach().cpu().permute(0, 2, 3, 1))
        return Adapter(images, grids.DOMAIN.groups, channels_first, read_images)
    elif isinstance(inputs, Tensor) and inputs.is_floating_point() and inputs.ndim == 3:
        groups = {n: g for n, g in sets.DOMAIN.groups.items() if g.relabels or inputs.shape[2] >= 3}
        return Adapter(
            Clouds(inputs.detach().cpu()), groups, lambda s: s.values.clone(), read_clouds
        )
    elif hasattr(inputs, "node_attrs"):  # asked so, because PyG is slow to import
        return import_module("gdlbench.domains.graphs.foreign").adapter(inputs)
    got = (
        f"a {inputs.dtype} tensor of shape {tuple(inputs.shape)}"
        if isinstance(inputs, Tensor)
        else type(inputs).__name__
    )
    raise InputError(
        "The inputs must be floating-point images [samples, channels, height, width], sets "
        f"[samples, elements, channels], or a PyG batch, not {got}."
    )


def channels_first(signal: Images) -> Tensor:
    return signal.values.permute(0, 3, 1, 2).clone(memory_format=torch.contiguous_format)
