"""What acts on a cloud."""

import math

import torch
from torch import Tensor

from gdlbench.blueprint import Group
from gdlbench.domains.sets.signal import Clouds


class Permutation(Group[Clouds]):
    about = "reorderings of the points"
    relabels = True

    def draw(self, signal: Clouds) -> Tensor:
        return torch.rand(signal.values.shape[:2], device=signal.values.device).argsort(1)

    def act(self, elements: Tensor, signal: Clouds) -> Clouds:
        return signal.points(elements)


class Rotation(Group[Clouds]):
    about = "all rotations, SO(3)"

    def draw(self, signal: Clouds) -> Tensor:
        # With its signs settled, the Q of a Gaussian matrix is uniform (Mezzadri 2007).
        q, r = torch.linalg.qr(torch.randn(len(signal), 3, 3, dtype=torch.float64))
        q = q * r.diagonal(dim1=1, dim2=2).sign()[:, None]
        return q * q.det()[:, None, None]

    def act(self, elements: Tensor, signal: Clouds) -> Clouds:
        return signal.with_coordinates(signal.coordinates @ elements.mT.to(signal.coordinates))


class UprightRotation(Rotation):
    about = "rotations about the vertical axis, z"

    def draw(self, signal: Clouds) -> Tensor:
        angles = 2 * math.pi * torch.rand(len(signal), 1, 1, dtype=torch.float64)
        return torch.matrix_exp(angles * torch.tensor([[0, -1, 0], [1, 0, 0], [0, 0, 0]]))


def stretch(signal: Clouds) -> Clouds:
    """Scale each axis by up to a tenth."""
    factors = 0.9 + 0.2 * torch.rand(len(signal), 1, 3, device=signal.values.device)
    return signal.with_coordinates(signal.coordinates * factors)
