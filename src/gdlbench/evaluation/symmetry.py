"""Does f(g·x) equal f(x)? Measuring and judging, for a network's output."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from gdlbench.blueprint import Group, Signal
from gdlbench.data.batches import in_order
from gdlbench.evaluation.metrics import outputs_of, quick_scores

TOLERANCE = {torch.float32: 1e-5, torch.float64: 1e-9}
COMPARISONS = 400


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The same group elements each time, with the caller's random state left as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def relative(gap: Tensor, reference: Tensor) -> float:
    """A gap as a share of the reference's largest value; infinite if either is not a number."""
    error = 0.0 if gap == 0 else (gap / reference.abs().max()).item()
    return error if math.isfinite(error) else math.inf


def holds(error: float, dtype: torch.dtype) -> bool:
    return error <= TOLERANCE[dtype]


def flip_rate(plain: Tensor, moved: Tensor) -> float | None:
    """The share of predicted classes that change; None where there are no classes."""
    if plain.shape[1] < 2:
        return None
    changed = (plain.argmax(1) != moved.argmax(1)) | (plain + moved).isnan().any(1)
    return changed.sum().item() / len(changed)


def moved_outputs(network: nn.Module, group: Group, batches: Sequence[Signal]) -> Tensor:
    dtype = next(network.parameters()).dtype
    with seeded(0):
        return outputs_of(network, (group(batch.cast(dtype)) for batch in batches))


def check_symmetry(
    network: nn.Module,
    groups: Mapping[str, Group],
    claims: Sequence[str],
    signal: Signal,
    targets: Tensor,
    samples: Tensor,
) -> dict[str, dict[str, Any]]:
    """Each group's effect on up to `COMPARISONS` pairs of a sample and a random element."""
    with seeded(0):
        index = samples[torch.randperm(len(samples))][:COMPARISONS]
    index = index.repeat(COMPARISONS // len(index))
    batches = list(in_order(signal, index))
    plain = outputs_of(network, batches)
    found = {}
    for name, group in groups.items():
        moved = moved_outputs(network, group, batches)
        error, dtype = relative((moved - plain).abs().max(), plain), plain.dtype
        if name in claims and not holds(error, dtype):
            # Rounding can fail a true claim, so it gets a second hearing.
            precise, dtype = copy.deepcopy(network).double(), torch.float64
            exact = outputs_of(precise, batches)
            error = relative((moved_outputs(precise, group, batches) - exact).abs().max(), exact)
        found[name] = {
            "claimed": name in claims,
            "holds": holds(error, dtype),
            "max_error": error,
            "flip_rate": flip_rate(plain, moved),
            "plain": quick_scores(plain, targets[index]),
            "moved": quick_scores(moved, targets[index]),
        }
    return found
