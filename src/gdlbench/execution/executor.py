"""Runs fits: here if one worker is enough, else in worker processes that are reused."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch

from gdlbench.errors import RunError
from gdlbench.execution.hardware import worker_count
from gdlbench.execution.slurm import run_on_cluster
from gdlbench.execution.worker import run_fit
from gdlbench.training.ddp import SINGLE_PROCESS, Rank
from gdlbench.training.fit import Fit, Report

Outcome = tuple[Fit, BaseException | None]

KILLED = "Its worker was killed, perhaps for lack of memory. Try a lower data.batch_size."

_worker: dict[str, Any] = {}


def start_worker(events: Any, numbers: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when we stop
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _worker.update(report=events.put, gpu=numbers.get())
    threading.Thread(target=die_with_parent, daemon=True).start()


def die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def work(fit: Fit, rank: Rank = SINGLE_PROCESS) -> None:
    try:
        run_fit(fit, rank=rank, **_worker)
    except SystemExit:  # how Lightning answers a SIGTERM
        os._exit(1)


class Executor:
    """Enter it before anything starts a thread: its workers may be forked."""

    def __init__(self, fits: Sequence[Fit]) -> None:
        """Sized for `fits`, though it can run any others with their threads and devices."""
        trainers = [fit.config.trainer for fit in fits]
        self.launcher = next((trainer.launcher for trainer in trainers), [])
        self.side_by_side = min([len(fits), *map(worker_count, trainers)])
        self.workers = max([self.side_by_side, *(int(trainer.devices) for trainer in trainers)])
        # A fork saves importing torch again, but OpenMP's threads and CUDA do not survive one.
        can_fork = sys.platform == "linux" and not torch.cuda.is_available()
        single_threaded = all(trainer.threads == 1 for trainer in trainers)
        self.method = "fork" if can_fork and single_threaded else "spawn"
        self.pool: Any = None

    def __enter__(self) -> Self:
        if self.workers > 1 and not self.launcher:
            self.start(self.method)
        return self

    def __exit__(self, *_: object) -> None:
        if self.pool:
            self.stop()

    def start(self, method: str) -> None:
        context: Any = multiprocessing.get_context(method)
        self.events, numbers = context.SimpleQueue(), context.SimpleQueue()
        self.numbers = numbers  # a spawned worker can open it only while it lives here
        for number in range(self.workers):
            numbers.put(number)
        self.pool = ProcessPoolExecutor(self.workers, context, start_worker, (self.events, numbers))
        self.pool.submit(int)  # starts the workers

    def stop(self) -> None:
        # Every write is atomic, so a worker can be stopped anywhere.
        for process in list(self.pool._processes.values()):
            process.kill()
        self.pool.shutdown(cancel_futures=True)

    def restart(self) -> None:
        self.stop()
        self.start("spawn")

    def run(
        self, fits: Sequence[Fit], report: Report, wanted: Callable[[Fit], bool] = lambda _: True
    ) -> Iterator[Outcome]:
        """Each fit as it ends, with its error if it failed. One no longer `wanted` is skipped."""
        queue = (fit for fit in fits if wanted(fit))
        if self.launcher:
            yield from run_on_cluster(list(queue), report)
        elif not self.pool:
            yield from ((fit, self.run_here(fit, report)) for fit in queue)
        elif self.side_by_side < 2 or any(fit.config.trainer.devices != 1 for fit in fits):
            yield from ((fit, self.run_alone(fit, report)) for fit in queue)
        else:
            yield from self.run_side_by_side(queue, report)

    def run_here(self, fit: Fit, report: Report) -> BaseException | None:
        threads = torch.get_num_threads()
        try:
            run_fit(fit, report)
        except Exception as error:
            return error
        finally:
            torch.set_num_threads(threads)
        return None

    def run_alone(self, fit: Fit, report: Report) -> BaseException | None:
        """With a worker for each of its devices, and nothing beside it."""
        size = int(fit.config.trainer.devices)
        with TemporaryDirectory() as folder:
            ranks = [Rank(index, size, Path(folder, "rendezvous")) for index in range(size)]
            running = {self.submit(fit, rank) for rank in ranks}
            while running:
                running -= (ended := self.ended(running, report))
                if error := next(filter(None, (future.exception() for future in ended)), None):
                    # The others may be waiting for this rank, and would do so for ever.
                    self.restart()
                    return RunError(KILLED) if isinstance(error, BrokenProcessPool) else error
        return None

    def run_side_by_side(self, queue: Iterator[Fit], report: Report) -> Iterator[Outcome]:
        running: dict[Future[None], Fit] = {}
        while True:
            # One more than the workers, so that none waits while we are busy with an outcome.
            while len(running) <= self.workers and (fit := next(queue, None)):
                running[self.submit(fit)] = fit
            if not running:
                return
            ended = self.ended(set(running), report)
            if not any(isinstance(future.exception(), BrokenProcessPool) for future in ended):
                yield from ((running.pop(future), future.exception()) for future in ended)
                continue
            # One death takes all the workers with it. Only the fit that dies alone has failed.
            self.restart()
            for fit in running.values():
                yield fit, None if fit.record.exists() else self.run_alone(fit, report)
            running.clear()

    def submit(self, fit: Fit, rank: Rank = SINGLE_PROCESS) -> Future[None]:
        try:
            return self.pool.submit(work, fit, rank)
        except BrokenProcessPool as error:
            future: Future[None] = Future()
            future.set_exception(error)
            return future

    def ended(self, running: set[Future[None]], report: Report) -> set[Future[None]]:
        """Those that end within a moment. What they have reported is passed on first."""
        done = wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done
        while not self.events.empty():
            report(self.events.get())
        return done
