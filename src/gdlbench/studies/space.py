"""The words of `tune`, read into a search space. Imports no torch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gdlbench.config.catalogue import CONFIG_GROUPS, PACKAGED, user_folder
from gdlbench.config.compose import compose
from gdlbench.config.documents import load_yaml
from gdlbench.config.launcher import launched, split_launcher
from gdlbench.config.overrides import TEXT_KEYS, Override, latest, spelt
from gdlbench.config.schema import Config
from gdlbench.errors import InputError, unknown

TRIALS, MAX_TRIALS = 20, 10_000
SEARCHABLE = ("model", "optim", "data.", "trainer.max_epochs", "trainer.keep", "trainer.gradient")

#: A setting's choices as they would be typed, or its `low`, `high` and `log`.
Axis = list[str] | dict[str, Any]
Space = dict[str, Axis]


@dataclass(frozen=True)
class Search:
    fixed: list[str]
    space: Space
    trials: int
    prune: bool
    config_dir: Path | str | None
    #: Gives the config of the fixed overrides and of those that it is called with.
    configure: Callable[..., Config]
    #: The default space suits every model, because it skips what one lacks.
    is_default: bool

    @classmethod
    def parse(cls, words: Sequence[str], config_dir: Path | str | None = None) -> Self:
        search = cls.read(words, config_dir)
        for override in map(Override.parse, search.fixed):
            if override.prefix == "~" and override.key not in CONFIG_GROUPS:
                raise InputError(f"tune saves an experiment file, which cannot hold {override}.")
        if not (search := search.suited()).space:
            raise InputError("Nothing is left to search. Give a setting several values, as a,b,c.")
        return search

    @classmethod
    def read(cls, words: Sequence[str], config_dir: Path | str | None) -> Self:
        """The space as it is written, whatever the model."""
        words, launcher = split_launcher(words)
        given = latest([f"trials={TRIALS}", "prune=true", *words])
        trials, prune, name = (
            given.pop("trials").value,
            given.pop("prune").value,
            given.pop("search", None),
        )
        if type(trials) is not int or not 0 < trials <= MAX_TRIALS:
            raise InputError(f"trials must be a whole number from 1 to {MAX_TRIALS:,}.")
        if not isinstance(prune, bool):
            raise InputError("prune must be true or false.")
        space = {key: found for key, o in given.items() if (found := swept(o))}
        fixed = [str(o) for key, o in given.items() if key not in space]
        added = [key for key in space if given[key].prefix == "+"]
        fixed += [f"+{key}={ends(space[key])[0]}" for key in added]  # so that a trial can set it
        is_default = not name and not space
        if name or is_default:
            stored = read_space(name.text if name else "default", config_dir)
            space = {key: stored[key] for key in stored if key not in given} | space
        for key in space:
            if not key.startswith(SEARCHABLE) or key in TEXT_KEYS:
                raise InputError(f"{key} cannot be searched: only the model and its recipe can.")

        def configure(*values: str) -> Config:
            return launched(compose([*fixed, *values], config_dir), launcher)

        return cls(fixed, space, trials, prune, config_dir, configure, is_default)

    def suited(self) -> Self:
        unseen = [key for key in self.space if key.startswith(("model.trees", "model.forest"))]
        if unseen and self.configure().model.forest:
            raise InputError(
                f"{unseen[0]} cannot be searched here, since a trial trains the network without "
                "its forest. Give it one value, or sweep it with train -m."
            )
        if not self.is_default:
            return self
        self.configure()  # a wrong override fails here, and is not taken for a missing setting
        return replace(self, space={k: v for k, v in self.space.items() if self.takes(k)})

    def without_recipe(self) -> Self:
        """For a model with no parameters to train, on which only its own settings act."""
        return replace(self, space={k: v for k, v in self.space.items() if k.startswith("model")})

    def takes(self, key: str) -> bool:
        try:
            for value in ends(self.space[key]):
                self.config({key: value})
        except InputError:
            return False
        return True

    def words(self, values: Mapping[str, Any]) -> list[str]:
        return [*self.fixed, *(f"{key}={value}" for key, value in values.items())]

    def config(self, values: Mapping[str, Any]) -> Config:
        return self.configure(*(f"{key}={value}" for key, value in values.items()))

    def probes(self) -> dict[str, Config]:
        """A config for each choice and each end of a range, so that a typo shows at once."""
        firsts = {key: ends(axis)[0] for key, axis in self.space.items()}
        found = {}
        for key, axis in self.space.items():
            for value in ends(axis):
                try:
                    config = self.config(firsts | {key: value})
                except InputError:  # it may only clash with another setting
                    config = self.config({key: value})
                found[f"{key}={value}"] = config
        return found


def ends(axis: Axis) -> list[Any]:
    return axis if isinstance(axis, list) else [axis["low"], axis["high"]]


def swept(override: Override) -> Axis | None:
    """Hydra's sweeps: `a,b`, `range(2,5)`, `interval(0,1)` and `tag(log,interval(1e-4,1e-1))`."""
    if override.key in TEXT_KEYS or not (parsed := override.parsed()).is_sweep_override():
        return None
    if parsed.is_discrete_sweep():
        return [choice.text for choice in override.alternatives()]
    sweep: Any = parsed.value()
    return span(override.key, {"low": sweep.start, "high": sweep.end, "log": "log" in sweep.tags})


def span(key: str, given: dict[str, Any]) -> dict[str, Any]:
    low, high, log = given.get("low"), given.get("high"), given.get("log", False)
    numbers = isinstance(low, int | float) and isinstance(high, int | float)
    if not numbers or not given.keys() <= {"low", "high", "log"} or not isinstance(log, bool):
        raise InputError(f"{key} needs a list of choices, or {{low: 0.1, high: 1, log: true}}.")
    if not given["low"] < given["high"] or (log and given["low"] <= 0):
        raise InputError(f"{key}: low must be below high, and above 0 on a log scale.")
    return {"low": low, "high": high, "log": log}


def read_space(name: str, config_dir: Path | str | None) -> Space:
    """A file, or NAME.yaml in a `search` folder of --config-dir or of our own configs."""
    roots = filter(None, (PACKAGED, user_folder(config_dir)))
    known = {path.stem: path for root in roots for path in (root / "search").glob("*.yaml")}
    path = Path(name).expanduser()
    if not path.is_file() and name not in known:
        raise unknown("search space", name, known)
    path = path if path.is_file() else known[name]
    try:
        contents = OmegaConf.to_container(load_yaml(path, OmegaConf.create))
    except (OmegaConfBaseException, OSError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    if not isinstance(contents, dict):
        raise InputError(f"{path} must map each setting to its choices or its range.")
    space: Space = {}
    for key, axis in axes(contents):
        if space.setdefault(key, axis) is not axis:
            raise InputError(f"{path} gives {key} twice.")
    return space


def axes(contents: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for step, axis in contents.items():
        key = f"{prefix}{step}"
        if isinstance(axis, list) and axis:
            yield key, [spelt(choice, quoted=False) for choice in axis]
        elif isinstance(axis, dict) and axis and not axis.keys() & {"low", "high"}:
            yield from axes(axis, f"{key}.")
        else:
            yield key, span(key, axis if isinstance(axis, dict) else {})
