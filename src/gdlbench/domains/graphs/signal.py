"""Graphs, packed end to end."""

import dataclasses
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self, cast

import torch
from torch import Tensor
from torch.nn import functional as F

from gdlbench.blueprint.fields import POSITIONS, SCALARS, Place
from gdlbench.blueprint.signal import Reduction, Signal, Space
from gdlbench.blueprint.tracing import traced
from gdlbench.data.hashing import hash_rows, mix
from gdlbench.domains.graphs.isomorphism import isomorphism_keys
from gdlbench.domains.graphs.neighbours import NeighbourSum
from gdlbench.domains.matching import best_match

#: Dense work on a whole dataset is done in parts of at most this many pairs of nodes.
PAIRS_AT_ONCE = 1 << 20


def offsets(counts: Tensor) -> Tensor:
    """[0, c₀, c₀ + c₁, …]"""
    return F.pad(counts.cumsum(0), (1, 0))


def reduce_rows(values: Tensor, index: Tensor, count: int, how: Reduction) -> Tensor:
    """⊕ of the rows that share an index. An index without rows gets zeros."""
    zeros = values.new_zeros(count, values.shape[1])
    if how == "max":
        spread = index[:, None].expand_as(values)
        return zeros.scatter_reduce(0, spread, values, "amax", include_self=False)
    total = zeros.index_add(0, index, values)
    if how == "sum":
        return total
    sizes = index.new_zeros(count).index_add(0, index, torch.ones_like(index))
    return total / sizes.clamp(min=1)[:, None]


