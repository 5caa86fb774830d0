"""The words of `compare`, read into a config for each model. Imports no torch."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gdlbench.config.catalogue import user_folder
from gdlbench.config.compose import COMMON, choose, compose
from gdlbench.config.launcher import launched, split_launcher
from gdlbench.config.overrides import Override, latest
from gdlbench.config.schema import Config
from gdlbench.errors import InputError
from gdlbench.studies.experiment import RECIPE, Experiment
from gdlbench.studies.space import Search, ends, swept

SEEDS = 3
LISTS = ("models", "fractions", "sizes")
#: Lists too, unless the models are tuned.
CANDIDATES = ("optim.lr", "trainer.max_epochs")
MAX_VALUES = 20

Changes = dict[str, dict[str, Any]]


def listed(text: str) -> list[str]:
    """The items of `a,b` or `[a,b]`. Commas within an item's own brackets stay."""
    inner = text.strip()[1:-1] if re.fullmatch(r"\[.*\]", text.strip()) else text
    items = (item.strip() for item in re.split(r",(?![^\[]*\])", inner))
    return list(dict.fromkeys(filter(None, items)))


def split_name(name: str) -> tuple[str, list[str], list[str]]:
    """The model, augmentations and overrides in a name such as `mlp+shift+depth=3`."""
    model, *changes = re.split(r"\+(?=[A-Za-z_])", name)
    settings = [c if re.match(r"(?!args\.)\w+\.", c) else f"model.{c}" for c in changes if "=" in c]
    return model, [change for change in changes if "=" not in change], settings


def backbone(name: str) -> tuple[str, ...]:
    """What is left of a model without its augmentation and its averaging over a group."""
    model, _, settings = split_name(name)
    return model, *(s for s in settings if not s.startswith(("model.symmetrize=", "data.augment=")))


