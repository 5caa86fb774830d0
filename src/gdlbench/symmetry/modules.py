"""Auditing any torch.nn.Module, on the inputs that it takes."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import nn

from gdlbench.adapters import Adapter, Groups, groups_for
from gdlbench.blueprint import Blueprint, Group
from gdlbench.errors import InputError, unknown
from gdlbench.groups.product import factors_of
from gdlbench.seeding import seeded
from gdlbench.symmetry.findings import Audit, Finding
from gdlbench.symmetry.measure import measure
from gdlbench.symmetry.subject import Subject
from gdlbench.symmetry.survey import TOLERANCE
from gdlbench.symmetry.trial import Trials
from gdlbench.tasks.predictor import Predictor


def audit_module(
    module: nn.Module,
    adapter: Adapter,
    groups: Groups | None,
    claims: Groups,
    elements: int | None,
    call: Callable[[Any, Any], Any] | None,
    dtype: torch.dtype,
    output: Any,
) -> Audit:
    if dtype not in TOLERANCE:
        raise unknown("dtype", dtype, TOLERANCE)
    claimed = groups_for(adapter, claims)
    if not (chosen := claimed | groups_for(adapter, groups) | claimed):
        raise InputError("An audit needs at least one group.")
    if not adapter.signal.values.numel() or (elements is not None and elements < 1):
        raise InputError("An audit needs at least one sample and one element.")
    for name, group in claimed.items():
        if not all(factor.claimable for factor in factors_of(group)):
            raise InputError(f"{name} is a probe, which no model can claim.")
    network: nn.Module = module.network if isinstance(module, Predictor) else module
    one: Callable[[Group], Finding]
    if call or not isinstance(network, Blueprint):
        with seeded(0):
            one = Trials(Subject(module, adapter, call, dtype), output, elements).measure
    elif output not in ("auto", None):
        raise InputError("A network of gdlbench's states its output's type, so leave out output=.")
    else:
        signal = adapter.signal
        one = partial(measure, network, signal=signal, claimed=False, most=elements, dtype=dtype)

    @cache
    def factor_finding(group: Group) -> Finding:
        with seeded(1):  # not 0, with which the inputs were probably drawn
            return one(group)

    findings = {}
    for name, group in chosen.items():
        # A product holds if each factor does, and one that moves nothing that is read is harmless.
        each = map(factor_finding, factors_of(group))
        worst = max(each, key=lambda f: (not f.inconclusive, not f.holds, f.max_error))
        own = {"claimed": name in claimed, "about": group.about}
        if worst.about != group.about:
            own["elements"] = f"each factor by itself, at worst {worst.about}: {worst.elements}"
        findings[name] = worst.model_copy(update=own)
    return Audit(samples=len(adapter.signal), groups=findings)
