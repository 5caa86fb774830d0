"""The Transformer's parts: attention over all nodes, and the encoding that shows it the edges."""

import torch
from torch import nn
from torch.nn import functional as F

from gdlbench.blueprint import Layer, Space
from gdlbench.domains.graphs.layers import head_width
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.errors import InputError

MAX_NODES = 6000


def require_small(layer: str, space: Space) -> None:
    if space.extent[0] > MAX_NODES:
        raise InputError(
            f"{layer} looks at each pair of nodes, so it takes graphs of up to {MAX_NODES} nodes; "
            f"the largest here has {space.extent[0]}. Use message passing, such as model=gin."
        )


class Attention(Layer):
    """x_i ↦ W Σ_j softmax_j(q_i·k_j / √d) v_j over all nodes j of i's graph, in several heads."""

    def __init__(self, space: Space, heads: int) -> None:
        require_small("attention", space)
        super().__init__(space)
        self.split = (3, heads, head_width(space.width, heads))
        self.project = nn.Linear(space.width, 3 * space.width)
        self.merge = nn.Linear(space.width, space.width)

    def forward(self, signal: Graphs) -> Graphs:
        (size,) = signal.space.extent
        dense = signal.padded(self.project(signal.values), size)
        query, key, value = dense.unflatten(2, self.split).permute(2, 0, 3, 1, 4)
        real = torch.arange(size, device=dense.device) < signal.sizes[:, None, None, None]
        mixed = F.scaled_dot_product_attention(query, key, value, real).transpose(1, 2)
        return signal.with_values(self.merge(mixed[signal.owner, signal.places].flatten(1)))


class RandomWalks(Layer):
    """Appends log(1 + degree) and random-walk return probabilities (Dwivedi et al. 2022)."""

    def __init__(self, space: Space, steps: int = 8) -> None:
        require_small("random_walks", space)
        super().__init__(space.with_width(space.width + 1 + steps))
        self.steps = steps

    def forward(self, signal: Graphs) -> Graphs:
        degrees = signal.degrees[:, None].to(signal.values).log1p()
        return signal.with_values(
            torch.cat([signal.values, degrees, signal.returns(self.steps)], 1)
        )
