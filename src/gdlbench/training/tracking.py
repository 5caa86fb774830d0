"""Loggers. Only the parent process has one, and each job has its own."""

import csv
import logging
import os
import shlex
from functools import cache
from pathlib import Path
from typing import Any

from gdlbench.config.schema import Config

log = logging.getLogger(__name__)
ANSWER_SECONDS = 3


class Tracker:
    """`logger=none`. The run folder holds the curves and the results all the same."""

    #: Where the record went, for the closing summary.
    note = ""

    def log(self, fit: str, row: dict[str, float]) -> None:
        pass

    def finish(self, results: dict[str, Any] | None) -> None:
        """Without results, the job failed or was interrupted."""


class CsvTracker(Tracker):
    """Appends each epoch of each fit to one file, which can be watched as it grows."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "metrics.csv"

    def log(self, fit: str, row: dict[str, float]) -> None:
        with self.path.open("a", newline="") as file:
            header = [] if file.tell() else [["fit", *row]]
            csv.writer(file).writerows([*header, [fit, *row.values()]])


class WandbTracker(Tracker):
    def __init__(
        self, config: Config, folder: Path, name: str, group: str | None, fits: int
    ) -> None:
        # Read when wandb is imported and when its service starts.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb

        def start(mode: Any) -> Any:
            settings = wandb.Settings(
                console="off",
                disable_code=True,
                disable_git=True,
                host="gdlbench",
                x_disable_meta=True,
                x_disable_stats=True,
                x_disable_machine_info=True,
                x_save_requirements=False,
                symlink=False,
                init_timeout=3 * ANSWER_SECONDS if mode == "online" else 90,
                finish_timeout=60,
            )
            return wandb.init(
                project=config.logger.project,
                entity=config.logger.entity,
                tags=config.logger.tags,
                name=name,
                group=group,
                config={k: v for k, v in config.plain().items() if k not in ("code", "out")},
                dir=folder,
                mode=mode,
                reinit="create_new",
                settings=settings,
            )

        try:
            self.run = start(mode := wandb_mode())
        except wandb.Error as error:
            if mode != "online":
                raise
            log.warning("W&B refused the run (%s), so it is recorded offline.", error)
            self.run = start("offline")
        self.run.define_metric("*", step_metric="epoch")
        self.several = fits > 1
        if self.run.offline:
            self.note = f"wandb sync {shlex.quote(os.path.relpath(self.run.settings.sync_dir))}"
        elif not self.run.disabled:
            self.note = self.run.url

    def log(self, fit: str, row: dict[str, float]) -> None:
        prefix = f"{fit}/" if self.several else ""
        self.run.log({key if key == "epoch" else prefix + key: v for key, v in row.items()})

    def finish(self, results: dict[str, Any] | None) -> None:
        if results:
            self.run.summary.update(
                {k: v for k, v in results.items() if k not in ("fits", "format")}
            )
        self.run.finish(exit_code=0 if results else 1)


@cache
def wandb_mode() -> str:
    """Online only for a user who is logged in to a server that answers."""
    import requests
    import wandb

    settings = wandb.setup().settings
    if settings.mode != "online":
        return "disabled" if settings.mode == "disabled" else "offline"
    try:
        if wandb.login(prompt=False, verify=False):
            answer = requests.post(f"{settings.base_url}/graphql", timeout=ANSWER_SECONDS)
            return "online" if answer.status_code < 500 else "offline"
    except (requests.RequestException, wandb.Error):
        pass
    return "offline"


def start_tracker(config: Config, folder: Path, name: str, group: str | None, fits: int) -> Tracker:
    if config.logger.name == "wandb":
        return WandbTracker(config, folder, name, group, fits)
    return CsvTracker(folder) if config.logger.name == "csv" else Tracker()
