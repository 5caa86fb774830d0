"""A block is B = P ∘ θ ∘ E, and the blueprint is I ∘ B_N ∘ … ∘ B_1."""

import torch
from torch import nn

from gdlbench.blueprint.fields import SCALARS, FieldType
from gdlbench.blueprint.layer import Layer, LayerFactory
from gdlbench.blueprint.pointwise import VectorLinear
from gdlbench.blueprint.scaling import Standardise
from gdlbench.blueprint.signal import Signal, Space


class Block(Layer):
    """An equivariant layer E, a pointwise nonlinearity θ, then a coarsening P."""

    def __init__(
        self,
        space: Space,
        equivariant: LayerFactory = Layer,
        nonlinearity: LayerFactory = Layer,
        coarsening: LayerFactory = Layer,
    ) -> None:
        super().__init__(space)
        self.equivariant = equivariant(space)
        self.nonlinearity = nonlinearity(self.equivariant.space)
        self.coarsening = coarsening(self.nonlinearity.space)
        self.space = self.coarsening.space

    def forward(self, signal: Signal) -> Signal:
        return self.coarsening(self.nonlinearity(self.equivariant(signal)))


class Blueprint(nn.Module):
    """Blocks, an invariant layer I, a head, and a linear map to `width` channels of some `type`.

    It maps a signal to a signal. Where I is the identity, the output lies on the input's domain.
    With no `width`, the head gives the outputs itself.
    """

    #: Whether its outputs hold derivatives by its inputs, as forces do.
    differentiates = False

    def __init__(
        self,
        space: Space,
        blocks: LayerFactory,
        invariant: LayerFactory,
        head: LayerFactory,
        width: int | None,
        type: FieldType = SCALARS,
        standardise: bool = True,
    ) -> None:
        super().__init__()
        self.standardise = Standardise(space, standardise)
        self.blocks = blocks(space)
        self.invariant = invariant(self.blocks.space)
        self.head = head(self.invariant.space)
        hidden, self.space = (
            self.head.space,
            self.head.space.with_width(width or self.head.space.width, type),
        )
        if width is None:
            self.output: nn.Module = nn.Identity()
        elif 3 * hidden.type.vectors == hidden.width and 3 * type.vectors == width:
            self.output = VectorLinear(hidden.type.vectors, type.vectors)
        else:
            self.output = nn.Linear(hidden.width, width)

    @property
    def device(self) -> torch.device:
        return self.standardise.mean.device

    def features(self, signal: Signal) -> Signal:
        """What the head sees."""
        return self.invariant(self.blocks(self.standardise(signal.without_targets())))

    def forward(self, signal: Signal) -> Signal:
        hidden = self.head(self.features(signal))
        outputs = self.output(hidden.values).to(self.standardise.mean.dtype)
        return hidden.with_values(outputs, self.space.type)


class Extended(Blueprint):
    """A blueprint that takes over the stages of a `plain` one, and adds to what they compute.

    They keep their names, so that an audit and `init` find them as usual.
    """

    def __init__(self, plain: Blueprint) -> None:
        nn.Module.__init__(self)
        for name, stage in plain.named_children():
            self.add_module(name, stage)
        self.space = plain.space
