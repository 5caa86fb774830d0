"""Atoms in space: graphs with positions, on which E(3) and the permutations act."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from gdlbench.blueprint import Blueprint, Signal, Space
from gdlbench.blueprint.build import Layers
from gdlbench.config.schema import ModelConfig
from gdlbench.domains import Domain
from gdlbench.domains.atoms import datasets, drawing
from gdlbench.domains.atoms.layers.convolutions import PaiNN, SchNet
from gdlbench.domains.atoms.layers.embedding import Atomwise, Embedding
from gdlbench.domains.atoms.layers.moments import Angles, Moments, Pairs
from gdlbench.domains.atoms.network import Atomistic
from gdlbench.domains.atoms.readers.frames import extra
from gdlbench.domains.atoms.readers.reader import AtomReader
from gdlbench.domains.atoms.signal import Atoms
from gdlbench.groups.euclidean import Reflection, Rotation, Translation
from gdlbench.groups.permutation import Permutation
from gdlbench.tasks.task import Task


class AtomDomain(Domain):
    """Each model, a user's module too, is `Atomistic`. For forces, it gives only an energy."""

    def task_layers(self, task: Task) -> Layers:
        """These make vectors only where the target is one."""
        vectors = bool(task.field_type.vectors)
        return {
            "moments": partial(Moments, vectors=vectors),
            "atomwise": partial(Atomwise, vectors=vectors),
        }

    def blueprint(self, model: ModelConfig, space: Space, task: Task) -> Blueprint:
        plain = super().blueprint(model, space, task.direct)
        return Atomistic(plain, space, task, getattr(model, "aggregation", "auto"))

    def build(self, model: ModelConfig, space: Space, task: Task) -> Blueprint:
        for part in _atomistic(network := super().build(model, space, task)):
            part.is_strict = False
        return network

    def adapt(self, network: Blueprint, batches: Iterable[Signal], task: Task) -> None:
        for part in _atomistic(network):
            part.fit(batches, task)

    def interface(self, model: Any) -> Any:
        return extra(f"{__name__}.calculator").RunCalculator(model)


def _atomistic(network: Blueprint) -> list[Any]:
    return [part for part in network.modules() if isinstance(part, Atomistic)]


DOMAIN = AtomDomain(
    signal=Atoms,
    groups={
        "rotation": Rotation(),
        "reflection": Reflection(),
        "translation": Translation(),
        "permutation": Permutation("relabellings of the atoms"),
    },
    layers={
        "embedding": Embedding,
        "schnet": SchNet,
        "painn": PaiNN,
        "pairs": Pairs,
        "angles": Angles,
    },
    datasets={"frames": datasets.frames, "clusters": datasets.clusters, "files": datasets.files},
    reader=AtomReader,
    draw=drawing.draw,
)
