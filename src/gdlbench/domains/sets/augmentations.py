"""Random changes of a cloud for training, beside its groups."""

import torch
from torch import Tensor

from gdlbench.blueprint import Field
from gdlbench.domains.sets.signal import Clouds
from gdlbench.groups.euclidean import orthogonally_mapped


def noise(signal: Clouds) -> Tensor:
    """A number between −1 and 1 for each axis of each cloud."""
    return 2 * torch.rand(len(signal), 1, 3, device=signal.values.device) - 1


def stretch(signal: Clouds) -> Clouds:
    """Scale each axis by up to a tenth. Vectors tilt as normals do, and keep their lengths."""
    factors = 1 + 0.1 * noise(signal)

    def tilted(field: Field) -> Tensor:
        if not field.type.vectors:
            return field.values
        start, end = 3 * field.type.positions, field.type.spatial_width
        old = field.values[..., start:end].unflatten(-1, (3, -1))
        new = old / signal.spread_to(field.place, factors[:, 0].to(old))[..., None]
        lengths = [vectors.norm(dim=-2, keepdim=True) for vectors in (old, new)]
        new = new * (lengths[0] / lengths[1]).nan_to_num(1)
        return field.values.slice_scatter(new.flatten(-2), -1, start, end)

    return signal.with_coordinates(signal.coordinates * factors).map_fields(tilted)


def scale(signal: Clouds) -> Clouds:
    """Scale the whole cloud by a factor between 4/5 and 5/4."""
    return signal.with_coordinates(signal.coordinates * 1.25 ** noise(signal)[..., :1])


def shift(signal: Clouds) -> Clouds:
    """Move the cloud along each axis by up to a tenth of its radius."""
    return signal.with_coordinates(signal.coordinates + 0.1 * noise(signal))


def mirror(signal: Clouds) -> Clouds:
    """Swap left and right, x ↦ −x, in half of the clouds."""
    signs = noise(signal)
    signs[..., 1:] = 1
    return orthogonally_mapped(signal, torch.where(signs < 0, -1, 1)[:, 0].diag_embed())
