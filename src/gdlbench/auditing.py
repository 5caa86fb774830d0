"""The audit from Python."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from gdlbench.adapters import Groups, adapter_for
from gdlbench.api import opened
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.symmetry.findings import SAMPLES, Audit
from gdlbench.symmetry.models import audit_run
from gdlbench.symmetry.modules import audit_module


def audit(
    model: nn.Module | RunFolder | Path | str,
    inputs: Any = None,
    groups: Groups | None = None,
    *,
    claims: Groups = (),
    output: Any = "auto",
    vectors: str | Sequence[str] = (),
    channels_first: bool | None = None,
    elements: int | None = None,
    call: Callable[[Any, Any], Any] | None = None,
    dtype: torch.dtype = torch.float64,
    trust: bool = False,
) -> Audit:
    """Measure, layer by layer, how far a model is from being equivariant to each group.

    A module is measured on a copy in evaluation mode, and a run on its own test data.

    Args:
        model: Any module, what `train` returned, or the path of a run folder.
        inputs: For a module, images `[samples, channels, height, width]`, sets
            `[samples, elements, channels]`, PyG graphs, or a loader of those.
        groups: Names such as `"shift"`, products such as `"E(3)"`, `Group` objects or functions.
            The default is each group that acts on the inputs.
        claims: The groups that the module should respect. Those that fail are in `refuted`.
        output: How the output transforms: `"auto"`, `"scalars"`, `"vectors"`, `"positions"` or
            `"any"` (as for irreps), or a tuple or dict of these shaped like the module's output.
            `None` asks for invariance.
        vectors: The attributes of graphs that rotate with `pos`.
        channels_first: Whether the channels come before the points, where a shape leaves it open.
        elements: How many elements of each group to try, or all if it has fewer. By default, all
            of up to 1,024, and else 32; a costly module that has failed gets no more.
        call: A function `call(model, inputs)` that stands in for `model(inputs)`.
        dtype: The precision in which the verdict is reached.
        trust: Whether code that a run names may be executed.

    Returns:
        The findings, which print as a table. `groups[name]` has `holds`, `max_error`, the errors
        of the `layers`, and the `first_break` among them.
    """
    if isinstance(model, nn.Module):
        adapter = adapter_for(inputs, vectors, channels_first)
        return audit_module(model, adapter, groups, claims, elements, call, dtype, output)
    if callable(model):
        raise InputError(
            "Give a module. For a function f, use nn.Identity() and call=lambda _, x: f(x)."
        )
    if inputs is not None or claims or call or vectors or channels_first or output != "auto":
        raise InputError("A run brings its own inputs and claims. To give others, load it first.")
    names: Any = [groups] if isinstance(groups, str) or callable(groups) else groups
    run = opened(model, trust)
    return audit_run(run, samples=SAMPLES, elements=elements, groups=names)[0]


def assert_equivariant(model: nn.Module, inputs: Any, groups: Groups, **options: Any) -> None:
    """Check that f(g·x) = g·f(x) for the elements g of each group.

    Args:
        model: Any module.
        inputs: A batch for it, as for `audit`.
        groups: The groups to check, as for `audit`.
        options: Further arguments of `audit`, such as `output` and `call`.

    Raises:
        AssertionError: If a group does not hold. The message names the first layer at fault.
    """
    _require("equivariant", audit(model, inputs, (), claims=groups, **options))


def assert_invariant(model: nn.Module, inputs: Any, groups: Groups, **options: Any) -> None:
    """Check that f(g·x) = f(x) for the elements g of each group.

    Args:
        model: Any module.
        inputs: A batch for it, as for `audit`.
        groups: The groups to check, as for `audit`.
        options: Further arguments of `audit`, such as `vectors` and `call`.

    Raises:
        AssertionError: If a group does not hold. The message names the first layer at fault.
    """
    if options.pop("output", "auto") not in ("auto", "scalars"):
        raise InputError("An invariant output holds scalars. For others, use assert_equivariant.")
    _require("invariant", audit(model, inputs, (), claims=groups, output=None, **options))


def _require(quality: str, found: Audit) -> None:
    if found.refuted:
        broken = any(found.groups[name].first_break for name in found.refuted)
        verb = "is not" if broken else "is not shown to be"
        raise AssertionError(f"The model {verb} {quality} to {', '.join(found.refuted)}.\n{found}")
