"""Graphs: features X and an adjacency A, on which a permutation P acts as (PX, PAPᵀ)."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from gdlbench.blueprint import Blueprint, Signal, Space
from gdlbench.blueprint.build import Layers, common_layers, factory
from gdlbench.config.schema import ModelConfig
from gdlbench.domains import Domain
from gdlbench.domains.graphs import datasets, drawing
from gdlbench.domains.graphs.blend import Blend
from gdlbench.domains.graphs.layers import (
    attention,
    coarsening,
    convolutions,
    diffpool,
    encodings,
    message_passing,
    pyg,
    sparse,
)
from gdlbench.domains.graphs.layers.fingerprint import Fingerprint
from gdlbench.domains.graphs.layers.forest import Forest
from gdlbench.domains.graphs.molecule_drawing import ATOM_LABELS, draw_molecule
from gdlbench.domains.graphs.padding import GraphPadding
from gdlbench.domains.graphs.readers.reader import GraphReader
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.groups.permutation import Permutation
from gdlbench.tasks.task import Task


class GraphDomain(Domain):
    """A forest may be a model's head or, as `model.forest`, vote beside it."""

    def task_layers(self, task: Task) -> Layers:
        return {"forest": partial(Forest, task=task)}

    def network(self, model: ModelConfig, space: Space, task: Task) -> Blueprint:
        plain = super().network(model, space, task)
        if not model.forest or task.place != "sample":
            return plain
        features = factory(model.forest.features, {**common_layers(Graphs), **self.layers})
        return Blend(plain, features(space), task, model.forest.trees)

    def conclude(self, network: Blueprint, batches: Iterable[Signal], task: Task) -> dict[str, str]:
        if not (isinstance(network, Blend) and task.logits):
            return {}
        if not network.grow(batches, task):
            return {"forest": "left out, as the training data is too large for one"}
        return {"forest": "votes with the network in these scores, but not in the learning curves"}

    def drawing(self, preparation: Mapping[str, Any]) -> Callable[..., None] | None:
        reader = preparation.get("reader", {})
        if all(reader.get("nodes", {}).get(name) for name in ATOM_LABELS):
            return partial(draw_molecule, reader["nodes"], reader["links"])
        return self.draw


DOMAIN = GraphDomain(
    signal=Graphs,
    # Relabelled nodes are no rows of the dataset, in which a recorded step looks up encodings.
    groups={"permutation": Permutation("relabellings of the nodes", replayable=False)},
    layers={
        "gin": message_passing.GIN,
        "gine": convolutions.GINE,
        "gcn": convolutions.GCN,
        "pagerank": convolutions.PageRank,
        "embed": sparse.Embed,
        "gat": convolutions.GAT,
        "sage": diffpool.SAGE,
        "message_passing": message_passing.MessagePassing,
        "pyg": pyg.PyG,
        "attention": attention.Attention,
        "random_walks": encodings.RandomWalks,
        "cycles": encodings.Cycles,
        "diffpool": diffpool.DiffPool,
        "contract": coarsening.Contract,
        "fingerprint": Fingerprint,
    },
    datasets={
        "tu": datasets.tu,
        "motifs": datasets.motifs,
        "network": datasets.network,
        "files": datasets.files,
    },
    reader=GraphReader,
    draw=drawing.draw,
    excerpt=drawing.excerpt,
    padding=GraphPadding(),
)
