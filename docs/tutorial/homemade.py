"""Two layers for the tutorial's exercises. Each looks harmless, and each breaks a symmetry."""

import torch

from gdlbench.blueprint import Layer, Signal, Space
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.domains.sets.signal import Clouds


class Thinning(Layer):
    """Keeps every fourth point of each cloud."""

    def __init__(self, space: Space) -> None:
        self.rows = range(0, space.extent[0], 4)
        super().__init__(space.with_extent(len(self.rows)))

    def forward(self, signal: Clouds) -> Clouds:
        rows = torch.tensor(self.rows, device=signal.values.device)
        return signal.points(rows.expand(len(signal), -1))


class Readout(Layer):
    """Lets the first node of each graph speak for the whole graph."""

    def __init__(self, space: Space) -> None:
        super().__init__(Space(space.width))

    def forward(self, signal: Graphs) -> Signal:
        return Signal(signal.values[signal.first_nodes])
