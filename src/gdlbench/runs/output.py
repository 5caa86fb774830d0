"""The folder that a command writes to. Imports no torch."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gdlbench.runs.guard import require_free
from gdlbench.storage import slug


def new_folder(*words: str) -> Path:
    """A folder of our own under outputs/, whoever else starts in the same second."""
    label = slug("-".join(words))
    stem = Path("outputs").absolute() / f"{time.strftime('%Y%m%d-%H%M%S')}-{label}"
    for number in itertools.count(1):
        folder = stem if number == 1 else stem.with_name(f"{stem.name}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


@contextmanager
def output_folder(out: str | None, *label: str) -> Iterator[Path]:
    """The folder that `out` names, or else a new one, which is removed if nothing comes of it."""
    folder = Path(out).expanduser().absolute() if out else new_folder(*label)
    try:
        require_free(folder)
        yield folder
    finally:
        if not out:
            with suppress(OSError):
                folder.rmdir()
