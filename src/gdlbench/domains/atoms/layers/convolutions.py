"""Messages between neighbours that depend on their distance, and on their direction."""

from typing import Any

import torch
from torch import nn

from gdlbench.blueprint import FieldType, Layer, Space
from gdlbench.domains.atoms.layers.embedding import (
    require_embedding,
    scalar_count,
    smooth_perceptron,
)
from gdlbench.domains.atoms.signal import Atoms


class SchNet(Layer):
    """h_i ↦ h_i + MLP(Σ_j W(r_ij) ∘ A h_j), a continuous-filter convolution (Schütt et al. 2017).

    It sees distances alone. The filter W has no bias, so it vanishes at the cutoff.
    """

    def __init__(self, space: Space) -> None:
        super().__init__(space.with_width(width := space.width))
        self.filter = nn.Sequential(
            nn.Linear(require_embedding(space), width, bias=False),
            nn.SiLU(),
            nn.Linear(width, width, bias=False),
        )
        self.send, self.update = nn.Linear(width, width), smooth_perceptron(width, width, width)

    def forward(self, atoms: Any) -> Atoms:
        messages = self.filter(atoms.near.radial) * atoms.near.gathered(self.send(atoms.values))
        return atoms.with_values(atoms.values + self.update(messages.sum(1)))


class PaiNN(Layer):
    """A message and an update of scalars s and vectors v (Schütt et al. 2021, equations 7 to 10).

    It takes C scalars, with C vectors or none, and gives C of each.
    """

    def __init__(self, space: Space) -> None:
        self.has_vectors, width = bool(space.type.vectors), scalar_count(space)
        super().__init__(space.with_width(4 * width, FieldType(vectors=width)))
        self.width, sent = width, (2 + self.has_vectors) * width
        self.filter = nn.Linear(require_embedding(space), sent, bias=False)
        self.send = smooth_perceptron(width, width, sent)
        self.mix = nn.Linear(width, 2 * width, bias=False)
        self.update = smooth_perceptron(2 * width, width, 3 * width)

    def forward(self, atoms: Any) -> Atoms:
        near, rows = atoms.near, atoms.values.unflatten(1, (-1, self.width))
        s, v = rows[:, -1], rows[:, :-1]
        messages = (self.filter(near.radial) * near.gathered(self.send(s))).split(self.width, -1)
        s, along = s + messages[0].sum(1), near.directions.mT @ messages[1]
        v = (
            v + along + (messages[2][:, :, None] * near.gathered(v)).sum(1)
            if self.has_vectors
            else along
        )
        first, second = self.mix(v).chunk(2, -1)
        lengths = (second.square().sum(1) + 1e-4).sqrt()  # smooth where a vector vanishes
        gate, weight, shift = self.update(torch.cat([s, lengths], 1)).chunk(3, 1)
        s, v = s + weight * (first * second).sum(1) + shift, v + gate[:, None] * first
        return atoms.with_values(torch.cat([v.flatten(1), s], 1), self.space.type)
