"""An experiment file in a comparison, where its settings are for one model and not the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gdlbench.config.catalogue import (
    experiment_contents,
    experiment_groups,
)
from gdlbench.config.compose import STRUCTURE, choose, compose, compose_groups
from gdlbench.config.overrides import Override, spelt
from gdlbench.config.schema import Config
from gdlbench.runs.folder import RunFolder

#: What a search can choose for one model, beside its knobs. Models share all else of the data.
RECIPE = "optim.", "trainer.", "data.batch_size", "data.augment"


@dataclass(frozen=True)
class Experiment:
    name: str
    config_dir: Path | None

    @cached_property
    def contents(self) -> dict[str, Any]:
        return experiment_contents(self.name, self.config_dir)

    @cached_property
    def groups(self) -> dict[str, str]:
        return experiment_groups(self.name, self.config_dir)

    @cached_property
    def tuning(self) -> dict[str, Any]:
        """The findings of the search that wrote it, if one did."""
        if not self.config_dir or not (self.config_dir / "tuning.json").exists():
            return {}
        found = RunFolder(self.config_dir).json("tuning.json")
        return found if found.get("experiment") == self.name else {}

    @property
    def winners(self) -> list[RunFolder]:
        """The run of each fold's winner in that search."""
        folder = self.config_dir or Path()
        return [RunFolder.open(folder / own["folder"]) for own in self.tuning.get("winners", [])]

    @cached_property
    def model(self) -> str | None:
        """The model that it was written for."""
        return self.groups.get("model") or next((w.config.model.name for w in self.winners), None)

    def for_other_model(self, words: Sequence[str]) -> Config:
        """The config of `words`, in which another model keeps its own settings.

        The data, the protocol and a recipe from a parent file stay the experiment's.
        """
        chosen = choose([*map(Override.parse, words)], self.config_dir)
        alone = {g: name for g, name in (self.groups | chosen).items() if g != "experiment"}
        given, own = (compose_groups(groups, self.config_dir) for groups in (chosen, alone))
        own = own | {"model": {"args": {}, "standardise": True} | own["model"]}
        kept = {*own["model"], *(key for key in STRUCTURE if key != "_target_")}
        keys = [f"model.{key}" for key in given["model"] if key in kept]
        keys += [f"optim.{key}" for key in self.contents.get("optim", {}) if self.model]
        keys += [key for key in self.tuning.get("settings", {}) if key.startswith(RECIPE)]
        undone = [
            f"{key}={spelt(own[section].get(name), quoted=True)}"
            for key in keys
            for section, name in [key.split(".", 1)]
            if own[section].get(name) != given[section].get(name)
        ]
        values = compose([*undone, *words], self.config_dir).plain()
        for knob in given["model"].keys() - kept:
            del values["model"][knob]
        return Config.parse(values)
