"""Coarsening of a cloud that does not depend on the order of its points."""

import math

import torch
from torch import Tensor

from gdlbench.blueprint import Layer, Space
from gdlbench.domains.sets.signal import Clouds
from gdlbench.errors import InputError


def coordinate_order(coordinates: Tensor) -> Tensor:
    """The order that sorts each cloud by x, then y, then z."""
    order = coordinates[..., 2].argsort(dim=1, stable=True)
    for axis in (1, 0):
        order = order.gather(1, coordinates[..., axis].gather(1, order).argsort(dim=1, stable=True))
    return order


@torch.no_grad()
def farthest_points(coordinates: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`count` well-spread centres [clouds, count], and each point's nearest [clouds, points]."""
    axes = coordinates.permute(2, 0, 1).contiguous()
    nearest = torch.full_like(axes[0], math.inf)
    cell = torch.zeros_like(nearest, dtype=torch.long)
    centres = [axes.square().sum(0).argmax(1, keepdim=True)]
    for number in range(count):
        x, y, z = (axes - axes.gather(2, centres[-1].expand(3, -1, -1))).square()
        distance = x + y + z
        cell.masked_fill_(distance < nearest, number)
        nearest = nearest.minimum(distance)
        centres.append(nearest.argmax(1, keepdim=True))
    return torch.cat(centres[:-1], dim=1), cell


class FarthestPoints(Layer):
    """Keeps one point in `factor`, each with the maximum over the points nearest to it.

    Sampling (Eldar et al. 1997) starts from the point farthest from the origin. The cloud is
    sorted first, so equal distances are settled by coordinates, never by row.
    """

    def __init__(self, space: Space, factor: int = 4) -> None:
        if factor < 1:
            raise InputError(f"farthest_points: factor must be at least 1, not {factor}.")
        super().__init__(space.with_extent(math.ceil(space.extent[0] / factor)))
        self.factor = factor

    def forward(self, signal: Clouds) -> Clouds:
        signal = signal.points(coordinate_order(signal.coordinates))
        values, count = signal.values, math.ceil(signal.values.shape[1] / self.factor)
        centres, cell = farthest_points(signal.coordinates, count)
        pooled = values.new_zeros(len(values), count, values.shape[2]).scatter_reduce(
            1, cell[..., None].expand_as(values), values, "amax", include_self=False
        )
        # A cloud with too few distinct points repeats a centre; the repeats become padding.
        own_cell = cell.gather(1, centres)
        return Clouds(
            pooled.gather(1, own_cell[..., None].expand_as(pooled)),
            positions=signal.coordinates.gather(1, centres[..., None].expand(-1, -1, 3)),
            present=own_cell == torch.arange(count, device=cell.device),
        )
