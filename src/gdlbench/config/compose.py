"""Composing a config with Hydra. No Hydra object leaves this module."""

import copy
import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gdlbench.config.assignment import assign
from gdlbench.config.catalogue import (
    CONFIG_GROUPS,
    LIST_GROUPS,
    entries,
    experiment_contents,
    experiment_groups,
    implied_domain,
    require_choice,
    user_files,
    user_folder,
)
from gdlbench.config.equivalents import refuse_habit
from gdlbench.config.interpolation import resolved
from gdlbench.config.overrides import Override, spelt
from gdlbench.config.presets import preset_for
from gdlbench.config.schema import LOGGERS, Config
from gdlbench.config.search_path import config_loader
from gdlbench.errors import InputError, unknown

#: The settings that each model takes without naming them.
COMMON = ("standardise", "symmetrize")
#: The keys of a model that are not knobs.
STRUCTURE = (
    *("name", "domain", "about", "claims", "choices", "blocks", "invariant", "head", "forest"),
    *("_target_", "args", *COMMON),
)


def compose(words: Sequence[str], config_dir: Path | str | None = None) -> Config:
    """The config that `gdlbench train WORDS` would run."""
    folder = user_folder(config_dir)
    overrides = [Override.parse(word) for word in words]
    for override in overrides:
        # Caught here, because without its group the rest of the command would look wrong.
        if (
            override.key not in CONFIG_GROUPS
            and get_close_matches(override.key, CONFIG_GROUPS, cutoff=0.8)
            and "." not in override.key
        ):
            raise unknown("setting", override.key, CONFIG_GROUPS)
        if override.key.startswith(("hydra", "logger.wandb", "model.optimizer", "model.scheduler")):
            refuse_habit(override.key)
    chosen = choose(overrides, folder)
    values = copy.deepcopy(compose_groups(chosen, folder))
    settings = [override for override in overrides if override.key not in CONFIG_GROUPS]
    if any(e.name == chosen.get("model") and not e.titled for e in entries("model", folder)):
        values["model"]["name"] = chosen["model"]  # not that of the model which it starts from
    for key in COMMON:
        if any(override.key == f"model.{key}" for override in settings):
            values["model"].setdefault(key, None)
    defaults = dict(values["model"])
    for override in settings:
        assign(values, override)
    check_knobs(values, defaults)
    values = resolved(values)
    for override in {override.key: override for override in settings}.values():
        if override.is_text:
            assign(values, override, verbatim=True)
    values.pop("suggested", None)  # a dataset's hints, which the model has now taken or left
    for group in ("data", "model"):
        if (home := values[group].get("domain")) not in (None, chosen["domain"]):
            raise InputError(f"This {group} is for domain={home}, not {chosen['domain']}.")
    if values["model"].get("_target_", "") is None:
        raise InputError("model=module needs model._target_, such as my_models.Net.")
    config = Config.parse(values | {"code": [str(f) for f in (folder, Path.cwd()) if f]})
    config.logger.checked()
    if batches := int(config.trainer.fast_dev_run):
        config = config.updated(
            trainer={"max_epochs": 1, "limit_train_batches": batches},
            protocol={"fold": config.protocol.fold or 0},
            logger=dict.fromkeys(LOGGERS, False),
            seeds=1,
        )
    return config


def check_knobs(values: dict[str, Any], defaults: dict[str, Any]) -> None:
    """A model's YAML invents its knobs, so their defaults and their use are all we can go by."""
    model, text = values["model"], repr(values)
    unused = [
        k
        for k in model
        if k not in STRUCTURE and not re.search(rf"\$\{{[\w.]*\.{re.escape(str(k))}\b", text)
    ]
    used = [key for key in model if key not in STRUCTURE and key not in unused]
    for key in unused:
        known = [*used, *STRUCTURE]
        if model[key] != defaults.get(key, ...) or get_close_matches(
            str(key).lower(), known, cutoff=0.8
        ):
            raise unknown("setting", f"model.{key}", (f"model.{name}" for name in known))
    for key in defaults.keys() & used:
        counts = type(defaults[key]) is int and defaults[key] > 0 and "${" not in str(model[key])
        if counts and not (type(model[key]) is int and model[key] > 0):
            raise InputError(
                f"model.{key}={model[key]!r} is not allowed: it should be a whole number from 1."
            )
        if model[key] == [] and key in model.get("choices", {}):
            raise unknown(f"model.{key}", [], model["choices"][key])


