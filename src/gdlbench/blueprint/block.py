"""A block is B = P ∘ θ ∘ E, and the blueprint is I ∘ B_N ∘ … ∘ B_1."""

from torch import Tensor, nn

from gdlbench.blueprint.layer import Layer, LayerFactory
from gdlbench.blueprint.scaling import Rescale, Standardise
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
    """Blocks, an invariant layer I and a head: from a signal to logits or to a number."""

    def __init__(
        self,
        space: Space,
        blocks: LayerFactory,
        invariant: LayerFactory,
        head: LayerFactory,
        outputs: int,
    ) -> None:
        super().__init__()
        self.standardise = Standardise(space)
        self.blocks = blocks(space)
        self.invariant = invariant(self.blocks.space)
        self.head = head(self.invariant.space)
        self.output = nn.Linear(self.head.space.width, outputs)
        self.rescale = Rescale()

    def forward(self, signal: Signal) -> Tensor:
        summary = self.invariant(self.blocks(self.standardise(signal)))
        return self.rescale(self.output(self.head(summary).values))
