"""A domain is a folder here and its YAML. Nothing outside this package branches on the domain."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gdlbench.blueprint import Blueprint, Group, Layer, Signal, Space
from gdlbench.blueprint.build import Layers, common_layers, construct, factory
from gdlbench.blueprint.module import Module
from gdlbench.blueprint.pointwise import Channelwise
from gdlbench.config.schema import DomainConfig, ModelConfig
from gdlbench.data.batches import Padding
from gdlbench.data.dataset import Source
from gdlbench.data.reader import Reader
from gdlbench.errors import InputError, unknown
from gdlbench.groups.averaging import Symmetrized
from gdlbench.instantiate import resolve
from gdlbench.tasks.task import Task

BUILT_IN = ("sets", "graphs", "grids", "atoms")


@dataclass(frozen=True)
class Domain:
    """What a domain brings, each part under the name that YAML uses for it."""

    signal: type[Signal]
    groups: Mapping[str, Group]
    layers: Layers
    datasets: Mapping[str, Callable[..., Source]]
    #: Draws a batch of one sample in a cell of a matplotlib figure.
    draw: Callable[..., None] | None = None
    #: Cuts the pieces of one sample down to what a picture can show, around the points whose field
    #: `truth` is not blank. With it, `draw` takes a colour for each point as a fourth argument.
    excerpt: Callable[[Any], Signal] | None = None
    #: Random changes for training that are not one of the groups.
    augmentations: Mapping[str, Callable[[Any], Signal]] = field(default_factory=dict)
    #: Prepares files for `predict`, as it did for training.
    reader: type[Reader] | None = None
    padding: Padding = field(default_factory=Padding)

    def network(self, model: ModelConfig, space: Space, task: Task) -> Blueprint:
        """The model's `blueprint` or, with `symmetrize`, its average over a group as one layer."""
        if not (name := model.symmetrize):
            return self.blueprint(model, space, task)
        if name not in self.groups:
            raise unknown("model.symmetrize", name, self.groups)
        inner = self.blueprint(model, space, task)
        averaged = partial(Symmetrized, network=inner, name=name, group=self.groups[name])
        blocks, readout = (averaged, Layer) if inner.space.extent else (Layer, averaged)
        return Blueprint(space, blocks, readout, Layer, None, task.field_type, model.standardise)

    def blueprint(self, model: ModelConfig, space: Space, task: Task) -> Blueprint:
        """The model as its YAML has it. For a task on points, a plain aggregate is left out."""
        if model.target:
            make = resolve("model", model.target, {})
            options = {"make": make, "args": model.args, "width": task.width, "place": task.place}
            module = partial(construct, "module", Module, options)
            return Blueprint(space, module, Layer, Layer, None, task.field_type, model.standardise)
        layers = {**common_layers(self.signal), **self.layers, **self.task_layers(task)}
        aggregates = (
            isinstance(model.invariant, dict) and model.invariant.get("_target_") == "aggregate"
        )
        invariant = None if aggregates and task.place == "point" else model.invariant
        blocks, readout, head = (factory(s, layers) for s in (model.blocks, invariant, model.head))
        return Blueprint(
            space, blocks, readout, head, task.width, task.field_type, model.standardise
        )

    def task_layers(self, task: Task) -> Layers:
        """Further layers, which depend on what is predicted."""
        return {}

    def adapt(self, network: Blueprint, batches: Iterable[Signal], task: Task) -> None:
        """Fit whatever else of a new network follows from its training data, and is not learnt."""

    def conclude(self, network: Blueprint, batches: Iterable[Signal], task: Task) -> dict[str, str]:
        """Like `adapt`, but once the network is trained, and only for a fit that is tested.

        Gives what the summary should say about it, by heading.
        """
        return {}

    def drawing(self, preparation: Mapping[str, Any]) -> Callable[..., None] | None:
        """`draw`, or a better picture for samples that were prepared in this way."""
        return self.draw

    def interface(self, model: Any) -> Any:
        """An object whose methods a loaded `model` gains, for the programs of this field."""

    def build(self, model: ModelConfig, space: Space, task: Task) -> Blueprint:
        """A new network, unless its design cannot work."""
        for claim in model.claims:
            if not self.groups[claim].claimable and claim != model.symmetrize:
                raise InputError(f"model.claims: {claim} is a probe, which no model can claim.")
        network = self.network(model, space, task)
        for layer in [layer for layer in network.modules() if isinstance(layer, Layer)]:
            layer.load_pretrained()
            if isinstance(layer, Channelwise) and layer.space.type.vectors:
                raise InputError(
                    f"Layer {layer.alias} treats each channel by itself, but here the channels are "
                    "the components of vectors, which a rotation mixes. Make scalars of them first."
                )
        if task.place == "sample" and network.space.extent:
            raise InputError("model.invariant must leave one point: end it with aggregate.")
        if task.place == "point" and not network.space.extent:
            raise InputError(
                f"Each point has a target, but the invariant layer of {model.name} leaves one "
                "point. Choose a model that ends in aggregate, or has no invariant layer."
            )
        return network


def load_domain(config: DomainConfig) -> Domain:
    name = config.target
    if name in BUILT_IN:
        name = f"{__name__}.{name}.DOMAIN"
    return resolve("domain", name, {})