def choose(overrides: Sequence[Override], folder: Path | None) -> dict[str, Any]:
    """Each group's choice, checked. The domain may follow from the other choices."""
    keys = {override.key: override for override in overrides}
    chosen: dict[str, Any] = {
        group: choice(o) for group, o in keys.items() if group in CONFIG_GROUPS
    }
    if "domain" in chosen:
        require_choice("domain", chosen["domain"], None, folder)
    elif home := implied_domain(chosen, ("experiment", "data", "model"), folder):
        chosen["domain"] = home
    if "protocol.test" in keys and "protocol.folds" not in keys:
        chosen.setdefault("protocol", "holdout")  # or a small dataset would get folds instead
    for group in chosen.keys() - {"domain"}:
        for name in chosen[group] if isinstance(chosen[group], list) else [chosen[group]]:
            require_choice(group, name, chosen.get("domain"), folder)
    if "domain" not in chosen:
        names = ", ".join(f"domain={entry.name}" for entry in entries("domain", folder))
        raise InputError(f"Choose a domain: {names}.")
    return with_suggestions(chosen, overrides, folder)


def with_suggestions(
    chosen: dict[str, Any], overrides: Sequence[Override], folder: Path | None
) -> dict[str, Any]:
    """With the preset, the default model and the protocol that follow from the data."""

    def section(name: str) -> dict[str, Any]:
        return compose_groups(chosen, folder).get(name) or {}

    if presets := section("suggested").get("presets"):
        given = {o.key[5:]: o.value for o in overrides if o.key.startswith("data.")}
        if preset := preset_for(section("data") | given, presets):
            chosen = chosen | {"preset": preset}
    suggested, settled = section("suggested"), set[str]()
    if name := chosen.get("experiment"):
        settled = {
            *experiment_groups(name, folder),
            *({"protocol"} & {*experiment_contents(name, folder)}),
        }
    if any(override.key in ("protocol.folds", "protocol.repeats") for override in overrides):
        settled.add("protocol")
    groups = [group for group in ("model", "protocol") if group not in settled]
    return {group: suggested[group] for group in groups if suggested.get(group)} | chosen


def choice(override: Override) -> str | list[str]:
    group, value = override.key, override.value
    if group in LIST_GROUPS and (override.prefix == "~" or value in (None, [])):
        return "none"
    if override.prefix == "~":
        raise InputError(f"~{group} would leave the run without one. Use {group}=NAME.")
    is_list = group in LIST_GROUPS and isinstance(value, list)
    return [*map(str, value)] if is_list else str(value)


def compose_groups(chosen: dict[str, Any], folder: Path | None) -> Any:
    words = (f"{group}={spelt(choice, quoted=False)}" for group, choice in chosen.items())
    return composed(tuple(sorted(words)), folder, user_files(folder))


@cache
def composed(words: tuple[str, ...], folder: Path | None, _content: object) -> Any:
    try:
        config = config_loader(folder).load_configuration("train", [*words], RunMode.RUN)
    except (HydraException, OmegaConfBaseException, ValueError, RecursionError) as error:
        reason = (str(error) or str(error.__cause__)).split("\nConfig search path")[0].strip()
        raise InputError(f"Cannot compose {' '.join(words)}: {reason}") from None
    values: Any = OmegaConf.to_container(config)
    plugins = values.pop("hydra")["runtime"]["choices"]
    if {plugins["hydra/launcher"], plugins["hydra/sweeper"]} != {"basic"}:
        raise InputError("Give hydra/launcher on the command line. For a sweeper, use tune.")
    for group in ("data", "model"):
        if not isinstance(values[group], dict):
            raise InputError(f"In a YAML file, {group} must be a mapping, not {values[group]!r}.")
    if "experiment" in values or values["model"].keys() & {"model", "data", "optim", "trainer"}:
        raise InputError(
            "A YAML file that has sections such as model or optim must begin with the line "
            "# @package _global_"
        )
    return values
