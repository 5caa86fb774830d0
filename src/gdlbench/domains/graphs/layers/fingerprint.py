"""The chemist's baseline: counts of the neighbourhoods that occur in a graph."""

import torch
from torch import Tensor, nn

from gdlbench.blueprint import Layer, Signal, Space
from gdlbench.data.hashing import hash_rows
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.errors import InputError


class Fingerprint(Layer):
    """An invariant layer without weights: log(1 + count) of each hashed neighbourhood.

    As in extended-connectivity fingerprints (Rogers and Hahn 2010), a neighbourhood is a node's
    colour after 0 to `radius` rounds of refinement. It starts from labels, not measurements.
    """

    def __init__(self, space: Space, bits: int = 2048, radius: int = 2) -> None:
        if bits < 1 or radius < 0:
            raise InputError(f"fingerprint: bits={bits} must be from 1, radius={radius} from 0.")
        super().__init__(Space(bits))
        self.radius = radius
        self.is_label: Tensor = nn.Buffer(torch.ones(space.width, dtype=torch.bool))

    def set_measured(self, channels: list[int]) -> None:
        of_nodes = [channel for channel in channels if 0 <= channel < len(self.is_label)]
        self.is_label[of_nodes] = False

    def colours(self, graphs: Graphs) -> Tensor:
        """[nodes, 1 + radius]"""
        labels = (graphs.values == 1) & self.is_label.to(graphs.values.device)
        bonds, colours = hash_rows(graphs.edge_values == 1), [hash_rows(labels)]
        for _ in range(self.radius):
            colours.append(graphs.refined(colours[-1], 1, bonds))
        return torch.stack(colours, dim=1)

    def forward(self, signal: Graphs) -> Signal:
        if has_stored_labels(signal):
            key = "colours", self.radius, *self.is_label.tolist()
            colours = signal.remembered(key, self.colours)
        else:
            colours = self.colours(signal)
        slots = (signal.owner[:, None] * self.space.width + colours % self.space.width).flatten()
        counts = signal.values.new_zeros(len(signal) + 1, self.space.width)  # and one for padding
        counts.view(-1).index_add_(0, slots, counts.new_ones(len(slots)))
        return Signal(counts[:-1].add_(1).log_())


def has_stored_labels(signal: Graphs) -> bool:
    """Whether the labels are still the dataset's. A GPU hashes sooner than it answers that."""
    if signal.origin is None or signal.rows is None or not signal.values.is_cpu:
        return False
    stored = signal.origin.values
    return stored.is_cpu and torch.equal(
        signal.values == 1, stored.index_select(0, signal.rows) == 1
    )
