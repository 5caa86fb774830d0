"""Two common layers that quietly break a symmetry, for the audit to find."""

import torch
from torch import nn
from torch_geometric.nn import TopKPooling

from gdlbench.blueprint import Layer, Space
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.domains.sets.signal import Clouds


class Positions(Layer):
    """Adds a learnt vector to each element according to its row, as a language model does."""

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.embedding = nn.Parameter(0.1 * torch.randn(*space.extent, space.width))

    def forward(self, signal: Clouds) -> Clouds:
        return signal.with_values(signal.values + self.embedding)


class TopK(Layer):
    """Keeps the better-scoring half of each graph's nodes."""

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.pool = TopKPooling(space.width)

    def forward(self, signal: Graphs) -> Graphs:
        values, edges, edge_values, owner, *_ = self.pool(
            signal.values, signal.edges, signal.edge_values, signal.owner
        )
        return Graphs.pack(values, edges, owner.bincount(), edge_values)
