"""Experiment files: saving overrides as one, and keeping one model's settings from the others."""

import copy
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from gdlbench.config.catalogue import (
    CONFIG_GROUPS,
    experiment_contents,
    experiment_groups,
)
from gdlbench.config.compose import STRUCTURE, assign, choose, compose, compose_groups
from gdlbench.config.overrides import Override, spelt
from gdlbench.config.schema import Config
from gdlbench.runs.folder import RunFolder
from gdlbench.storage import write_text

HEADER = "# @package _global_\n# the settings that gdlbench tune chose on validation data\n"
#: What a search can choose for one model, beside its knobs. Models share all else of the data.
RECIPE = "optim.", "trainer.", "data.batch_size", "data.augment"


def write_experiment(words: Sequence[str], config_dir: Path | None, folder: Path) -> str:
    """Make `folder` a --config-dir that holds the experiment, and give the experiment's name."""
    overrides = [*map(Override.parse, words)]
    chosen = choose(overrides, config_dir)
    before = compose_groups(chosen, config_dir)
    after = copy.deepcopy(before)
    for override in overrides:
        if override.is_text and override.value:
            literal = Override(override.key, override.value.replace("${", "\\${"))
            assign(after, literal, verbatim=True)
        elif override.key not in CONFIG_GROUPS:
            assign(after, override)

    parents = [chosen.pop("experiment")] if "experiment" in chosen else []
    defaults = [*parents, "_self_", *({f"override /{g}": name} for g, name in chosen.items())]
    for group in CONFIG_GROUPS:
        if config_dir and (config_dir / group).is_dir():
            shutil.copytree(config_dir / group, folder / group, dirs_exist_ok=True)
    name = "_".join(["tuned", *parents])
    (folder / "experiment").mkdir(exist_ok=True)
    contents = {"defaults": defaults} | changes(before, after)
    text = yaml.safe_dump(contents, sort_keys=False, allow_unicode=True)
    write_text(folder / "experiment" / f"{name}.yaml", HEADER + text)
    return name


def changes(before: Any, after: Any) -> Any:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    return {k: changes(before.get(k), v) for k, v in after.items() if before.get(k, ...) != v}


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
