"""What the commands that train have in common: a folder, a progress bar, failures, resuming."""

import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gdlbench import IMPORTED_AT
from gdlbench.cli.console import progress_bar
from gdlbench.config.schema import Config
from gdlbench.errors import InputError, Interrupted, RunError
from gdlbench.formatting import shown
from gdlbench.runs.guard import require_only
from gdlbench.runs.output import output_folder
from gdlbench.storage import slug
from gdlbench.text import command_line

if TYPE_CHECKING:
    from gdlbench.execution.runner import Runner


@contextmanager
def resumable(words: Sequence[str], out: str | None, *label: str) -> Iterator[Path]:
    """The command's folder. An interruption inside says how to resume in it."""
    with output_folder(out, *label) as folder:
        try:
            yield folder
        except Interrupted as stop:
            named = f"out={out}" in words  # and not by the time, say
            again = ["gdlbench", *words] + ([] if named else [f"out={shown(folder)}"])
            stop.add_note(f"To resume: {command_line(again)}")
            raise


def subfolders(folder: Path, names: Sequence[str]) -> list[Path]:
    """A numbered folder for each job, with a name that is valid on every system."""
    folders = [folder / f"{number}-{slug(name)}".rstrip("-") for number, name in enumerate(names)]
    require_only(folder, folders)
    return folders


def run_jobs(
    configs: Mapping[str, Config], folders: Sequence[Path], group: str | None = None
) -> "Runner":
    from gdlbench.execution.runner import Runner, make_jobs

    runner = Runner(make_jobs(configs, folders, IMPORTED_AT), group)
    runner.run(progress_bar)
    return runner


def raise_failures(runner: "Runner") -> None:
    raise_errors({job.name: job.error for job in runner.jobs if job.error}, len(runner.jobs))


def raise_errors(errors: Mapping[str, BaseException], jobs: int) -> None:
    """End with an error that lists each job that failed, if any did."""
    for error in errors.values():
        if not isinstance(error, InputError | RunError | OSError):
            traceback.print_exception(error, file=sys.stderr)  # a fault in code needs its place
    if jobs == 1 and errors:
        (error,) = errors.values()
        raise error if isinstance(error, InputError) else RunError(str(error))
    if errors:
        listed = "".join(f"\n  {name}: {error}" for name, error in errors.items())
        raise RunError(f"{len(errors)} of {jobs} jobs failed:{listed}")
