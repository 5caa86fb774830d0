"""Saving the overrides that a search chose as an experiment file."""

import copy
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from gdlbench.config.assignment import assign
from gdlbench.config.catalogue import (
    CONFIG_GROUPS,
)
from gdlbench.config.compose import choose, compose_groups
from gdlbench.config.overrides import Override
from gdlbench.storage import write_text

HEADER = "# @package _global_\n# the settings that gdlbench tune chose on validation data\n"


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
