"""One group against one network, in two passes.

The first takes many samples in the network's own precision, and counts changed predictions. The
second takes the samples that fared worst through each layer in float64, where rounding cannot
pass for a fault nor hide one. It gives the verdict.
"""

import copy
import math
from itertools import zip_longest
from typing import Any

import torch
from torch import Tensor, nn

from gdlbench.blueprint import Group, Signal
from gdlbench.blueprint.evaluation import evaluating
from gdlbench.errors import InputError
from gdlbench.runs.schema import LayerFinding
from gdlbench.seeding import seeded
from gdlbench.symmetry.findings import ELEMENTS, Finding
from gdlbench.symmetry.survey import TOLERANCE, Pairs, Survey, holds, output_errors, rows
from gdlbench.symmetry.trace import Step, trace_blueprint
from gdlbench.tasks.task import Task

MAX_LISTED = 1024  # a group with more elements is sampled
TRACED_SAMPLES = 4


def all_elements(group: Group, signal: Signal, most: int | None) -> Tensor | None:
    """Each element of the group, unless it has more than `most`, or by default `MAX_LISTED`."""
    listed = group.elements(signal)
    return None if listed is None or len(listed) > (most or MAX_LISTED) else listed


def inert(group: Group) -> InputError:
    return InputError(f"No element of the {group.about} changes these inputs: use richer ones.")


def relative(gap: Tensor, reference: Tensor) -> float:
    """A gap as a share of the reference's largest value; infinite if either is not a number."""
    error = 0.0 if gap == 0 else (gap / reference.abs().max()).item()
    return error if math.isfinite(error) else math.inf


def step_error(group: Group, elements: Tensor, plain: Step, actual: Step) -> float:
    before, after = plain.signal, actual.signal
    if before.values.shape != after.values.shape:
        return math.inf
    return relative(group.distance(elements, before, after, coarse=plain.coarse), before.values)


def trace_errors(network: Any, pairs: Pairs) -> tuple[float, dict[tuple[str, str], float]]:
    """The largest error at the output, and after each layer."""
    group, (plain, plain_steps) = pairs.group, trace_blueprint(network, pairs.tiled)
    error, errors = 0.0, {(step.stage, step.layer): 0.0 for step in plain_steps}
    for elements in pairs.elements():
        actual, steps = trace_blueprint(network, group.act(elements, pairs.tiled))
        expected = group.expected(elements, plain)
        error = max(error, output_errors(rows(expected), rows(actual)).max().item())
        for before, after in zip(plain_steps, steps, strict=False):
            key = before.stage, before.layer
            errors[key] = max(errors[key], step_error(group, elements, before, after))
    return error, errors


def measure(
    network: nn.Module,
    group: Group,
    signal: Signal,
    *,
    claimed: bool,
    draws: int = ELEMENTS,
    most: int | None = None,
    task: Task | None = None,
    dtype: torch.dtype = torch.float64,
) -> Finding:
    """A large group gives `draws` elements. With `most`, each group gives at most that many."""
    draws = draws if most is None else most
    if not len(signal) or draws < 1:
        raise InputError("An audit needs at least one sample and one element.")
    listed = all_elements(group, signal, most)
    elements = draws if listed is None else listed
    survey = Survey(network, group, signal, elements, task)
    if not survey.acted:
        raise inert(group)
    worst = signal.take(survey.errors.argsort(descending=True, stable=True)[:TRACED_SAMPLES])
    precise = copy.deepcopy(network).cpu().to(dtype)
    with seeded(0), evaluating(precise):
        error, errors = trace_errors(precise, Pairs.of(group, worst.cast(dtype), elements))
    if holds(error, dtype) and not holds(survey.errors.max().item(), torch.float32):
        # Rounding, or a rare element that the second pass missed: try the very same ones again.
        error = max(error, Survey(precise, group, signal, elements).errors.max().item())
    layers = [
        LayerFinding(stage=stage, layer=layer, error=value, holds=holds(value, dtype))
        for (stage, layer), value in errors.items()
    ]
    # What the very next layer mends, as a convolution does its padding, broke nothing.
    broken = (
        f"{layer.stage} ({layer.layer})"
        for layer, following in zip_longest(layers, layers[1:])
        if not layer.holds and not (following and following.holds)
    )
    alike = len(signal) > 1 and bool((survey.actual == survey.actual[0]).all())
    return Finding(
        about=group.about,
        claimed=claimed,
        holds=holds(error, dtype) and not alike,
        inconclusive="the output is the same for all inputs" if alike else None,
        tolerance=TOLERANCE[dtype],
        elements=f"{draws} random elements"
        if isinstance(elements, int)
        else f"all {len(elements)} elements",
        first_break=None if holds(error, dtype) else next(broken, "the output"),
        layers=layers,
        max_error=error,
        flip_rate=survey.flip_rate,
    )
