"""Printing. Users' text is never read as markup or escape codes, and no path is ever broken."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gdlbench.formatting import table
from gdlbench.text import printable

LOG_SECONDS = 30


class Plain:
    """A stream that passes on text, and spells out what a terminal would obey."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw

    def __getattr__(self, name: str) -> Any:
        return getattr(self.raw, name)

    def write(self, text: str) -> int:
        rest = text.lstrip("\r")  # a download's bar begins by returning to the margin
        self.raw.write(text.removesuffix(rest) + printable(rest))
        return len(text)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    print(table(rows))


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        last = [time.time()]

        def line(share: float, text: str) -> None:
            if time.time() - last[0] > LOG_SECONDS:
                print(f"{share:4.0%} {text}", file=sys.stderr, flush=True)
                last[0] = time.time()

        yield line
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(file=getattr(sys.stderr, "raw", sys.stderr))  # the bar needs escape codes
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda share, text: bar.update(task, completed=share, description=printable(text))
