"""What any model of atoms is wrapped in: reference values for the elements, and forces."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import torch
from torch import nn

from gdlbench.blueprint import Blueprint, Signal, Space
from gdlbench.blueprint.block import Extended
from gdlbench.domains.atoms.layers.embedding import Embedding
from gdlbench.domains.atoms.readers.frames import symbols
from gdlbench.domains.atoms.reference import ELEMENTS, Reference
from gdlbench.errors import InputError
from gdlbench.tasks.task import Task


class Atomistic(Extended):
    """A blueprint with a `Reference`. Where forces are wanted, they are F_i = −∂E/∂r_i."""

    replayable = False
    #: Whether an element that this fit never saw is an error. One in a test fold is only scored.
    is_strict = True

    def __init__(self, plain: Blueprint, space: Space, task: Task, by: str) -> None:
        super().__init__(plain)
        self.differentiates = task.direct is not task
        if self.differentiates:
            self.space, by = space.with_width(task.width, task.field_type), "sum"
        is_sum = getattr(self.invariant, "by", None) == ["sum"]
        if is_sum and isinstance(self.output, nn.Linear):
            self.output.register_parameter("bias", None)  # it would not grow with the structure
        self.reference = Reference(plain.space, by, is_sum)
        self.seen: torch.Tensor = nn.Buffer(torch.ones(ELEMENTS, dtype=torch.bool))

    def fit(self, batches: Iterable[Any], task: Task) -> None:
        counts, wanted, edges, atoms = [], [], 0, 0
        for batch in (batch.to("cpu") for batch in batches):  # where a new network still is
            elements = nn.functional.one_hot(batch.numbers, ELEMENTS).double()
            counts.append(elements if self.reference.on_atoms else batch.reduce(elements, "sum"))
            wanted.append(task.wanted(batch))
            edges, atoms = edges + len(batch.pairs), atoms + len(elements)
        found = torch.cat(counts)
        self.reference.fit(found, torch.cat(wanted), task.origin)
        self.seen.copy_(found.any(0))
        if self.differentiates:
            self.reference.scale.fill_(1)  # the forces have set it
        for layer in self.modules():
            if isinstance(layer, Embedding):
                layer.neighbours.fill_(max(1, edges / atoms))

    def forward(self, signal: Any) -> Signal:
        if self.is_strict and not (seen := self.seen[signal.numbers]).all():
            strangers = symbols(signal.numbers[~seen].unique().tolist())
            raise InputError(f"A fit of this run saw no {strangers} in training.")
        if not self.differentiates:
            outputs = super().forward(signal)
            return outputs.with_values(self.reference(signal, outputs), outputs.type)
        learns, positions = torch.is_grad_enabled(), signal.positions
        with torch.enable_grad():
            if not positions.requires_grad:
                positions = positions.detach().requires_grad_()
            energies = self.reference(signal, super().forward(replace(signal, positions=positions)))
            (slopes,) = torch.autograd.grad(
                energies.sum(), positions, create_graph=learns, materialize_grads=True
            )
        sizes = signal.sizes[:, None]
        rows = torch.cat([-slopes, signal.spread(torch.cat([energies / sizes, sizes], 1))], 1)
        return signal.without_targets().with_values(rows, self.space.type)
