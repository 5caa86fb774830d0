"""Many-body features, from the moments of each atom's neighbourhood.

An edge holds only scalars, and all that rotates lives on the atoms. So each step is a matrix
product or an elementwise one, which keeps the second derivative that forces need cheap.
"""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gdlbench.blueprint import FieldType, Layer, Space
from gdlbench.domains.atoms.layers.embedding import (
    require_embedding,
    scalar_count,
    smooth_perceptron,
)
from gdlbench.domains.atoms.layers.harmonics import harmonics, sphere
from gdlbench.domains.atoms.signal import Atoms
from gdlbench.errors import InputError

MAX_DEGREE = 4


def _by_degree(degree: int, before: int, after: int) -> nn.Parameter:
    """A linear map of the channels for each degree, which is all that a rotation allows."""
    return nn.Parameter(torch.randn(degree + 1, before, after) / before**0.5)


def _mapped(matrix: Tensor, values: Tensor) -> Tensor:
    """A linear map of the first axis of [·, atoms, channels]."""
    return (matrix @ values.flatten(1)).unflatten(1, values.shape[1:])


class Pairs(Layer):
    """Starts each edge's channels e_ij from its length and ends, and finds its harmonics Y_ij."""

    def __init__(self, space: Space, degree: int) -> None:
        super().__init__(space)
        if not 1 <= degree <= MAX_DEGREE:
            raise InputError(f"The degree must be from 1 to {MAX_DEGREE}, not {degree}.")
        self.degree, self.length = degree, nn.Linear(require_embedding(space), space.width)
        self.ends = nn.Linear(space.width, 2 * space.width, bias=False)

    def forward(self, atoms: Any) -> Atoms:
        near, (own, other) = atoms.near, self.ends(atoms.values).chunk(2, 1)
        values = F.silu(self.length(near.waves) + (own[:, None] + near.gathered(other)))
        return replace(
            atoms,
            near=replace(near, values=values, harmonics=harmonics(near.directions, self.degree)),
        )


class Relay(nn.Module):
    """A_i ↦ U A_i + V Σ_j w_ij ∘ W A_j: the moments of the round before, own and passed on."""

    def __init__(self, width: int, degree: int, products: int) -> None:
        super().__init__()
        self.gate = nn.Linear(width, products, bias=False)
        self.send = _by_degree(degree, 3 * products, products)
        self.mix = _by_degree(degree, 4 * products, 2 * products)

    def forward(self, near: Any, weights: Tensor, degrees: Tensor) -> Tensor:
        sent = near.gathered((near.moments @ self.send[degrees]).transpose(0, 1).contiguous())
        received = (sent * self.gate(weights)[:, :, None]).sum(1).transpose(0, 1)
        return torch.cat([near.moments, received], -1) @ self.mix[degrees]


class Moments(Layer):
    """A_i = Σ_j Y_ij ⊗ w(e_ij, r_ij, h_j); then h_i gains invariants of up to three such factors.

    These are the four-body terms of the atomic cluster expansion (Drautz 2019), as in MACE (Batatia
    et al. 2022). Each of the three factors has `products` channels. After a first such layer,
    `relay` adds the moments that the atom and its neighbours had.
    """

    def __init__(
        self, space: Space, degree: int, products: int, relay: bool = False, vectors: bool = False
    ) -> None:
        self.width = width = scalar_count(space)
        count = 3 * products if vectors else 0
        super().__init__(space.with_width(width + 3 * count, FieldType(vectors=count)))
        self.degree, self.radial = degree, nn.Linear(require_embedding(space), width, bias=False)
        self.edge, self.send = nn.Linear(width, width), nn.Linear(width, width)
        self.mix = _by_degree(degree, width, 2 * products)
        self.relay = Relay(width, degree, products) if relay else None
        self.update = smooth_perceptron(2 * width + (degree + 1) * products, width, width)

    def forward(self, atoms: Any) -> Atoms:
        near, h = atoms.near, atoms.values[:, -self.width :]
        basis = sphere(self.degree, h.dtype, h.device)
        weights = self.edge(near.values) * self.radial(near.radial) * near.gathered(self.send(h))
        sums = (near.harmonics.mT @ weights).transpose(0, 1)  # [harmonics, atoms, channels]
        mixed = sums @ self.mix[basis.degrees]
        if self.relay:
            mixed = mixed + self.relay(near, weights, basis.degrees)
        # Bounded, or their powers would explode where atoms crowd.
        mixed = mixed * (1 + (mixed * mixed).mean((0, 2), keepdim=True)).rsqrt()
        left, right = _mapped(basis.to_grid, mixed).chunk(2, -1)
        product, (first, second) = _mapped(basis.from_grid, left * right), mixed.chunk(2, -1)
        invariants = _mapped(basis.by_degree, first * (second + product))
        h = h + self.update(torch.cat([h, sums[0], *invariants], 1))
        moments = torch.cat([mixed, product], -1)
        values = torch.cat([*moments[1:4], h], 1) if self.space.type.vectors else h
        near = replace(near, moments=moments)
        return replace(atoms, values=values, type=self.space.type, near=near)


class Angles(Layer):
    """e_ji ↦ e_ji + MLP(e_ij, h_i, ⟨Y_ij, A_i⟩), for the moments A of the layer before.

    An edge so learns the angles that it makes with the others at its far end, as in Allegro
    (Musaelian et al. 2023), and carries them to the next atom.
    """

    def __init__(self, space: Space, degree: int, products: int) -> None:
        super().__init__(space)
        self.degree, self.width = degree, (width := scalar_count(space))
        self.mix, self.own = _by_degree(degree, 3 * products, width), nn.Linear(width, width)
        self.edge, self.update = (nn.Linear(width, width, bias=False) for _ in range(2))

    def forward(self, atoms: Any) -> Atoms:
        near, h = atoms.near, atoms.values[:, -self.width :]
        mixed = near.moments @ self.mix[sphere(self.degree, h.dtype, h.device).degrees]
        seen = torch.baddbmm(self.own(h)[:, None], near.harmonics, mixed.transpose(0, 1))
        change = self.update(F.silu(self.edge(near.values) + seen))
        return replace(atoms, near=replace(near, values=near.values + near.opposed(change)))
