"""Loggers. Only the parent process has one, and each job has its own."""

import csv
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gdlbench.config.schema import Config, LoggerConfig
from gdlbench.execution.wandb_runs import finish_wandb, start_wandb, sync_command, whereabouts
from gdlbench.storage import write_text
from gdlbench.text import csv_text

log = logging.getLogger(__name__)


class Tracker:
    """Records a job's epochs. Without any, the run folder still has the curves and the results."""

    #: Where the record went, for the closing summary.
    note = ""

    def log(self, fit: str, row: dict[str, float]) -> None:
        pass

    def finish(self, results: dict[str, Any] | None) -> None:
        """Without results, the job failed or was interrupted."""


class Trackers(Tracker):
    def __init__(self, parts: list[Tracker]) -> None:
        self.parts, self.note = parts, "".join(part.note for part in parts)

    def log(self, fit: str, row: dict[str, float]) -> None:
        for part in self.parts:
            part.log(fit, row)

    def finish(self, results: dict[str, Any] | None) -> None:
        for part in self.parts:
            part.finish(results)


class CsvTracker(Tracker):
    """Appends each epoch of each fit to one file, which can be watched as it grows.

    Lightning's CSVLogger would delete that file when a job resumes.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / "metrics.csv"
        self.path.touch()
        self.header = next(csv.reader(self.path.read_text("utf-8").splitlines()), [])

    def log(self, fit: str, row: dict[str, float]) -> None:
        values = {"fit": fit, **row}
        if new := [name for name in values if name not in self.header]:  # a callback may add some
            self.header += new
            _, _, rows = self.path.read_text("utf-8").partition("\n")
            write_text(self.path, csv_text([self.header]) + rows)
        with self.path.open("a", newline="", encoding="utf-8") as file:
            file.write(csv_text([[values.get(name, "") for name in self.header]]))


class TensorBoardTracker(Tracker):
    """Each fit is a run of TensorBoard's, with a step for each epoch."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "tensorboard"
        self.writers: dict[str, Any] = {}

    def log(self, fit: str, row: dict[str, float]) -> None:
        from torch.utils.tensorboard import SummaryWriter

        epoch = int(row["epoch"])
        if fit not in self.writers:  # purging hides the epochs that a resumed fit repeats
            self.writers[fit] = SummaryWriter(str(self.folder / fit), purge_step=epoch)
        for name in row.keys() - {"epoch"}:
            self.writers[fit].add_scalar(name, row[name], epoch)

    def finish(self, results: dict[str, Any] | None) -> None:
        for writer in self.writers.values():
            writer.close()


class WandbTracker(Tracker):
    def __init__(self, logger: LoggerConfig, folder: Path, fits: int, **description: Any) -> None:
        self.run: Any = None
        self.several = fits > 1
        with self.dispensable():
            self.run = start_wandb(logger, folder, **description)
            if fits:
                self.run.define_metric("*", step_metric="epoch")
            self.note = whereabouts(self.run)

    @contextmanager
    def dispensable(self) -> Iterator[None]:
        """A fault in W&B must not cost the training."""
        try:
            yield
        except Exception as error:
            rest = (
                f"\nTo upload what W&B has recorded: {sync_command(self.run)}" if self.run else ""
            )
            log.warning("W&B failed, so only the folder holds the results: %s%s", error, rest)
            self.run = None

    def log(self, fit: str, row: dict[str, float]) -> None:
        prefix = f"{fit}/" if self.several else ""
        if self.run:
            with self.dispensable():
                self.run.log({key if key == "epoch" else prefix + key: v for key, v in row.items()})

    def finish(self, results: dict[str, Any] | None) -> None:
        summary = {k: v for k, v in (results or {}).items() if k not in ("fits", "format")}
        if self.run:
            with self.dispensable():
                self.run.summary.update(summary)
                finish_wandb(self.run, exit_code=1 if results is None else 0)


def send_figures(logger: LoggerConfig, folder: Path, figures: dict[str, Path]) -> str:
    """A W&B run of a report's figures, in the group of the runs in `folder`."""
    if not logger.wandb or not figures:
        return ""
    tracker = WandbTracker(logger, folder, 0, name="report", group=folder.name, job_type="report")
    if tracker.run:
        with tracker.dispensable():
            from wandb import Image

            tracker.run.log({name: Image(str(path)) for name, path in figures.items()})
    tracker.finish({})
    return tracker.note


def start_tracker(config: Config, folder: Path, name: str, group: str | None, fits: int) -> Tracker:
    logger = config.logger
    parts: list[Tracker] = [CsvTracker(folder)] if logger.csv else []
    if logger.tensorboard:
        parts.append(TensorBoardTracker(folder))
    if logger.wandb:
        settings = {k: v for k, v in config.plain().items() if k not in ("code", "out")}
        parts.append(WandbTracker(logger, folder, fits, name=name, group=group, config=settings))
    return Trackers(parts)