@dataclass(frozen=True)
class Request:
    #: The overrides that all models share.
    shared: list[str]
    config_dir: Path | str | None
    launcher: list[str]
    #: The `model.…` overrides, for those models that the user named and that have the setting.
    knobs: list[Override]
    own: dict[str, list[str]]
    #: The budget and the space of all models, if they are tuned.
    search: Search | None

    @classmethod
    def parse(cls, words: Sequence[str], config_dir: Path | str | None = None) -> "Request":
        words, launcher = split_launcher(words)
        overrides = latest([f"seeds={SEEDS}", *words])
        is_tuned = "trials" in overrides or "search" in overrides
        keys = LISTS if is_tuned else LISTS + CANDIDATES
        own = {key: listed(overrides.pop(key).text) for key in keys if key in overrides}
        if "model" in overrides and ("models" in own or "," in overrides["model"].text):
            named = own.get("models", [])
            own["models"] = [
                n for n in listed(overrides.pop("model").text) if n not in named
            ] + named
        search = Search.read([*map(str, overrides.values())], config_dir) if is_tuned else None
        if search:
            overrides = latest(search.fixed)
        elif several := next(filter(swept, overrides.values()), None):
            raise InputError(f"'{several}' gives several values. To tune over them, add trials=20.")
        for key, values in own.items():
            if not 0 < len(values) <= MAX_VALUES:
                raise InputError(f"{key} takes from 1 to {MAX_VALUES} values, as a,b,c.")
        if len(own.get("models", "ab")) < 2:
            raise InputError("A comparison needs two models or more, as in models=gin,gcn.")
        knobs = [overrides.pop(key) for key in list(overrides) if key.startswith("model.")]
        request = cls([*map(str, overrides.values())], config_dir, launcher, knobs, own, search)
        request.check()
        return request

    def check(self) -> None:
        configs = [self.config(name) for name in self.named]
        for knob in self.knobs:
            if not any(str(knob) in knobs for knobs in self.own_knobs.values()):
                self.composed(self.named[0], str(knob))  # an unknown setting fails here
                raise InputError(f"{knob} fits no model. Write it as in models=gin,mlp+width=64.")
        if self.search and not self.search.is_default:
            for key in self.search.space:
                if not key.startswith(("model.", "optim", *RECIPE)):
                    raise InputError(f"{key} cannot be searched: models share their data.")
                if not any(self.can_search(name, key) for name in self.named):
                    self.config(self.named[0], f"{key}={ends(self.search.space[key])[0]}")
                    raise InputError(f"{key} cannot be searched: each model fixes it or lacks it.")
        for key in CANDIDATES:
            for text in self.own.get(key, []):
                self.config(self.named[0], f"{key}={text}")
        if "sizes" in self.own and not configs[0].domain.dimension:
            raise InputError(
                f"sizes= varies the points of a cloud or the side of an image, and domain="
                f"{configs[0].domain.name} has no such setting."
            )
        if "fractions" in self.own and configs[0].protocol.fraction < 1:
            raise InputError("Give fractions= or protocol.fraction, but not both.")
        for changes in self.conditions.values():
            self.config(self.named[0], changes=changes)

    @cached_property
    def domain(self) -> str:
        """It may follow from the first model alone, as in models=gin,mlp."""
        words = [*self.shared, f"model={self.named[0].split('+')[0]}"]
        return choose([*map(Override.parse, words)], user_folder(self.config_dir))["domain"]

    @cached_property
    def experiment(self) -> Experiment | None:
        names = [o.value for o in map(Override.parse, self.shared) if o.key == "experiment"]
        return Experiment(str(names[0]), user_folder(self.config_dir)) if names else None

    def follows_experiment(self, name: str) -> bool:
        """An experiment's knobs are for the model that it chooses, or else for the first."""
        owner = (self.experiment and self.experiment.model) or self.named[0]
        return name.split("+")[0] == owner.split("+")[0]

    @cached_property
    def named(self) -> list[str]:
        """The models that the user named, or else the one model that the others are set against."""
        if "models" in self.own:
            return self.own["models"]
        chosen = [word for word in self.shared if word.startswith("model=")]
        first = chosen[0][6:] if chosen else compose(self.shared, self.config_dir).model.name
        return [first if chosen or not self.experiment else self.experiment.model or first]

    @property
    def conditions(self) -> dict[str, Changes]:
        """Each repetition of the comparison, with what it changes in every model's config."""
        section, _, key = str(self.config(self.named[0]).domain.dimension).partition(".")
        return {
            **{f"fraction={n}": {"protocol": {"fraction": n}} for n in self.values("fractions")},
            **{f"size={n}": {section: {key: n}} for n in self.values("sizes")},
        }

    def values(self, key: str) -> list[Any]:
        values = [Override(key, text).value for text in self.own.get(key, [])]
        if strays := [v for v in values if isinstance(v, bool) or not isinstance(v, int | float)]:
            raise InputError(f"{key} takes numbers, as a,b,c, and not '{strays[0]}'.")
        return sorted(set(values))

    @cached_property
    def own_knobs(self) -> dict[tuple[str, ...], list[str]]:
        """For each named backbone, the knobs that it has. Another MLP's size is matched instead."""
        found = {}
        for name in self.named:
            model = self.composed(name).model
            keys = {*model.model_fields_set, *(["_target_"] if model.target else []), *COMMON}
            if model.invariant == "flatten" and backbone(name) != backbone(self.named[0]):
                keys = {*COMMON}
            found[backbone(name)] = [str(k) for k in self.knobs if k.key.split(".")[1] in keys]
        return found

    def is_matched(self, name: str) -> bool:
        """Whether an MLP takes its width from the first model's parameters."""
        return backbone(name) != backbone(self.named[0]) and self.can_search(name, "model.width")

    def can_search(self, name: str, key: str) -> bool:
        """Whether the model has this setting, and its name leaves it open."""
        model, (section, knob, *_) = self.config(name).model, [*key.split("."), ""]
        has = section != "model" or knob in {*model.model_fields_set, *COMMON}
        return has and not any(setting.startswith(f"{key}=") for setting in split_name(name)[2])

    def search_for(self, name: str, configure: Callable[..., Config]) -> Search | None:
        """The search over the settings that this model has."""
        if not self.search:
            return None
        space = {key: axis for key, axis in self.search.space.items() if self.can_search(name, key)}
        search = replace(self.search, space=space, configure=configure).suited()
        search.probes()
        return search

    def config(self, name: str, *words: str, changes: Changes | None = None) -> Config:
        config = self.composed(name, *self.own_knobs.get(backbone(name), []), *words)
        return launched(config.updated(**changes or {}), self.launcher)

    def composed(self, name: str, *words: str) -> Config:
        """`mlp+shift` is the MLP with that augmentation, and `cnn+depth=2` sets model.depth."""
        model, groups, settings = split_name(name)
        if any(setting.startswith("optim.lr=") for setting in settings):
            raise InputError(f"{name}: each model chooses its learning rate, from optim.lr=a,b,c.")
        if common := [s for s in settings if not s.startswith(("model.", "optim.", "data.aug"))]:
            raise InputError(f"{name}: models share their data and splits, so {common[0]} cannot.")
        if model == "module":  # which is no model until it has its class
            words = (*(str(knob) for knob in self.knobs if knob.key == "model._target_"), *words)
        words = (*self.shared, f"domain={self.domain}", f"model={model}", *words, *settings)
        if self.experiment and not self.follows_experiment(model):
            config = self.experiment.for_other_model(words)
        else:
            config = compose(words, self.config_dir)
        augment = list(dict.fromkeys([*config.data.augment, *groups]))
        return config.updated(data={"augment": augment})
