"""A layer maps signals to signals. It is built from its input space and states its output's."""

from collections.abc import Callable, Iterable
from typing import Any

from torch import Tensor, nn

from gdlbench.blueprint.signal import Signal, Space
from gdlbench.errors import InputError


class Layer(nn.Module):
    """The identity, and the base of every layer. `self.space` describes the output."""

    #: The name by which a model's YAML asked for it.
    alias = ""

    def __init__(self, space: Space) -> None:
        super().__init__()
        self.space = space

    def load_pretrained(self) -> None:
        """Fetch any weights that a new network starts from. A stored one has its own."""

    def set_measured(self, channels: list[int]) -> None:
        """Learn which of the input's channels hold measurements: see `Dataset.measured`."""

    def forward(self, signal: Any) -> Signal:
        return signal


LayerFactory = Callable[[Space], Layer]


#: Takes values on a coarse domain, and gives each point of the fine one those of its cluster.
Unpool = Callable[[Tensor], Tensor]


class Coarsening(Layer):
    """A layer onto a smaller domain, which keeps the assignment of the old points to the new."""

    def coarsen(self, signal: Any) -> tuple[Signal, Unpool]:
        raise NotImplementedError

    def forward(self, signal: Any) -> Any:
        return self.coarsen(signal)[0]


class Chain(Layer):
    """Layers applied in turn."""

    def __init__(self, space: Space, factories: Iterable[LayerFactory]) -> None:
        super().__init__(space)
        self.layers = nn.ModuleList()
        for factory in factories:
            layer = factory(self.space)
            self.layers.append(layer)
            self.space = layer.space

    def forward(self, signal: Signal) -> Signal:
        for layer in self.layers:
            signal = layer(signal)
        return signal


def head_width(width: int, heads: int) -> int:
    if heads < 1 or width % heads:
        raise InputError(f"The width, {width}, must be a multiple of the heads, {heads}.")
    return width // heads
