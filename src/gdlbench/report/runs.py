"""What a report reads of a run folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gdlbench.errors import InputError
from gdlbench.instantiate import user_code
from gdlbench.runs.claim import decisive
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.schema import AuditRecord, GroupFinding

#: What may differ between runs that are pooled, beside what changes no result: the seeds, and
#: what only changes the rounding. The data is left to its fingerprint, the protocol to its splits.
POOLED_OVER = (
    *("seed", "domain.", "protocol.", "data."),
    *("trainer.threads", "trainer.accelerator", "trainer.auto_steps", "trainer.auto_epochs"),
)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Files from a run folder are input, and may hold anything."""
    try:
        yield
    except (OSError, LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None


@dataclass(frozen=True)
class Fit:
    fold: int
    seed: int
    test: float | None
    folder: Path

    def table(self, name: str) -> pd.DataFrame:
        with reading(self.folder / name):
            return pd.read_csv(self.folder / name, dtype=float)


class Run:
    """A finished run, checked once so that its tables cannot fail later."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self.folder = folder = RunFolder.open(path)
        with reading(path):
            data, results, identity = folder.data, folder.results, folder.json("run.json")
            self.config, self.metric = folder.config, folder.metric
            self.dataset, self.protocol, self.task = data["name"], data["protocol"], data["task"]
            self.labels, self.test_samples = data["labels"] or [], data["test_samples"]
            #: The labels and the figure of each target by its name, which is "" for the only one.
            self.targets = self.task["targets"] or {"": self.task | {"labels": self.labels}}
            self.parameters, self.seconds = results["parameters"], results["seconds"]["train"]
            self.test, self.score = results["test"], float(results["test"][self.metric.key])
            self.baseline = results["baseline"].get(self.metric.key)
            self.validation = results["validation"].get(self.metric.key)
            #: Sorts runs, the best first. Test data has no part in it.
            self.rank = tuple(-value for value in folder.merit or (0, 0))
            self.fits = [self.fit(record) for record in results["fits"]]
            self.symmetry = {name: GroupFinding(**c) for name, c in results["symmetry"].items()}
            #: Only runs that share this are ranked together.
            self.benchmark = (
                str(identity["data"]),
                str(identity["splits"]),
                self.config.protocol.fold,
                self.config.data.transform_train,
                self.config.data.transform_test,
            )
            self.code = sorted(identity["code"].items())

    def fit(self, record: dict[str, Any]) -> Fit:
        fold, seed, score = record["fold"], record["seed"], record["test"].get(self.metric.key)
        return Fit(fold, seed, score, self.folder.fit_folder(fold, seed))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The model and its recipe, by dotted key."""
        # The size that a model sees of each sample is chosen after the data is prepared.
        recipe = "data.batch_size", "data.augment", self.config.domain.dimension
        return {
            key: value
            for key, value in decisive(self.config.model_dump(by_alias=True)).items()
            if key in recipe or not key.startswith(POOLED_OVER)
        }

    def domain(self) -> Any:
        """For drawing samples, which alone needs torch."""
        if names := sorted(user_code(self.config.domain.model_dump(by_alias=True))):
            raise InputError(f"the run names code that a report never imports: {', '.join(names)}.")
        from gdlbench.domains import load_domain

        return load_domain(self.config.domain)

    def drawing(self) -> Callable[..., None]:
        with reading(self.path / "data.json"):
            draw = self.domain().drawing(self.folder.data["preparation"])
        if draw is None:
            raise InputError(f"the domain {self.config.domain.name} has no drawing.")
        return draw

    @property
    def target(self) -> str:
        """What the user calls the targets, if they have a name."""
        return ", ".join(self.targets) or str(self.config.data.options.get("target") or "")

    @property
    def audited(self) -> bool:
        return (self.path / "audit.json").exists()

    @cached_property
    def audit(self) -> AuditRecord | None:
        return AuditRecord.read(self.path / "audit.json") if self.audited else None
