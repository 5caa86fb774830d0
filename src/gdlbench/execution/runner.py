"""Every command that trains is a list of jobs, whose fits go to one executor."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from gdlbench.config.schema import Config
from gdlbench.execution.executor import Executor
from gdlbench.execution.job import Job
from gdlbench.execution.loggers import Tracker, start_tracker
from gdlbench.interrupts import interruptible
from gdlbench.runs.claim import locked
from gdlbench.training.fit import Progress
from gdlbench.training.plan import make_plans

#: Each lock is an open file, so the jobs of a larger sweep share one.
MAX_LOCKS = 100

#: Takes the share of all the work that is done, and a few words on the latest.
Display = Callable[[float, str], None]


def make_jobs(
    configs: Mapping[str, Config], folders: Sequence[Path], started: float | None = None
) -> list[Job]:
    """A job for each named config. All are checked before any begins."""
    plans, started = make_plans(list(configs.values())), started or time.time()
    jobs = [Job(*parts, started) for parts in zip(plans, folders, configs, strict=True)]
    for job in jobs:
        job.claim.check()
    return jobs


class Runner:
    """Takes jobs to their end. One that fails gets its `error`, and the others go on."""

    def __init__(self, jobs: Sequence[Job], group: str | None = None) -> None:
        self.jobs, self.group = jobs, group
        self.trackers: dict[Job, Tracker] = {}
        #: Where each job's logger put its record.
        self.notes: dict[Job, str] = {}

    def run(self, display: Callable[[], AbstractContextManager[Display]]) -> None:
        with ExitStack() as stack:
            stack.enter_context(interruptible())
            homes = {job.run.path.parent for job in self.jobs}
            if together := len(self.jobs) > MAX_LOCKS and len(homes) == 1:
                stack.enter_context(locked(homes.pop()))
            count = sum(job.plan.fit_count for job in self.jobs)
            for job in self.jobs:
                stack.enter_context(job.claimed(count, lock=not together))
            fits = [fit for job in self.jobs for fit in job.pending]
            self.owner = {fit.folder: job for job in self.jobs for fit in job.fits}
            self.shares = {fit.folder: 0.0 for fit in fits}
            stack.callback(self.close_all)
            executor = stack.enter_context(Executor(fits))
            self.show = stack.enter_context(display())
            for job in self.jobs:
                self.conclude(job)
            for fit, error in executor.run(
                fits, self.on_progress, lambda f: not self.owner[f.folder].error
            ):
                job = self.owner[fit.folder]
                job.error = job.error or error
                self.conclude(job)

    def tracker(self, job: Job) -> Tracker:
        if job not in self.trackers:
            arguments = job.config, job.run.path, job.name, self.group, len(job.fits)
            self.trackers[job] = start_tracker(*arguments)
            self.notes[job] = self.trackers[job].note
        return self.trackers[job]

    def on_progress(self, progress: Progress) -> None:
        job = self.owner[progress.fit]
        self.shares[progress.fit] = progress.share
        if progress.row and not job.error:
            self.tracker(job).log(progress.fit.name, progress.row)
        self.show(sum(self.shares.values()) / len(self.shares), job.name)

    def conclude(self, job: Job) -> None:
        """Write the job's results if its last fit has ended, and close its record if it is over."""
        if job.run.finished or (job in self.notes and job not in self.trackers):
            return
        if job.error or not job.pending:
            self.tracker(job)
            if not job.error:
                job.finish()
            self.close(job)

    def close_all(self) -> None:
        for job in list(self.trackers):
            self.close(job)

    def close(self, job: Job) -> None:
        self.trackers.pop(job).finish(job.run.results if job.run.finished else None)
