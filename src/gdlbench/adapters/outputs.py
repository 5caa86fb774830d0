"""What a module returns, as signals."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from torch import Tensor

from gdlbench.adapters.adapter import Adapter, Readings, Unordered
from gdlbench.blueprint import FieldType, Signal
from gdlbench.blueprint.calling import is_graph
from gdlbench.errors import InputError, unknown

KINDS = ("auto", "scalars", "any", "vectors", "positions")


def leaves(value: Any, name: str = "output") -> dict[str, Any]:
    """What tuples, lists and dicts hold, by paths such as output[0]. None is left out."""
    value = value.to_dict() if is_graph(value) else value
    if isinstance(value, Mapping | tuple | list):
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        return {k: v for key, item in items for k, v in leaves(item, f"{name}[{key!r}]").items()}
    if isinstance(inner := getattr(value, "tensor", None), Tensor):  # escnn's GeometricTensor
        return {name: inner}
    return {} if value is None else {name: value}


def read_output(adapter: Adapter, output: Any, signal: Signal, kind: str = "auto") -> Readings:
    """The signals that a module's `output` for `signal` may be, the likeliest first.

    With coordinates, `auto` takes three numbers at each point for vectors or positions,
    and any other axis of three for these or for scalars.
    """
    if kind not in KINDS:
        raise unknown("output", kind, KINDS)
    is_tensor = isinstance(output, Tensor)
    if is_tensor and not output.numel():
        raise InputError("The model's output is empty, so there is nothing to compare.")
    if is_tensor and len(signal) == 1 and output.shape[:1] != signal.values.shape[:1]:
        output = output if output.shape[:1] == (1,) else output[None]  # a model of one sample
    found, coarse = adapter.read(output, signal) if is_tensor else ([], False)
    if not found and not (is_tensor and output.shape[:1] == (len(signal),)):
        got = tuple(output.shape) if is_tensor else type(output).__name__
        raise InputError(
            f"For {len(signal)} samples the model must return tensors with a row for each sample, "
            f"or for each node, not {got}. Pass call=lambda model, inputs: ... to adapt it."
        )
    found = [x for x in found if not isinstance(x, Unordered)]
    found = found or [Signal(output.reshape(len(signal), -1))]
    count, rest = divmod((plain := found[0]).values.shape[-1], 3)
    in_space = "reflection" in adapter.groups and not rest
    if kind in ("scalars", "any") or not in_space or (kind == "auto" and 3 not in output.shape[1:]):
        return found, coarse
    layouts = [plain.values.unflatten(-1, (-1, 3)).mT.flatten(-2), plain.values][:count]
    typed = [
        replace(plain, values=values, type=FieldType(**{name: count}))
        for name in (KINDS[-2:] if kind == "auto" else [kind])
        for values in layouts
    ]
    directed = kind != "auto" or (count == 1 and plain.space.extent)
    return typed if directed else [*found, *typed], coarse
