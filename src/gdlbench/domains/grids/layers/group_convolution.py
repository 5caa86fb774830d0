"""Convolution on the groups p4 (shifts and quarter turns) and p4m (mirrors too)."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from gdlbench.blueprint import FieldType, Layer, Space
from gdlbench.domains.grids.layers.coarsening import halved, in_phase
from gdlbench.domains.grids.layers.torus import convolved
from gdlbench.domains.grids.signal import Images
from gdlbench.errors import InputError, unknown
from gdlbench.groups.lattice import posed

POSES = {"p4": 4, "p4m": 8}


class GroupConvolution(Layer):
    """(f ⋆ ψ)(g) = Σ_h f(h) ψ(g⁻¹h), for each g in the group (Cohen and Welling 2016).

    h runs over the pixels of an image, which is thereby lifted to the group, or over the group.
    It is one planar convolution, with each filter in each pose. With `stride: 2` an even kernel
    is centred on each 2×2 cell that polyphase sampling would choose.

    `padding: zeros` gives up the shifts: the cells are fixed, and the frame shows where things lie.
    """

    taps: Tensor

    def __init__(
        self,
        space: Space,
        width: int,
        group: str = "p4",
        kernel: int = 3,
        stride: int = 1,
        padding: str = "circular",
    ) -> None:
        if group not in POSES:
            raise unknown("group of g_convolution", group, POSES)
        if stride not in (1, 2):
            raise unknown("stride of g_convolution", stride, (1, 2))
        if padding not in ("circular", "zeros"):
            raise unknown("padding", padding, ("circular", "zeros"))
        self.wraps = padding == "circular"
        self.poses, self.stride, before = POSES[group], stride, space.type.poses
        if before not in (1, self.poses):
            raise InputError(f"g_convolution: an earlier one has a group other than {group}.")
        sizes = range(stride, 2 * min(space.extent[:2]) + stride + 1, 2)
        if kernel not in sizes:
            raise InputError(
                f"g_convolution: with stride {stride} on a grid of {space.extent[:2]}, the "
                f"kernel must be {'odd' if stride == 1 else 'even'} and from {stride} to "
                f"{sizes[-1]}, not {kernel}."
            )
        grid = (space if stride == 1 else halved(space)).extent[:2]
        super().__init__(Space(width, (*grid, self.poses), type=FieldType(poses=self.poses)))
        # A filter is a small signal itself, so posing the numbers of its taps poses the filter.
        taps = torch.arange(kernel * kernel * before).view(1, kernel, kernel, *space.extent[2:], 1)
        bank = torch.cat([posed(taps, pose, before) for pose in range(self.poses)])
        self.register_buffer("taps", bank.view(self.poses, kernel, kernel, -1), persistent=False)
        bound = (taps.numel() * space.width) ** -0.5
        self.weight = nn.Parameter(torch.empty(taps.numel(), width, space.width))
        nn.init.uniform_(self.weight, -bound, bound)

    def extra_repr(self) -> str:
        unusual = {"stride 2": self.stride == 2, "zero padding": not self.wraps}
        notes = [note for note, holds in unusual.items() if holds]
        return f"with {' and '.join(notes)}" if notes else ""

    def filters(self) -> Tensor:
        """[poses × width, input poses × input width, kernel, kernel], in channels-last memory."""
        bank = self.weight.index_select(0, self.taps.flatten()).unflatten(0, self.taps.shape)
        return bank.movedim(4, 1).flatten(4).flatten(0, 1).permute(0, 3, 1, 2)

    def forward(self, signal: Images) -> Images:
        if self.stride == 2 and self.wraps:
            signal, _ = in_phase(signal, self.poses, exact=not self.training)
        images = signal.values.flatten(3).permute(0, 3, 1, 2)
        output = convolved(images, self.filters(), None, self.stride, self.wraps)
        values = output.permute(0, 2, 3, 1).unflatten(3, (self.poses, -1))
        return replace(signal, values=values, type=self.space.type, pixels=signal.source)


class PosePooling(Layer):
    """The mean over the poses at each pixel: an image again, which turns with the input."""

    def __init__(self, space: Space) -> None:
        if space.type.poses == 1:
            raise InputError("pose_pooling must come after a g_convolution.")
        super().__init__(Space(space.width, space.extent[:2]))

    def forward(self, signal: Images) -> Images:
        return signal.with_values(signal.values.mean(3), self.space.type)
