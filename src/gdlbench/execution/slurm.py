"""Fits as the tasks of a job array. They share nothing with the command but the file system."""

import csv
import os
import pickle
import threading
import time
import traceback
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from gdlbench.config.launcher import launch
from gdlbench.errors import InputError, RunError
from gdlbench.execution.worker import run_fit
from gdlbench.storage import write_text
from gdlbench.training.ddp import Rank
from gdlbench.training.fit import Fit, Progress, Report

#: How long a task goes on without a sign of life from the command. NFS may lag by a minute.
PATIENCE_SECONDS = 120
MAX_TASKS = 1000  # in one array, by Slurm's default


def run_task(folder: Path, number: int) -> None:
    """Runs on a node, once in each of the fit's processes."""
    from submitit import JobEnvironment

    pulse = folder / "pulse"
    if not pulse.exists():
        return
    threading.Thread(target=die_with_command, args=(pulse,), daemon=True).start()
    (folder / f"{number}.started").touch()
    fit, task = pickle.loads((folder / f"{number}.fit").read_bytes()), JobEnvironment()
    rendezvous = folder / f"{number}.rendezvous{os.environ.get('SLURM_RESTART_COUNT', '')}"
    rank = Rank(task.global_rank, task.num_tasks, rendezvous)
    try:
        run_fit(fit, lambda _: None, task.local_rank, rank)
    except Exception as error:
        traceback.print_exc()
        if task.global_rank == 0 or isinstance(error, RunError):
            write_text(folder / f"{number}.error", str(error))


def die_with_command(pulse: Path) -> None:
    last, updated = 0.0, time.monotonic()
    try:
        while time.monotonic() - updated < PATIENCE_SECONDS:
            if last != (last := pulse.stat().st_mtime):
                updated = time.monotonic()
            time.sleep(1)
    finally:
        os._exit(1)


class JobArray(threading.Thread):
    """Hydra's launcher waits for its tasks, so it gets a thread."""

    def __init__(self, fits: list[Fit]) -> None:
        super().__init__(daemon=True)
        home = fits[0].folder.parents[1] / "launcher"
        home.mkdir(parents=True, exist_ok=True)
        self.folder = Path(mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=home))
        self.pulse, self.fits = self.folder / "pulse", fits
        self.error: Exception | None = None
        for number, fit in enumerate(fits):
            (self.folder / f"{number}.fit").write_bytes(pickle.dumps(fit))
        self.pulse.touch()

    def run(self) -> None:
        trainer, task = self.fits[0].config.trainer, partial(run_task, self.folder)
        try:
            launch(trainer.launcher, task, len(self.fits), int(trainer.devices), self.folder)
        except Exception as error:
            self.error = error


def run_on_cluster(fits: list[Fit], report: Report) -> Iterator[tuple[Fit, BaseException | None]]:
    if len({fit.config.trainer.devices for fit in fits}) > 1:
        raise InputError("With a launcher, all jobs must have the same trainer.devices.")
    while fits:
        array = JobArray(fits[:MAX_TASKS])
        waiting = dict(enumerate(array.fits))
        array.start()
        try:
            alive = True
            while alive and waiting:
                array.join(timeout=1)
                alive = array.is_alive()
                array.pulse.touch()
                for number, fit in list(waiting.items()):
                    if fit.record.exists():
                        replay(fit, report)
                        yield waiting.pop(number), None
                    elif (failure := array.folder / f"{number}.error").exists():
                        yield waiting.pop(number), RunError(failure.read_text("utf-8"))
            array.join(timeout=10)
        finally:
            array.pulse.unlink()
        if isinstance(array.error, InputError):
            raise array.error
        if waiting:
            # The launcher gives up at the first task that dies. The others are submitted again.
            first = min(waiting)
            if not (array.folder / f"{first}.started").exists():
                raise RunError(f"The launcher started no fit: {array.error}\nLogs: {array.folder}")
            yield (
                waiting.pop(first),
                RunError(f"Its task died or ran out of time. Logs: {array.folder}"),
            )
        fits = [*waiting.values(), *fits[MAX_TASKS:]]


def replay(fit: Fit, report: Report) -> None:
    """Pass on the epochs of a fit that has ended, for the logger."""
    report(Progress(fit.folder, 1.0))
    if (curve := fit.folder / "curve.csv").exists():
        for row in csv.DictReader(curve.read_text("utf-8").splitlines()):
            scores = {key: float(value) for key, value in row.items()}
            report(Progress(fit.folder, 1.0, scores | {"epoch": int(row["epoch"])}))
