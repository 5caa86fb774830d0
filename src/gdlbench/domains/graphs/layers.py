"""Equivariant layers that pass messages along edges. X is [nodes, channels]."""

import inspect
from typing import Any, get_args

import torch
from torch import nn

from gdlbench.blueprint import Layer, Space
from gdlbench.blueprint.layer import head_width
from gdlbench.blueprint.pointwise import perceptron
from gdlbench.blueprint.signal import Reduction
from gdlbench.domains.graphs.signal import Graphs, reduce_rows
from gdlbench.errors import InputError, unknown


class GIN(Layer):
    """x_i ↦ MLP(x_i + Σ_j x_j) over the neighbours j (Xu et al. 2019, with ε = 0)."""

    def __init__(self, space: Space, width: int) -> None:
        super().__init__(space.with_width(width))
        self.update = perceptron(space.width, width, width)

    def forward(self, signal: Graphs) -> Graphs:
        neighbours = signal.neighbour_sum(signal.values)
        return signal.with_values(self.update(signal.values + neighbours, signal.shares))


class MessagePassing(Layer):
    """The general layer x_i ↦ φ(x_i, ⊕_j ψ(x_i, x_j, e_ij)) (Gilmer et al. 2017)."""

    def __init__(self, space: Space, width: int, by: Reduction = "sum") -> None:
        if by not in get_args(Reduction):
            raise unknown("aggregation of messages", by, get_args(Reduction))
        super().__init__(space.with_width(width))
        self.by = by
        # ψ is ReLU of a linear map, whose node parts are computed once for each node.
        self.ends = nn.Linear(space.width, 2 * width)
        self.edge = nn.Linear(space.edge_width, width, bias=False) if space.edge_width else None
        self.update = perceptron(space.width + width, width, width)

    def forward(self, signal: Graphs) -> Graphs:
        source, target = signal.edges
        sender, receiver = self.ends(signal.values).chunk(2, dim=1)
        messages = sender.index_select(0, source) + receiver.index_select(0, target)
        if self.edge is not None:
            messages = messages + self.edge(signal.edge_values)
        received = reduce_rows(messages.relu(), target, len(signal.values), self.by)
        both = torch.cat([signal.values, received], dim=1)
        return signal.with_values(self.update(both, signal.shares))


class PyG(Layer):
    """The convolution `torch_geometric.nn.<conv>`, with `options` for its constructor.

    One that takes `edge_dim` is given the edge features. `heads` share the width between them.
    """

    replayable = False

    def __init__(self, space: Space, conv: str, width: int, **options: Any) -> None:
        from torch_geometric.nn import conv as library  # slow to import, and often not needed

        names = [name for name in library.__all__ if name.endswith("Conv")]
        if conv not in names:
            raise unknown("PyG convolution", conv, names)
        super().__init__(space)
        maker = getattr(library, conv)
        accepted = inspect.signature(maker).parameters
        edge_option = next((name for name in ("edge_dim", "dim") if name in accepted), None)
        self.uses_edges = bool(edge_option and space.edge_width)
        if edge_option and self.uses_edges:
            options[edge_option] = space.edge_width
        if "concat" in accepted and options.get("concat", True):
            width = head_width(width, options.get("heads", 1))
        # Most take two widths; some a network, for a node or a pair; some keep the width.
        first, inputs = next(iter(accepted)), space.width * (2 if conv == "EdgeConv" else 1)
        sizes: list[Any] = [space.width, width] if "out_channels" in accepted else []
        if first in ("nn", "channels"):
            sizes = [perceptron(inputs, width, width) if first == "nn" else space.width]
        pair = torch.tensor([[0], [1]]), torch.tensor([2]), torch.ones(1, space.edge_width)
        try:
            self.conv = maker(*sizes, **options)
            with torch.no_grad():
                output = self.eval()(Graphs.pack(torch.ones(2, space.width), *pair))
        except Exception as error:
            raise InputError(
                f"Cannot use {conv} with the options {options}: {error}\nGive its other arguments "
                "as options. If it needs more than features and edges, wrap it in your own layer."
            ) from None
        self.train().space = space.with_width(output.values.shape[1])

    def extra_repr(self) -> str:
        return type(self.conv).__name__

    def forward(self, signal: Graphs) -> Graphs:
        features = {"edge_attr": signal.edge_values} if self.uses_edges else {}
        return signal.with_values(self.conv(signal.values, signal.edges, **features))
