"""Real spherical harmonics, and their products, as plain matrices."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import lpmv
from torch import Tensor
from torch.nn import functional as F


class Sphere(NamedTuple):
    """For the M = (L + 1)² harmonics up to degree L. In each degree, their squares sum to 1."""

    #: [M]: the degree of each; and the same as [L + 1, M], one-hot.
    degrees: Tensor
    by_degree: Tensor
    #: [monomials, M]: the harmonics as polynomials.
    coefficients: Tensor
    #: [points, M] and [M, points]: to a function's values on a grid, and back. The grid integrates
    #: a product of three harmonics exactly, so a product on it is equivariant (Luo et al. 2024).
    to_grid: Tensor
    from_grid: Tensor


def _monomials(directions: Tensor, degree: int) -> Tensor:
    found = factors = F.pad(directions, (1, 0), value=1.0)
    for _ in range(degree - 1):
        found = (found[..., None] * factors[..., None, :]).flatten(-2)
    return found


@cache
def sphere(degree: int, dtype: torch.dtype, device: torch.device) -> Sphere:
    """Not buffers: a network that is cast to float64 needs them to that precision."""
    longitudes = 3 * degree + 1
    z, weights = (
        part.repeat(longitudes) for part in np.polynomial.legendre.leggauss(3 * degree // 2 + 1)
    )
    angles, weights = 2 * np.pi * np.arange(len(z)) / longitudes, weights / weights.sum()
    # In this order, the harmonics of degree 1 are x, y and z.
    orders = [(n, m) for n in range(degree + 1) for m in (*range(1, n + 1), *range(-n, 1))]
    waves = [
        (-1) ** abs(m) * lpmv(abs(m), n, z) * (np.sin if m < 0 else np.cos)(abs(m) * angles)
        for n, m in orders
    ]
    grid, degrees = np.stack(waves, 1), np.array(orders)[:, 0]
    grid /= np.sqrt(weights @ grid**2 * (2 * degrees + 1))
    monomials = _monomials(torch.from_numpy(grid[:, 1:4]), degree).numpy()
    matrices = (
        np.eye(degree + 1)[:, degrees],
        np.linalg.lstsq(monomials, grid, rcond=1e-9)[0],
        grid,
        grid.T * weights * (2 * degrees[:, None] + 1),
    )
    return Sphere(
        torch.tensor(degrees, device=device),
        *(torch.tensor(m, dtype=dtype, device=device) for m in matrices),
    )


def harmonics(directions: Tensor, degree: int) -> Tensor:
    """[…, 3] unit vectors to […, M]."""
    return (
        _monomials(directions, degree)
        @ sphere(degree, directions.dtype, directions.device).coefficients
    )
