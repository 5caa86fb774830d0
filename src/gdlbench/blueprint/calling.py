"""Making and calling modules that other people wrote, whatever their signatures."""

import copy
import inspect
import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from gdlbench.errors import InputError

#: What constructors call the widths that the data decides, and those that it does not.
INPUTS = re.compile(
    r"in(put)?_?(channels|chans|features|feats|dim|size)|n(um)?_?(node_)?feat(ures)?"
)
OUTPUTS = re.compile(r"out(put)?_?(channels|features|feats|dim|size)|n(um)?_?class(es)?")
OTHERS = re.compile(r".*(hid|width|depth|layers|heads|drop).*")


def is_graph(value: Any) -> bool:
    return hasattr(value, "node_attrs")  # asked so, because PyG is slow to import


def parameters(function: Callable[..., Any]) -> dict[str, bool]:
    """The names of its parameters, and whether each is required."""
    every = inspect.signature(function).parameters.values()
    named = (p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return {parameter.name: parameter.default is parameter.empty for parameter in named}


def constructed(make: Callable[..., Any], args: dict[str, Any], inputs: int, outputs: int) -> Any:
    """`make(**args)`, which gets the two widths by their usual names, or else in their order."""
    names, widths = parameters(make), {}
    spare = [
        name
        for name, required in names.items()
        if required
        and name not in args
        and not any(p.fullmatch(name) for p in (INPUTS, OUTPUTS, OTHERS))
    ]
    for usual, width in ((INPUTS, inputs), (OUTPUTS, outputs)):
        if name := next(filter(usual.fullmatch, names), None) or (spare and spare.pop(0)):
            widths[name] = width
    if not widths and make.__module__.startswith("torchvision."):  # its builders take **kwargs
        widths = {"num_classes": outputs}
    for name in [
        name for name, required in names.items() if required and name not in widths | args
    ]:
        raise TypeError(f"it needs {name}. Give it as model.args.{name}=…")
    module, again = (make(**widths | args) for _ in range(2))
    if not isinstance(module, nn.Module) or not [*module.parameters()]:
        raise InputError(f"The model must be an nn.Module with weights, not {module!r}.")
    # Weights that `make` hands out each time would carry one fold's samples into the next.
    shared = {*map(id, module.parameters())} & {*map(id, again.parameters())}
    return copy.deepcopy(module) if shared else module


class InFloat64(TorchFunctionMode):
    """Keeps a module that was written for float32 from rounding, by `x.float()` or in `cdist`."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.cdist:
            kwargs = (kwargs or {}) | {"compute_mode": "donot_use_mm_for_euclid_dist"}
        return (Tensor.double if func is Tensor.float else func)(*args, **(kwargs or {}))


def called(module: Any, inputs: Any, dtype: torch.dtype) -> Any:
    """A `forward` such as (x, edge_index, batch) gets those attributes of a PyG batch."""
    by_name = is_graph(inputs) and inspect.ismethod(getattr(module, "forward", None))
    names = parameters(module.forward) if by_name else {}
    with InFloat64() if dtype == torch.float64 else nullcontext():
        if sum(names.values()) < 2 and "edge_index" not in names:
            return module(inputs)
        known = {"batch_size": inputs.num_graphs, next(iter(names)): inputs.x} | inputs.to_dict()
        for name in [name for name, required in names.items() if required and name not in known]:
            raise InputError(
                f"The model's forward takes {name}, but the graphs have only "
                f"{', '.join(inputs.keys())}. Use those names, or take the whole batch."
            )
        return module(**{name: known[name] for name in names if name in known})
