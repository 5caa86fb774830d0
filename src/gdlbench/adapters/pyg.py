"""A PyG batch as directed graphs, with each of its attributes as a field."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch
from torch_geometric.data import Batch, Data

from gdlbench.adapters.adapter import Adapter, Readings, axes, per_sample, unordered
from gdlbench.blueprint import Field, FieldType, Group
from gdlbench.blueprint.fields import Place
from gdlbench.domains import graphs, sets
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.errors import InputError, unknown

NODE_KEYS = ("x", "y", "z", "pos", "normal")
STRUCTURE = ("edge_index", "face", "batch", "ptr")


def place_of(batch: Batch, key: str) -> Place | None:
    """Whether an attribute has a row for each node, each edge or each graph."""
    value = batch[key]
    if key in STRUCTURE or not torch.is_tensor(value) or not value.ndim:
        return None
    edges = None if batch.edge_index is None else batch.num_edges
    on_nodes, on_edges = len(value) == batch.num_nodes, len(value) == edges
    if on_nodes and on_edges:
        on_nodes, on_edges = key in NODE_KEYS or "node" in key, "edge" in key
        if on_nodes == on_edges:
            raise InputError(
                f"These graphs have as many edges as nodes, so {key} could belong to either. "
                f"Name it node_{key} or edge_{key}."
            )
    if on_nodes or on_edges:
        return "point" if on_nodes else "edge"
    return "sample" if len(value) == batch.num_graphs else None


def vector_field(batch: Batch, key: str) -> Field:
    """An attribute whose rows hold vectors one after another."""
    if key not in batch:
        raise unknown("attribute in vectors", key, sorted(set(batch.keys()) - set(STRUCTURE)))
    place, values = place_of(batch, key), batch[key]
    if not place or axes(values) < 2 or values.shape[-1] % 3:
        raise InputError(
            f"To hold vectors, {key} needs floating-point rows of three numbers, or a multiple, "
            "for each node, each edge or each graph."
        )
    vectors = values.reshape(len(values), -1, 3)
    return Field(vectors.mT.flatten(1), place, FieldType(vectors=vectors.shape[1]))


def as_graphs(batch: Batch, vectors: Sequence[str] = ()) -> Graphs:
    """The values are the nodes' numbers, so that a relabelling shows even where all are alike."""
    in_space = batch.pos is not None and batch.pos.shape[1:] == (3,)
    fields = {
        key: Field(batch[key], place)
        for key in batch.keys()  # noqa: SIM118 (a batch iterates over its graphs)
        if (place := place_of(batch, key))
    }
    normals = ["normal"] if in_space and "normal" in batch else []
    fields |= {key: vector_field(batch, key) for key in [*normals, *vectors]}
    positions = fields.pop("pos").values if in_space else None
    floats = [v for v in batch.to_dict().values() if torch.is_tensor(v) and v.is_floating_point()]
    numbers = torch.arange(batch.num_nodes)
    # What is no field stays with the original graphs, and these lead back to them.
    fields["_node"] = Field(numbers - batch.ptr[batch.batch], "point")
    fields["_graph"] = Field(torch.arange(batch.num_graphs), "sample")
    return Graphs.pack(
        numbers[:, None].to(floats[0].dtype if floats else torch.get_default_dtype()),
        numbers.new_zeros(2, 0) if batch.edge_index is None else batch.edge_index,
        batch.ptr.diff(),
        directed=True,
        positions=positions,
        fields=fields,
    )


def as_batch(signal: Graphs, collated: Callable[..., Batch], by_target: bool) -> Batch:
    """The inverse of `as_graphs`. Edges are sorted by their target, or else by their source.

    `collated` makes a batch of the original graphs from their numbers.
    """
    fields = dict(signal.fields)
    batch = collated(*fields.pop("_graph").values.tolist()).clone()
    batch.apply(lambda t: t.to(signal.values.dtype) if t.is_floating_point() else t)
    renamed = (signal.first_nodes[signal.owner] + fields.pop("_node").values).argsort()
    if "face" in batch:
        batch.face = renamed[batch.face]
    order = signal.edges[int(by_target)].argsort(stable=True)
    if batch.edge_index is not None:
        batch.edge_index = signal.edges[:, order]
    if signal.positions is not None:
        batch.pos = signal.positions.clone()
    for key, field in fields.items():
        values = field.values[order] if field.place == "edge" else field.values.clone()
        if field.type.vectors:
            values = values.unflatten(1, (3, -1)).mT.reshape(-1, *batch[key].shape[1:])
        batch[key] = values
    return batch


def read(output: Any, signal: Graphs) -> Readings:
    if isinstance(output, tuple) and len(output) > 3 and axes(output[0]) == 2:
        # What PyG's pooling layers return: features, edges, edge features, each node's graph, …
        values, edges, _, owner, *_ = output
        if (
            torch.is_tensor(edges)
            and len(edges) == 2
            and owner is not None
            and owner.shape == values.shape[:1]
        ):
            return [Graphs.pack(values, edges, owner.bincount())], True
    if axes(output) and len(output) == (nodes := len(signal.values)):
        found = signal.with_values(output.reshape(nodes, -1))
        unsure = nodes in (signal.edges.shape[1], *output.shape[1:])  # edges, or pairs of nodes
        return [found, unordered(output)] if unsure else [found], False
    return per_sample(output, signal)


def adapter(inputs: Data | Sequence[Data], vectors: Sequence[str] = ()) -> Adapter:
    graphs_given = inputs if isinstance(inputs, list | tuple) else [inputs]
    batch = inputs.clone() if isinstance(inputs, Batch) else Batch.from_data_list(graphs_given)
    originals = batch.cpu().detach().to_data_list()
    if added := set(batch.keys()) - set(originals[0].keys()) - {"batch", "ptr", "num_nodes"}:
        raise InputError(f"Set {', '.join(sorted(added))} on each graph, before batching them.")
    signal = as_graphs(batch, vectors)
    groups: dict[str, Group] = dict(graphs.DOMAIN.groups)
    if signal.positions is not None or vectors:
        groups |= {name: group for name, group in sets.DOMAIN.groups.items() if not group.relabels}
    if signal.positions is None:
        groups.pop("translation", None)
    by_target = batch.edge_index is not None and batch.is_sorted(sort_by_row=False)

    @cache
    def collated(*numbers: int) -> Batch:
        return Batch.from_data_list([originals[number] for number in numbers])

    def parse(changed: Batch, like: Graphs) -> Graphs:
        return as_graphs(changed, vectors).with_fields(_graph=like.fields["_graph"])

    return Adapter(signal, groups, lambda own: as_batch(own, collated, by_target), read, parse)
