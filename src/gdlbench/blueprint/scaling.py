"""Scaling of inputs and targets: fitted on training data alone, and stored with the weights."""

from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor, nn

from gdlbench.blueprint.layer import Layer
from gdlbench.blueprint.signal import Signal, Space


class Standardise(Layer):
    """Gives measured channels mean 0 and deviation 1.

    A channel that training never saw switched on is silenced, so a one-hot vocabulary is in
    effect that of the training data.
    """

    mean: Tensor
    gain: Tensor

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.register_buffer("mean", torch.zeros(space.width))
        self.register_buffer("gain", torch.ones(space.width))

    def fit(self, batches: Iterable[Signal], measured: list[int]) -> None:
        count, sums = 0, torch.zeros(2, self.space.width, dtype=torch.float64)
        for batch in batches:
            rows = batch.values.flatten(0, -2).double()
            count += len(rows)
            sums += torch.stack([rows.sum(0), rows.square().sum(0)]).cpu()
        mean, square = sums / count
        deviation = (square - mean**2).clamp(min=0).sqrt()
        varies = deviation > 1e-6 * mean.abs()
        self.gain.copy_(square > 0)
        self.gain[: batch.coordinate_channels] = 1  # a flat cloud can be tilted
        self.gain[measured] = torch.where(varies, 1 / deviation, 0)[measured].to(self.gain)
        self.mean[measured] = mean[measured].to(self.mean)

    def forward(self, signal: Signal) -> Signal:
        # Not with_values: these are still the input's channels, and the group acts on them so.
        return replace(signal, values=(signal.values - self.mean) * self.gain)


class Rescale(nn.Module):
    """Puts a regression's output in the target's units. The identity until it is fitted."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(()))
        self.register_buffer("deviation", torch.ones(()))

    def fit(self, targets: Tensor) -> None:
        self.mean.fill_(targets.mean().item())
        self.deviation.fill_(targets.std().item() or 1.0)

    def forward(self, outputs: Tensor) -> Tensor:
        outputs = outputs.to(self.mean.dtype)
        return outputs * self.deviation + self.mean if outputs.shape[1] == 1 else outputs
