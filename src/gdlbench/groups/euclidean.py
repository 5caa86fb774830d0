"""Motions of space. They act on each field by its type, whatever the domain."""

import math
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

from gdlbench.blueprint import Field, Group, Signal
from gdlbench.groups.finite import Listed

S = TypeVar("S", bound=Signal)


def orthogonally_mapped(signal: S, matrices: Tensor) -> S:
    """Each position and each vector v of a sample as R v, for its matrix R of [samples, 3, 3]."""

    def mapped(field: Field) -> Tensor:
        if not field.type.spatial_width:
            return field.values
        own = signal.spread_to(field.place, matrices.flatten(1).to(field.values))
        widths = [3 * field.type.positions, 3 * field.type.vectors]
        *spatial, scalars = field.values.split([*widths, field.values.shape[-1] - sum(widths)], -1)
        results = [
            torch.einsum(
                "...jv,...ij->...iv", part.unflatten(-1, (3, -1)), own.unflatten(-1, (3, 3))
            )
            for part in spatial
            if part.shape[-1]
        ]
        return torch.cat([*(result.flatten(-2) for result in results), scalars], -1)

    return signal.map_fields(mapped)


class Motion(Group[Signal]):
    """It changes positions and vectors, and leaves each point in its row."""

    def act(self, elements: Tensor, signal: Signal) -> Signal:
        return orthogonally_mapped(signal, elements)


class Rotation(Motion):
    about = "all rotations, SO(3)"

    def draw(self, signal: Signal) -> Tensor:
        # With its signs settled, the Q of a Gaussian matrix is uniform (Mezzadri 2007).
        q, r = torch.linalg.qr(torch.randn(len(signal), 3, 3, dtype=torch.float64))
        q = q * r.diagonal(dim1=1, dim2=2).sign()[:, None]
        return q * q.det()[:, None, None]


class UprightRotation(Rotation):
    about = "rotations about the vertical axis, z"

    def draw(self, signal: Signal) -> Tensor:
        angles = 2 * math.pi * torch.rand(len(signal), 1, 1, dtype=torch.float64)
        return torch.matrix_exp(angles * torch.tensor([[0, -1, 0], [1, 0, 0], [0, 0, 0]]))


class Reflection(Motion, Listed):
    about = "reflections of x, y and z, alone or together"

    def elements(self, signal: Signal) -> Tensor:
        signs = torch.tensor([1, -1], dtype=torch.float64)
        return torch.cartesian_prod(signs, signs, signs).diag_embed()


class Translation(Motion):
    about = "translations of space"

    def draw(self, signal: Signal) -> Tensor:
        return torch.randn(len(signal), 3, dtype=torch.float64)

    def act(self, elements: Tensor, signal: Signal) -> Signal:
        def translated(field: Field) -> Tensor:
            if not field.type.positions:
                return field.values
            steps = elements.to(field.values).repeat_interleave(field.type.positions, 1)
            steps = F.pad(steps, (0, field.values.shape[-1] - steps.shape[1]))
            return field.values + signal.spread_to(field.place, steps)

        return signal.map_fields(translated)
