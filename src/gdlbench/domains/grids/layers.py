"""Convolution, which on this domain wraps around."""

from typing import Any

import torch
from torch import Tensor, nn

from gdlbench.blueprint import Layer, Space
from gdlbench.domains.grids.signal import Images
from gdlbench.errors import InputError, unknown


class Wrap(torch.autograd.Function):
    """Circular padding of [images, height, width, channels], with fewer copies than F.pad."""

    @staticmethod
    def forward(ctx: Any, images: Tensor, margin: int) -> Tensor:
        m = ctx.margin = margin
        count, height, width, channels = images.shape
        padded = images.new_empty(count, height + 2 * m, width + 2 * m, channels)
        padded[:, m:-m, m:-m] = images
        for lines in (padded[:, :, m:-m], padded.transpose(1, 2)):
            lines[:, :m], lines[:, -m:] = lines[:, -2 * m : -m], lines[:, m : 2 * m]
        return padded

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        m = ctx.margin
        inner = gradient[:, m:-m, m:-m].clone(memory_format=torch.contiguous_format)
        # For the near margin, the middle and the far margin: where it lies, and whence it came.
        bands = [
            (slice(None, m), slice(-m, None)),
            (slice(m, -m), slice(None)),
            (slice(-m, None), slice(None, m)),
        ]
        for row, column in ((r, c) for r in bands for c in bands if not r is c is bands[1]):
            inner[:, row[1], column[1]].add_(gradient[:, row[0], column[0]])
        return inner, None


def wrapped(images: Tensor, margin: int) -> Tensor:
    """Padded, and viewed as [images, channels, height, width] in channels-last memory."""
    return (Wrap.apply(images, margin) if margin else images).permute(0, 3, 1, 2)


class Convolution(Layer):
    """(X ⋆ K)_uv = Σ_ij K_ij X_(u+i)(v+j), indices taken modulo the side.

    `padding: zeros` is the usual convolution, which does not commute with cyclic shifts.
    """

    def __init__(
        self,
        space: Space,
        width: int,
        kernel: int = 3,
        bias: bool = False,
        padding: str = "circular",
    ) -> None:
        if padding not in ("circular", "zeros"):
            raise unknown("padding", padding, ("circular", "zeros"))
        if kernel % 2 == 0 or not 0 < kernel <= 2 * min(space.extent) + 1:
            raise InputError(
                f"convolution: the kernel must be odd and from 1 to {2 * min(space.extent) + 1} "
                f"on a grid of {space.extent}, not {kernel}."
            )
        super().__init__(space.with_width(width))
        self.margin = kernel // 2 if padding == "circular" else 0
        self.convolution = nn.Conv2d(
            space.width, width, kernel, padding=kernel // 2 - self.margin, bias=bias
        )

    def extra_repr(self) -> str:
        return "with zero padding" if any(self.convolution.padding) else ""

    def forward(self, signal: Images) -> Images:
        output = self.convolution(wrapped(signal.values, self.margin))
        return signal.with_values(output.permute(0, 2, 3, 1))
