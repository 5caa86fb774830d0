"""The copy of a user's module that an audit runs."""

import copy
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from gdlbench.adapters import Adapter, leaves
from gdlbench.blueprint import Signal
from gdlbench.blueprint.calling import called
from gdlbench.blueprint.evaluation import evaluating
from gdlbench.errors import InputError
from gdlbench.symmetry.survey import TOLERANCE, output_errors

TRIES = 4  # to change an output by scrambling its inputs


class Subject(nn.Module):
    """It takes what the module takes, and gives each tensor of its output by name."""

    def __init__(
        self, module: nn.Module, adapter: Adapter, call: Callable | None, dtype: torch.dtype
    ) -> None:
        super().__init__()
        # First, so that it tells evaluation the precision even if the module has no weights.
        self.precision = nn.Parameter(torch.zeros((), dtype=dtype))
        self.adapter, self.dtype = adapter, dtype
        self.call = call or partial(called, dtype=dtype)
        try:
            self.module = copy.deepcopy(module).cpu().to(dtype).eval()
        except (RuntimeError, TypeError) as error:
            raise InputError(
                f"The audit works on a copy, but cannot copy this module: {error}"
            ) from error
        for weight in self.module.parameters():
            if weight.is_leaf and not nn.parameter.is_lazy(weight):
                weight.requires_grad_(False)
        constants = [b for name, b in self.module.named_buffers() if "running_" not in name]
        for layer in self.module.modules():
            for name, value in vars(layer).items():
                if torch.is_tensor(value) and value.is_floating_point():
                    vars(layer)[name] = value.to("cpu", dtype)
                    constants.append(vars(layer)[name])
        #: The largest error that rounding can explain.
        self.limit = TOLERANCE[torch.float32 if any(map(is_rounded, constants)) else dtype]
        self.eval()  # or each call would switch all the layers there and back

    def forward(self, inputs: Any) -> dict[str, Any]:
        default = torch.get_default_dtype()
        try:
            torch.set_default_dtype(self.dtype)
            with evaluating(self), torch.enable_grad():  # forces are gradients
                outputs = leaves(self.call(self.module, inputs))
        except RuntimeError as error:
            error.add_note(f"The audit ran a copy of the module in {self.dtype}; see its dtype=.")
            raise
        finally:
            torch.set_default_dtype(default)
        if not outputs:
            raise InputError("The model's output is empty, so there is nothing to compare.")
        return {name: self.real(x) if torch.is_tensor(x) else x for name, x in outputs.items()}

    def real(self, tensor: Tensor) -> Tensor:
        parts = torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
        return parts.detach().to(self.dtype)

    def parts(self, inputs: Any, signal: Signal) -> dict[str, Tensor]:
        """Views of the tensors in `inputs`, under the names that their user knows."""
        if isinstance(inputs, Signal):
            return inputs.without_targets().tensors()
        if not isinstance(inputs, Tensor):
            return {
                key: x for key, x in inputs if torch.is_tensor(x) and key not in ("batch", "ptr")
            }
        values = self.adapter.parse(inputs, signal).values
        if signal.type.positions and values.shape[-1] > 3:
            return {"channels 0 to 2": values[..., :3], "the further channels": values[..., 3:]}
        return {"the points" if signal.type.positions else "the pixels": values}

    def unmoved(self, signal: Signal, names: Collection[str] | None, floor: float) -> list[str]:
        """The outputs that change by at most `floor` when these inputs, or all, are scrambled."""
        still = self(self.adapter.native(signal))
        for attempt in range(TRIES):
            inputs = self.adapter.native(signal.map(Tensor.clone))
            for name, part in self.parts(inputs, signal).items():
                # Whole numbers come last, since a model may need them to agree with each other.
                if (names is None or name in names) and (attempt or part.is_floating_point()):
                    scramble(part)
            outputs = self(inputs)
            still = {name: x for name, x in still.items() if not changed(x, outputs[name], floor)}
            if not still:
                break
        return list(still)


def is_rounded(constant: Tensor) -> bool:
    """Whether it was built in float32, and holds more than such numbers as 1 and 0.5."""
    fits = [(constant == constant.to(dtype)).all() for dtype in (torch.float32, torch.bfloat16)]
    return constant.is_floating_point() and bool(fits[0] and not fits[1])


def scramble(part: Tensor) -> None:
    """Redraw the entries from those along the longest axis, so that they stay in range."""
    if part.ndim and part.numel():
        axis = part.shape.index(size := max(part.shape))
        drawn = part.gather(axis, torch.randint(size, part.shape))
        part.copy_(drawn * torch.rand_like(drawn) if part.is_floating_point() else drawn)


def changed(before: Tensor, after: Tensor, floor: float) -> bool:
    if before.shape != after.shape:
        return True
    pair = before, after.where(after.isfinite(), before)
    return bool(output_errors(*(x.reshape(1, -1) for x in pair)) > floor)
