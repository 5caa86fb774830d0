"""What differs between a study in a notebook and one on the command line. Imports no torch."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gdlbench.config.schema import Config
from gdlbench.runs.output import output_folder

Errors = Mapping[str, BaseException]


def raise_first(errors: Errors, jobs: int) -> None:
    for name, error in errors.items():
        error.add_note(f"That was {name}. {len(errors)} of {jobs} jobs failed.")
        raise error


@dataclass(frozen=True)
class Frontend:
    """The defaults are those of a notebook or a script."""

    #: Gives the study's folder, from `out` and the words of a label.
    folder: Callable[..., AbstractContextManager[Path]] = output_folder
    display: Callable[[], Any] = lambda: nullcontext(lambda *_: None)
    announce: Callable[[str], None] = lambda _: None
    #: Raises the errors, if there are any, of a study that has nothing to show.
    fail: Callable[[Errors, int], None] = raise_first
    #: For `trainer.workers=auto`. Workers would import a script again, or fork a notebook.
    workers: int | Literal["auto"] = 1
    started: float | None = None

    def with_workers(self, config: Config) -> Config:
        asked = config.trainer.workers
        return config.updated(trainer={"workers": self.workers if asked == "auto" else asked})


PYTHON = Frontend()
