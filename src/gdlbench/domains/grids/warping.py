"""Changes that fall between pixels, so that no model can be exactly invariant to them."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from gdlbench.blueprint import Field, Group
from gdlbench.domains.grids.signal import Images

CHUNK_NUMBERS = 1_000_000  # resampled at once, as a whole dataset would not fit in floats
#: The most that `affine` rotates (in radians), scales and shears an image.
ANGLE, SCALE, SHEAR = math.radians(10), 0.1, 0.1


def warped(images: Tensor, maps: Tensor, mode: str, outside: str) -> Tensor:
    """Each image read at A p + b for each pixel p = (x, y), counted in pixels from the centre.

    `maps` is [images, 2, 3], each [A | b]. Bytes give bytes.
    """
    _, height, width = images.shape[:3]
    precise = torch.promote_types(images.dtype, torch.float32)
    rows, columns = (torch.arange(n, dtype=precise) - (n - 1) / 2 for n in (height, width))
    points = F.pad(torch.cartesian_prod(rows, columns).flip(1), (0, 1), value=1).to(images.device)
    maps = maps.to(points) / points.new_tensor([[width / 2], [height / 2]])
    result = torch.empty(images.shape, dtype=images.dtype, device=images.device)
    size = max(1, CHUNK_NUMBERS // math.prod(images.shape[1:]))
    for source, part, target in zip(*(t.split(size) for t in (images, maps, result)), strict=True):
        places = (part.flatten(0, 1) @ points.T).view(-1, 2, height, width).permute(0, 2, 3, 1)
        planes = source.flatten(3).permute(0, 3, 1, 2).to(precise)
        read = F.grid_sample(planes, places, mode, outside, align_corners=False)
        read = read if images.is_floating_point() else read.round_().clamp_(0, 255)
        target.flatten(3).copy_(read.permute(0, 2, 3, 1))
    return result


def resampled(signal: Images, maps: Tensor, mode: str, outside: str) -> Images:
    """A target is the nearest pixel's, as classes cannot be blended, and is blank outside."""

    def transformed(field: Field) -> Tensor:
        if not field.is_target:
            return warped(field.values, maps, mode, outside)
        known = torch.cat([field.values, torch.ones_like(field.values[..., :1])], -1)
        values = warped(known, maps, "nearest", "zeros")
        return values[..., :-1].where(values[..., -1:] > 0, field.blank)

    return signal.map_points(transformed)


def rotations(angles: Tensor) -> Tensor:
    """The maps that rotate a picture anticlockwise, as `quarter_turn` does."""
    cos, sin, zero = angles.cos(), angles.sin(), torch.zeros_like(angles)
    return torch.stack([cos, -sin, zero, sin, cos, zero], dim=1).view(-1, 2, 3)


class Rotation(Group[Images]):
    """Bilinear interpolation blurs, and the corners turn black, so these have no inverses."""

    about = "rotations by any angle, with interpolation"
    claimable = False

    def draw(self, signal: Images) -> Tensor:
        return 2 * math.pi * torch.rand(len(signal), dtype=torch.float64)

    def act(self, elements: Tensor, signal: Images) -> Images:
        return resampled(signal, rotations(elements), "bilinear", "zeros")


def affine(signal: Images) -> Images:
    """Rotate each image by up to 10°, scale and shear it by up to a tenth, and shift it a pixel."""
    angle, across, down, shear, right, up = 2 * torch.rand(6, len(signal)) - 1
    entries = [1 + SCALE * across, SHEAR * shear, right, 0 * up, 1 + SCALE * down, up]
    maps = rotations(ANGLE * angle)[..., :2] @ torch.stack(entries, dim=1).view(-1, 2, 3)
    # Bicubic, so that training images are as sharp as those that the model meets later.
    return resampled(signal, maps, "bicubic", "border")
