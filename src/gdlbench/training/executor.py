"""Runs fits: here if one worker is enough, else in worker processes that are reused."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self

import torch

from gdlbench.errors import RunError
from gdlbench.training.events import Progress
from gdlbench.training.fit import Fit, run_fit
from gdlbench.training.hardware import worker_count

Outcome = tuple[Fit, BaseException | None]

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


def work(fit: Fit) -> None:
    run_fit(fit, **_worker)


class Executor:
    """Enter it before anything starts a thread: its workers may be forked."""

    def __init__(self, fits: Sequence[Fit]) -> None:
        """Sized for `fits`, though it can run any others with their threads and devices."""
        trainers = [fit.config.trainer for fit in fits]
        self.workers = min([len(fits), *map(worker_count, trainers)])
        # A fork saves importing torch again, but OpenMP's threads and CUDA do not survive one.
        can_fork = sys.platform == "linux" and not torch.cuda.is_available()
        single_threaded = all(trainer.threads == 1 for trainer in trainers)
        self.method = "fork" if can_fork and single_threaded else "spawn"
        self.pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        if self.workers > 1:
            context: Any = multiprocessing.get_context(self.method)
            self.events, numbers = context.SimpleQueue(), context.SimpleQueue()
            for number in range(self.workers):
                numbers.put(number % max(1, torch.cuda.device_count()))
            self.pool = ProcessPoolExecutor(
                self.workers, context, start_worker, (self.events, numbers)
            )
            self.pool.submit(int)  # starts the workers
        return self

    def __exit__(self, *_: object) -> None:
        if self.pool:
            # Every write is atomic, so a worker can be stopped anywhere.
            for process in list(self.pool._processes.values()):
                process.kill()
            self.pool.shutdown(cancel_futures=True)

    def run(
        self,
        fits: Sequence[Fit],
        report: Callable[[Progress], None],
        wanted: Callable[[Fit], bool] = lambda _: True,
    ) -> Iterator[Outcome]:
        """Each fit as it ends, with its error if it failed. One no longer `wanted` is skipped."""
        queue = (fit for fit in fits if wanted(fit))
        if self.pool:
            yield from self.run_in_pool(self.pool, queue, report)
            return
        threads = torch.get_num_threads()
        for fit in queue:
            error = None
            try:
                run_fit(fit, report)
            except Exception as caught:
                error = caught
            finally:
                torch.set_num_threads(threads)
            yield fit, error

    def run_in_pool(
        self, pool: ProcessPoolExecutor, queue: Iterator[Fit], report: Callable[[Progress], None]
    ) -> Iterator[Outcome]:
        running: dict[Future[None], Fit] = {}
        died = RunError("A worker was killed, perhaps for lack of memory. Try trainer.workers=1.")
        while True:
            # One more than the workers, so that none waits while we are busy with an outcome.
            while len(running) <= self.workers and (fit := next(queue, None)):
                try:
                    running[pool.submit(work, fit)] = fit
                except BrokenProcessPool:
                    yield fit, died
            if not running:
                return
            ended = wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done
            while not self.events.empty():
                report(self.events.get())
            for future in ended:
                error = future.exception()
                yield running.pop(future), died if isinstance(error, BrokenProcessPool) else error
