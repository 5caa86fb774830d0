"""A study's folder, and its trials: fits that are given no test sample."""

import hashlib
import json
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from gdlbench.config.schema import Config
from gdlbench.errors import InputError
from gdlbench.execution.executor import Executor
from gdlbench.execution.hardware import settle_trainer
from gdlbench.execution.job import Job
from gdlbench.execution.runner import Display, Runner
from gdlbench.interrupts import interruptible
from gdlbench.runs.claim import Claim, changed, differences
from gdlbench.storage import read_json
from gdlbench.studies.frontend import Frontend
from gdlbench.tasks.metrics import MetricInfo
from gdlbench.training.fit import Fit, Progress
from gdlbench.training.plan import Plan


def validation_scores(trial: Fit) -> dict[str, Any]:
    """Those of a finished trial. It has none if it diverged."""
    row = read_json(trial.record)
    return {k.removeprefix("validation_"): v for k, v in row.items() if k.startswith("validation_")}


def merit(trial: Fit, metric: MetricInfo) -> tuple[float, float]:
    scores = validation_scores(trial)
    return metric.merit(scores) if scores else (-math.inf, -math.inf)


def study_differences(stored: dict[str, Any], asked: dict[str, Any]) -> list[str]:
    changes = changed(stored["settings"], asked["settings"])
    for name in [name for name in asked["plans"] if name in stored["plans"]]:
        changes += differences(stored["plans"][name], asked["plans"][name])
    if not changes and stored["plans"].keys() != asked["plans"].keys():
        changes.append("the models have changed")
    return changes


def require_validation(plan: Plan, otherwise: str = "") -> None:
    if not all(len(split.validation) for split in plan.folds.values()):
        raise InputError(
            "Settings are chosen on validation data, but a fold has none. "
            f"Raise protocol.validation{otherwise}."
        )


class Study:
    """`plans` and `settings` say what was asked. A folder that holds anything else is refused."""

    def __init__(
        self, folder: Path, plans: Mapping[str, Plan], settings: dict[str, Any], frontend: Frontend
    ) -> None:
        self.folder, self.plans, self.settings = folder, plans, settings
        self.frontend, self.started = frontend, frontend.started or time.time()
        #: Where the loggers put their records.
        self.notes: list[str] = []

    @contextmanager
    def claimed(self, side_by_side: int) -> Iterator[None]:
        """Hold the folder. Threads and precision are settled once, for trials and runs alike."""
        asked = {
            "settings": json.loads(json.dumps(self.settings)),
            "plans": {name: plan.identity for name, plan in self.plans.items()},
            "hardware": {
                name: settle_trainer(self.frontend.with_workers(plan.config).trainer, side_by_side)
                for name, plan in self.plans.items()
            },
        }
        claim = Claim(self.folder / "study.json", asked, study_differences)
        with interruptible(), claim.acquired() as header:
            self.hardware = header["hardware"]
            yield

    def settled(self, name: str, config: Config) -> Config:
        return self.frontend.with_workers(config).updated(trainer=self.hardware[name])

    def trial(self, name: str, plan: Plan, config: Config, fold: int, label: str) -> Fit:
        """`config` on one of the plan's folds. The label must tell it from the others."""
        split = plan.splits[fold]
        return Fit(
            self.settled(name, config),
            plan.data,
            replace(split, test=split.test[:0]),
            fold,
            config.seed,
            self.folder / "trials" / name / f"fold{fold}-{label}",
            repr(self.started),
        )

    @contextmanager
    def workers(self, sized_for: Sequence[Fit], expected: float) -> Iterator["TrialRunner"]:
        with ExitStack() as stack:
            executor = stack.enter_context(Executor(sized_for))
            yield TrialRunner(executor, stack.enter_context(self.frontend.display()), expected)

    def run(self, runs: Sequence[tuple[str, Plan, str, str]]) -> list[Job]:
        """Test what was chosen. Each run has its plan's name, a plan, a title and a folder."""
        jobs = []
        for name, plan, title, folder in runs:
            settled = replace(plan, config=self.settled(name, plan.config))
            jobs.append(Job(settled, self.folder / "runs" / folder, title, self.started))
        runner = Runner(jobs, self.folder.name)
        runner.run(self.frontend.display)
        self.notes += filter(None, runner.notes.values())
        return jobs


class TrialRunner:
    """Runs batches of trials on the same workers, under one progress bar."""

    def __init__(self, executor: Executor, show: Display, expected: float) -> None:
        self.executor, self.show, self.expected = executor, show, expected
        self.shares: dict[Path, float] = {}

    def run(self, trials: Sequence[Fit]) -> dict[Path, BaseException]:
        """Take each trial to its record, and give the errors of those that failed, by folder."""
        pending = {trial.record: trial for trial in trials if not trial.record.exists()}
        self.shares |= {trial.folder: 1.0 for trial in trials if trial.record not in pending}
        outcomes = self.executor.run(list(pending.values()), self.on_progress)
        return {trial.folder: error for trial, error in outcomes if error}

    def on_progress(self, progress: Progress) -> None:
        self.shares[progress.fit] = progress.share
        self.show(min(1, sum(self.shares.values()) / self.expected), "trials on validation data")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]
