"""The runs that reproduce the poster, as configs/reproduce.yaml lists them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from gdlbench.config.catalogue import PACKAGED
from gdlbench.config.compose import compose
from gdlbench.config.overrides import latest
from gdlbench.config.schema import Config
from gdlbench.errors import InputError, unknown

FOLDS = 5  # so that each of the many splits has the poster's proportions


@dataclass(frozen=True)
class Poster:
    budget: str
    settings: dict[str, Any]
    #: The chosen experiments, by domain.
    experiments: dict[str, dict[str, Any]]
    overrides: list[str]
    config_dir: str | None
    #: Of all the poster's runs, so that its experiments can be run in one folder one at a time.
    folder_names: list[str]

    @classmethod
    def parse(cls, words: Sequence[str], config_dir: str | None) -> "Poster":
        poster = yaml.safe_load((PACKAGED / "reproduce.yaml").read_bytes())
        overrides = latest(words)
        if fixed := sorted(overrides.keys() & {"model", "experiment", "data"}):
            raise InputError(f"reproduce chooses {fixed[0]} itself. For another, use train.")
        budget = overrides.pop("budget").text if "budget" in overrides else "poster"
        if budget not in poster["budgets"]:
            raise unknown("budget", budget, poster["budgets"])
        domains = overrides.pop("domain").text.split(",") if "domain" in overrides else None
        experiments = {}
        for domain in domains or poster["experiments"]:
            if domain not in poster["experiments"]:
                raise unknown("domain", domain, poster["experiments"])
            experiments[domain] = poster["experiments"][domain]
        rest = [str(override) for override in overrides.values()]
        runs = [run for listed in poster["experiments"].values() for run in listed["runs"]]
        names = [folder_name(run, many_splits=many) for run in runs for many in (False, True)]
        return cls(budget, poster["budgets"][budget], experiments, rest, config_dir, names)

    @property
    def label(self) -> str:
        changed = [word for word in self.overrides if not word.startswith(("out=", "logger"))]
        return self.settings["label"] + (f" Changed: {' '.join(changed)}." if changed else "")

    def configs(self, *, many_splits: bool = False) -> dict[str, Config]:
        """The single runs, or those over many splits, by the name of their folder."""
        repeats = self.settings["repeats"]
        folds = ["protocol=kfold", f"protocol.folds={FOLDS}", f"protocol.repeats={repeats}"]
        return {
            folder_name(run, many_splits=many_splits): compose(
                [
                    f"experiment={run['experiment']}",
                    *self.settings["overrides"][domain],
                    *(folds if many_splits else []),
                    *self.overrides,
                ],
                self.config_dir,
            )
            for domain, experiment in self.experiments.items()
            if not many_splits or experiment.get("many_splits")
            for run in experiment["runs"]
        }


def folder_name(run: dict[str, Any], *, many_splits: bool = False) -> str:
    name = run["experiment"].removeprefix("poster_")
    return f"{name}_many_splits" if many_splits else name
