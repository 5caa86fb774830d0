"""Layers that treat each point by itself, so they commute with any relabelling of the domain."""

from itertools import pairwise

from torch import nn

from gdlbench.blueprint.layer import Layer
from gdlbench.blueprint.signal import Signal, Space


class Pointwise(Layer):
    """x_u ↦ module(x_u) at each point u."""

    def __init__(self, space: Space, module: nn.Module) -> None:
        super().__init__(space)
        self.module = module

    def forward(self, signal: Signal) -> Signal:
        rows = self.module(signal.values.flatten(0, -2))
        return signal.with_values(rows.unflatten(0, signal.values.shape[:-1]))


def perceptron(*widths: int) -> nn.Sequential:
    """The poster's MLP [a, b, …, z]: Linear, BatchNorm and ReLU in turn, then a last Linear."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths[:-1]):
        layers += [nn.Linear(before, after), nn.BatchNorm1d(after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(widths[-2], widths[-1]))


def linear(space: Space, width: int, bias: bool = True) -> Layer:
    return Pointwise(space.with_width(width), nn.Linear(space.width, width, bias=bias))


def norm(space: Space) -> Layer:
    return Pointwise(space, nn.BatchNorm1d(space.width))


def relu(space: Space) -> Layer:
    return Pointwise(space, nn.ReLU())


def norm_relu(space: Space) -> Layer:
    """`[norm, relu]` without the copy between them."""
    return Pointwise(space, nn.Sequential(nn.BatchNorm1d(space.width), nn.ReLU(inplace=True)))


def gelu(space: Space) -> Layer:
    return Pointwise(space, nn.GELU())


def dropout(space: Space, rate: float) -> Layer:
    return Pointwise(space, nn.Dropout(rate))


class Ones(Layer):
    """Forgets the channels. Summed, what is left is the size of the domain."""

    def __init__(self, space: Space) -> None:
        super().__init__(space.with_width(1))

    def forward(self, signal: Signal) -> Signal:
        return signal.with_values(signal.values.new_ones(*signal.values.shape[:-1], 1))
