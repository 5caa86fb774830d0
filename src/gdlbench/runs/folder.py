"""Reading a run folder. Imports no torch."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from gdlbench.config.documents import load_yaml
from gdlbench.config.schema import Config
from gdlbench.data import named
from gdlbench.errors import InputError
from gdlbench.instantiate import user_code
from gdlbench.runs.links import require_contained
from gdlbench.runs.schema import DataInfo, Results
from gdlbench.storage import read_json
from gdlbench.tasks.metrics import MetricInfo


@dataclass(frozen=True)
class RunFolder:
    """A run on disk. `train` returns one, and `RunFolder.open` opens one.

    Attributes:
        path: The folder.
        trusted: Whether the code that it names may be imported, and its files may lead anywhere.
    """

    path: Path
    trusted: bool = field(default=False, compare=False)

    @classmethod
    def open(cls, path: Path | str, *, trust: bool = False) -> Self:
        """Open the finished run at `path`. Without `trust`, its files must lie within it."""
        run = cls(Path(path), trust)
        if not run.finished:
            began = (run.path / "run.json").exists()
            reason = "has not finished: repeat its command" if began else "is not a run folder"
            if inner := next(run.path.glob("*/results.json"), None) or next(
                run.path.glob("runs/*/results.json"), None
            ):
                reason = f"holds several runs. Name one of them, such as {inner.parent}"
            raise InputError(f"{path} {reason}.")
        if not trust:
            require_contained(run.path)
        return run

    @property
    def finished(self) -> bool:
        """Whether all fits have ended and the results are written."""
        return (self.path / "results.json").exists()

    def json(self, name: str) -> Any:
        """The contents of one of its JSON files, such as `"splits.json"`."""
        try:
            return read_json(self.path / name)
        except (OSError, ValueError) as error:
            raise InputError(f"The run folder is damaged: {self.path / name}: {error}") from None

    @cached_property
    def config(self) -> Config:
        """The settings that it was trained with, as in `run.config.optim.lr`."""
        try:
            return Config.parse(load_yaml(self.path / "config.yaml"))
        except OSError as error:
            raise InputError(f"The run folder is damaged: {self.path}: {error}") from None

    @cached_property
    def results(self) -> dict[str, Any]:
        """results.json, with the scores under `"test"` and those of each fit under `"fits"`."""
        return Results.read(self.path / "results.json").model_dump()

    @cached_property
    def data(self) -> dict[str, Any]:
        """data.json, which describes the dataset, its task and how it was prepared."""
        return DataInfo.read(self.path / "data.json").model_dump()

    @property
    def user_code(self) -> list[str]:
        """The code from outside gdlbench that loading the run would import."""
        loaded = self.config.model_dump(by_alias=True, include={"domain", "data", "model"})
        return sorted(set(user_code([loaded, self.data["task"]["spec"]])))

    @property
    def sources(self) -> list[Path]:
        """The user's files and folders that the run was trained on, as far as they are known."""
        path = self.config.data.options.get("path")
        paths = [Path(str(own)) for own in (path, self.config.protocol.path) if own]
        keys: list[named.Key] = [self.data["fingerprint"], *paths]
        return [*paths, *(source for key in keys for source in named.sources(key))]

    def fit_folder(self, fold: int, seed: int) -> Path:
        """The folder with the weights, the curve and the predictions of one fit."""
        return self.path / "fits" / f"fold{fold}-seed{seed}"

    @property
    def fit_folders(self) -> list[Path]:
        """The folder of each fit, in the order of `results["fits"]`."""
        return [self.fit_folder(fit["fold"], fit["seed"]) for fit in self.results["fits"]]

    @cached_property
    def metrics(self) -> dict[str, MetricInfo]:
        """The metrics of the run's task, by their key in the scores."""
        return {m.key: m for m in (MetricInfo(**own) for own in self.data["task"]["metrics"])}

    @property
    def metric(self) -> MetricInfo:
        """The metric that heads a summary and ranks a sweep."""
        return self.metrics[self.results["metric"]]

    def tested(self, metric: MetricInfo) -> tuple[Any, ...]:
        """A test score or None, followed by the two ends of its interval if it has one."""
        results = self.results
        scores = results["targets"].get(metric.target, {}) if metric.target else results["test"]
        return scores.get(metric.name), *(results["intervals"]["test"].get(metric.key) or ())

    @property
    def merit(self) -> tuple[float, float] | None:
        """A key that sorts runs by their validation score, if they have one. Higher is better."""
        validation = self.results["validation"]
        return self.metric.merit(validation) if validation else None
