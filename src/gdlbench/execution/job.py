"""A job is a plan at work in its run folder."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from gdlbench.config.schema import Config
from gdlbench.execution.hardware import environment, require_gpus, settle_trainer
from gdlbench.runs.claim import Claim, differences
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.overlap import HASHES
from gdlbench.storage import write_json, write_tensors, write_text
from gdlbench.training.fit import Fit
from gdlbench.training.plan import Plan
from gdlbench.training.results import pooled, summarise
from gdlbench.training.tables import sample_table, tested_table


class Job:
    """`fits` are all the run's fits, finished or not. `error` is the first that one of them met."""

    fits: list[Fit]

    def __init__(self, plan: Plan, folder: Path, name: str, started: float) -> None:
        self.plan, self.name, self.started = plan, name, started
        self.run = RunFolder(folder)
        self.error: BaseException | None = None
        self.claim = Claim(folder / "run.json", plan.identity, differences)

    @property
    def pending(self) -> list[Fit]:
        return [fit for fit in self.fits if not fit.record.exists()]

    @contextmanager
    def claimed(self, fits_in_command: int, *, lock: bool = True) -> Iterator[None]:
        """Hold the folder, filled in anew or to be resumed."""
        folder = self.run.path
        hardware = settle_trainer(self.plan.config.trainer, fits_in_command)
        with self.claim.acquired(lock=lock) as header:
            if not (folder / "config.yaml").exists():
                self.write_header(header, self.plan.config.updated(trainer=hardware))
            # Threads and precision are the stored ones, whatever this machine would choose.
            stored = self.run.config.trainer.model_dump(include=set(hardware))
            self.config = self.plan.config.updated(trainer=stored)
            if not self.config.trainer.launcher and not self.run.finished:
                require_gpus(self.config.trainer)
            seeds = range(self.config.seed, self.config.seed + self.config.seeds)
            recipes = self.config.recipes
            self.fits = [
                Fit(
                    self.config.following(recipes[fold]) if recipes else self.config,
                    self.plan.data,
                    split,
                    fold,
                    seed,
                    self.run.fit_folder(fold, seed),
                    repr(self.started),
                )
                for seed in seeds
                for fold, split in self.plan.folds.items()
            ]
            yield

    def write_header(self, header: dict[str, Any], config: Config) -> None:
        folder, plan = self.run.path, self.plan
        write_json(folder / "run.json", header | environment(config.trainer))
        plan.describe_data().write(folder / "data.json")
        write_json(folder / "model.json", plan.stages)
        write_json(folder / "splits.json", [split.plain() for split in plan.splits], indent=None)
        write_tensors(folder / HASHES, plan.dataset.hashes)
        if "path" in config.data.options and plan.dataset.names:
            write_text(folder / "samples.csv", sample_table(plan.dataset))
        plan.copy_code(folder / "code")
        text = yaml.safe_dump(config.plain(), sort_keys=False, allow_unicode=True)
        write_text(folder / "config.yaml", text)

    def finish(self) -> None:
        results = summarise(self.plan, self.fits, time.time() - self.started)
        if self.plan.dataset.one_row_each:
            table = tested_table(self.plan.dataset, pooled(self.plan, self.fits, "test"))
            write_text(self.run.path / "test_predictions.csv", table)
        results.write(self.run.path / "results.json")
