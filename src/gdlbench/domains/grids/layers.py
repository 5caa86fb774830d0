"""Convolution, which on this domain wraps around."""

from torch import nn

from gdlbench.blueprint import Layer, Space
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.grids.torus import convolved
from gdlbench.errors import InputError, unknown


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
        self.wraps = padding == "circular"
        self.convolution = nn.Conv2d(space.width, width, kernel, bias=bias)

    def extra_repr(self) -> str:
        return "" if self.wraps else "with zero padding"

    def forward(self, signal: Images) -> Images:
        filters, bias = self.convolution.weight, self.convolution.bias
        return signal.with_values(convolved(signal.values, filters, bias, wraps=self.wraps))
