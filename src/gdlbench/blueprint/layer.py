"""A layer maps signals to signals. It is built from its input space and states its output's."""

from collections.abc import Callable, Iterable
from typing import Any

from torch import nn

from gdlbench.blueprint.signal import Signal, Space
from gdlbench.errors import InputError


class Layer(nn.Module):
    """The identity, and the base of every layer. `self.space` describes the output."""

    #: The name by which a model's YAML asked for it.
    alias = ""
    #: In training it runs the same kernels on any batch of the same shapes, padded or not, so a
    #: GPU can record a step once. We never assume this of a layer from outside the package.
    replayable = True

    def __init__(self, space: Space) -> None:
        super().__init__()
        self.space = space

    def forward(self, signal: Any) -> Signal:
        return signal


LayerFactory = Callable[[Space], Layer]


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