@dataclass(frozen=True, eq=False)
class Graphs(Signal):
    """`values` is [nodes, channels]. Make one with `pack`, which derives the other attributes."""

    attributes: ClassVar = {
        "edge_values": ("edge", SCALARS),
        "positions": ("point", POSITIONS),
        "rows": ("point", SCALARS),
    }

    #: [2, edges], as (source, target), sorted by target. Unless `directed`, each is there twice.
    edges: Tensor
    #: [edges, edge channels]; there may be no channels.
    edge_values: Tensor
    #: The number of nodes in each graph.
    sizes: Tensor
    #: The graph of each node.
    owner: Tensor
    #: Node i's incoming edges are `edges[:, starts[i] : starts[i + 1]]`.
    starts: Tensor
    #: [nodes, 3], for a graph in space.
    positions: Tensor | None = None
    directed: bool = False
    #: The graphs from which these were taken, without targets, and each node's row there.
    origin: "Graphs | None" = dataclasses.field(default=None, compare=False)
    rows: Tensor | None = dataclasses.field(default=None, compare=False)

    @classmethod
    def pack(
        cls,
        values: Tensor,
        edges: Tensor,
        sizes: Tensor,
        edge_values: Tensor | None = None,
        *,
        directed: bool = False,
        **more: Any,
    ) -> Self:
        """Graphs from edges in any order, and from `more` attributes such as `positions`.

        Directed edges are kept as they are. An undirected edge counts once, in whichever direction
        it is given; where it is given several times, its features are averaged.
        """
        if edge_values is None:
            edge_values = values.new_zeros(edges.shape[1], 0)
        count, owner = len(values), torch.repeat_interleave(sizes)
        if not directed:
            source, target = torch.cat([edges, edges.flip(0)], dim=1)
            keys, copies = (target * count + source).unique(return_inverse=True)
            edges = torch.stack([keys % count, keys // count])
            edge_values = reduce_rows(edge_values.repeat(2, 1), copies, len(keys), "mean")
        starts = offsets(edges[1].bincount(minlength=count))
        graphs = cls(values, edges, edge_values, sizes, owner, starts, directed=directed, **more)
        return graphs.with_edges(edges) if directed else graphs

    def with_edges(self, edges: Tensor) -> Self:
        """With these ends for its edges, which are then sorted with their fields."""
        order = (edges[1] * len(self.values) + edges[0]).argsort(stable=True)
        return self.map_fields(
            lambda field: field.values[order] if field.place == "edge" else field.values,
            edges=edges[:, order],
            starts=offsets(edges[1].bincount(minlength=len(self.values))),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def space(self) -> Space:
        extent = (int(self.sizes.max()),)
        return Space(self.values.shape[1], extent, self.edge_values.shape[1], self.type)

    def point_counts(self) -> Tensor:
        return self.sizes

    @cached_property
    def first_nodes(self) -> Tensor:
        return offsets(self.sizes)[:-1]

    @property
    def degrees(self) -> Tensor:
        return self.starts.diff()

    @property
    def places(self) -> Tensor:
        """Each node's number within its own graph."""
        return (
            torch.arange(len(self.owner), device=self.owner.device) - self.first_nodes[self.owner]
        )

    def take(self, index: Tensor) -> Self:
        sizes = self.sizes[index]
        owner = torch.repeat_interleave(sizes)
        skipped = (self.first_nodes[index] - offsets(sizes)[:-1])[owner]
        nodes = torch.arange(len(owner), device=index.device) + skipped
        degrees = self.starts[nodes + 1] - self.starts[nodes]
        starts, target = offsets(degrees), torch.repeat_interleave(degrees)
        kept = (self.starts[nodes] - starts[:-1])[target]
        kept += torch.arange(len(target), device=index.device)
        chosen = {"sample": index, "point": nodes, "edge": kept}
        return self.map_fields(
            lambda field: field.values.index_select(0, chosen[field.place]),
            edges=torch.stack([self.edges[0][kept] - skipped[target], target]),
            sizes=sizes,
            owner=owner,
            starts=starts,
            **({"origin": self.as_origin, "rows": nodes} if self.rows is None else {}),
        )

    @cached_property
    def as_origin(self) -> Self:
        return self.without_targets()

    def random_order(self) -> Tensor:
        """One order of all the batch's nodes, which keeps each within its graph."""
        return (self.owner + torch.rand_like(self.owner, dtype=torch.float64)).argsort()

    def points(self, order: Tensor) -> Self:
        """The nodes in another order. Nothing is looked up for them, so an audit sees all anew."""
        graphs = self.map_points(lambda field: field.values[order], origin=None, rows=None)
        return graphs.with_edges(order.argsort()[self.edges])

    def bounds(self, counts: list[int]) -> Tensor:
        """Where batches of these sizes begin and end, in graphs, nodes and edges: a row each."""
        graphs = offsets(torch.tensor(counts, device=self.sizes.device))
        nodes = offsets(self.sizes)[graphs]
        return torch.stack([graphs, nodes, self.starts[nodes]], dim=1)

    def split(self, counts: list[int]) -> list[Self]:
        if len(counts) == 1:
            return [self]
        return [self.between(*ends) for ends in pairwise(self.bounds(counts).tolist())]

    def between(self, start: list[int], end: list[int]) -> Self:
        """The graphs between two rows of `bounds`."""
        graphs, nodes, edges = map(slice, start, end)
        chosen = {"sample": graphs, "point": nodes, "edge": edges}
        return self.map_fields(
            lambda field: field.values[chosen[field.place]],
            edges=self.edges[:, edges] - nodes.start,
            sizes=self.sizes[graphs],
            owner=self.owner[nodes] - graphs.start,
            starts=self.starts[nodes.start : nodes.stop + 1] - edges.start,
        )

    @cached_property
    def memory(self) -> dict[Hashable, Any]:
        return {}

    def remembered(self, key: Hashable, compute: Callable[["Graphs"], Tensor]) -> Tensor:
        """`compute(self)`, a row for each node that its graph's edges alone decide.

        For a batch it is looked up, having been computed once for the whole dataset.
        """
        origin, key = self.origin, (key, self.edge_values.dtype)
        if origin is None or self.rows is None:
            return compute(self)
        if key not in origin.memory:
            rows, found = [], []
            for part in map(origin.take, origin.by_size()):
                rows.append(cast(Tensor, part.rows))
                found.append(compute(replace(part, origin=None).cast(self.edge_values.dtype)))
            origin.memory[key] = torch.cat(found)[torch.cat(rows).argsort()]
        table = origin.memory[key]
        return table.index_select(0, self.rows.to(table.device)).to(self.rows.device)

    def by_size(self) -> list[Tensor]:
        """The graphs' numbers, in groups of like size that are small enough to make dense."""
        sizes, order = self.sizes.sort(descending=True, stable=True)
        starts, listed = [0], sizes.tolist()
        while starts[-1] < len(self):
            starts.append(starts[-1] + max(1, PAIRS_AT_ONCE // listed[starts[-1]] ** 2))
        return list(order.tensor_split(starts[1:-1]))

    def native(self) -> Any:
        """A PyG batch, with each field as an attribute."""
        from torch_geometric.data import Batch

        own = {
            "x": self.values.clone(),  # a module may work in place
            "edge_index": self.edges,
            "edge_attr": self.edge_values.clone() if self.edge_values.shape[1] else None,
            "pos": self.positions,
            "batch": self.owner,
            "ptr": offsets(self.sizes),
        }
        return Batch(**own | {name: field.values for name, field in self.fields.items()})

    def reduce(self, values: Tensor, how: Reduction) -> Tensor:
        return reduce_rows(values, self.owner, len(self), how)

    def spread(self, per_sample: Tensor) -> Tensor:
        return per_sample.index_select(0, self.owner)

    def spread_to(self, place: Place, per_sample: Tensor) -> Tensor:
        spread = super().spread_to(place, per_sample)
        return spread[self.edges[1]] if place == "edge" else spread

    def neighbour_sum(self, values: Tensor) -> Tensor:
        """For each node, the sum of `values` over the sources of its incoming edges."""
        if self.directed or traced():
            return reduce_rows(values[self.edges[0]], self.edges[1], len(values), "sum")
        return NeighbourSum.apply(values, self.edges[0], self.starts)

    def padded(self, values: Tensor, size: int) -> Tensor:
        """Node rows as [graphs, size, channels], with zeros after each graph's last node."""
        dense = values.new_zeros(len(self), size, values.shape[1])
        return dense.index_put((self.owner, self.places), values)

    def adjacency(self, size: int) -> Tensor:
        """[graphs, size, size]"""
        dense, places = self.values.new_zeros(len(self), size, size), self.places
        dense[self.owner[self.edges[1]], places[self.edges[1]], places[self.edges[0]]] = 1
        return dense

    @classmethod
    def flat_width(cls, space: Space) -> int:
        return space.extent[0] * (space.extent[0] + space.width)

    def flattened(self, space: Space) -> Tensor:
        (size,), room = space.extent, max(*space.extent, *self.space.extent)
        parts = self.adjacency(room)[:, :size, :size], self.padded(self.values, room)[:, :size]
        return torch.cat([part.flatten(1) for part in parts], dim=1)

    def gap(self, other: Self) -> Tensor:
        if not torch.equal(self.edges, other.edges):
            return torch.tensor(torch.inf)
        return super().gap(other)

    def aligned_gap(self, other: Self) -> Tensor:
        """Matches nodes by features and surroundings together, so other edges show as a gap."""
        if not torch.equal(self.sizes, other.sizes):
            return torch.tensor(torch.inf)
        scale, sizes = self.values.abs().max(), self.sizes.tolist()
        parts = zip(*(s.surroundings(scale).split(sizes) for s in (self, other)), strict=True)
        gaps = [(ours - theirs[best_match(ours, theirs)]).abs().max() for ours, theirs in parts]
        return torch.stack(gaps).max()

    def surroundings(self, scale: Tensor) -> Tensor:
        """Features, their means over 1 to 3 hops, and structure at the features' `scale`."""
        source, target = self.edges
        structure = [
            self.degrees[:, None].to(self.values),
            self.returns(6),
            reduce_rows(self.edge_values, target, len(self.values), "mean"),
        ]
        hops = [torch.cat([self.values, scale * torch.cat(structure, dim=1)], dim=1)]
        for _ in range(3):
            hops.append(reduce_rows(hops[-1][source], target, len(self.values), "mean"))
        return torch.cat(hops, dim=1)

    def returns(self, steps: int) -> Tensor:
        """The chance that a random walk is back at its node after 1, …, `steps` steps."""
        degrees, own = self.degrees[:, None].clamp(min=1).to(self.edge_values), self.places[:, None]
        walks, found = degrees.new_zeros(len(own), self.space.extent[0]).scatter_(1, own, 1), []
        for _ in range(steps):
            walks = self.neighbour_sum(walks) / degrees
            found.append(walks.gather(1, own))
        return torch.cat(found, dim=1)

    def refined(self, colours: Tensor, rounds: int, edge_colours: Tensor | int = 0) -> Tensor:
        """Integer node colours after `rounds` of Weisfeiler-Leman refinement."""
        source, target = self.edges
        for _ in range(rounds):
            colours = mix(colours.index_add(0, target, mix(colours[source] + edge_colours)))
        return colours

    def digests(self) -> list[bytes]:
        """Equal for graphs that differ only in the numbers of their nodes."""
        nodes = (
            self.values if self.positions is None else torch.cat([self.values, self.positions], 1)
        )
        return isomorphism_keys(self, hash_rows(nodes), hash_rows(self.edge_values))
