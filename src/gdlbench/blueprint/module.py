"""An unchanged `nn.Module` as the one layer of a model."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from gdlbench.blueprint.calling import called, constructed
from gdlbench.blueprint.evaluation import last_layer
from gdlbench.blueprint.fields import Place
from gdlbench.blueprint.layer import Layer
from gdlbench.blueprint.signal import Signal, Space
from gdlbench.errors import InputError


class Module(Layer):
    """Calls a module on `signal.native()`, and takes `width` outputs for each sample or point.

    If the module answers for each point but `place` is the sample, its rows are averaged.
    """

    def __init__(
        self,
        space: Space,
        make: Callable[..., Any],
        args: dict[str, Any],
        width: int,
        place: Place,
    ) -> None:
        super().__init__(Space(width, space.extent if place == "point" else ()))
        self.module = constructed(make, args, space.width, width)

    def extra_repr(self) -> str:
        return type(self.module).__name__

    def call(self, signal: Signal) -> Any:
        return called(self.module, signal.native(), signal.values.dtype)

    def features(self, signal: Signal) -> Signal:
        """What the last of its layers with weights gets."""
        _, (rows, *_) = last_layer(self.module, lambda: self.call(signal))
        if len(rows) == len(signal) and rows.ndim == 2:
            return Signal(rows)
        return Signal(signal.reduce(signal.from_native(rows), "mean"))

    def forward(self, signal: Signal) -> Signal:
        output, width = self.call(signal), self.space.width
        if not isinstance(output, Tensor):
            raise InputError(f"The model must return a tensor, not a {type(output).__name__}.")
        if not self.space.extent and output.numel() == len(signal) * width:
            return Signal(output.reshape(-1, width))
        if (values := signal.from_native(output)).shape == (*signal.values.shape[:-1], width):
            on_points = signal.with_values(values)
            return on_points if self.space.extent else Signal(signal.reduce(values, "mean"))
        raise InputError(
            f"The model gives the shape {list(output.shape)} for {len(signal)} samples, but the "
            f"task needs {width} outputs for each {'point' if self.space.extent else 'sample'}. "
            "Let its constructor take in_channels and out_channels."
        )
