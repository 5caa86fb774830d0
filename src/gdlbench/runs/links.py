"""Where the files of a run or study may lead. Imports no torch."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from gdlbench.errors import InputError
from gdlbench.runs.guard import RESERVED, is_among


def require_contained(folder: Path) -> None:
    """Refuse a run or study that a link, a pipe or a device would lead us out of."""

    def within(paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            yield path
            # W&B's folder has links to its logs, and we read nothing there.
            if path.is_dir() and not path.is_symlink() and path.name != "wandb":
                yield from within(path.iterdir())

    home = folder.resolve()
    for path in within(
        path for path in folder.glob("*") if is_among(path.name, [*RESERVED, "runs"])
    ):
        special = path.is_fifo() or path.is_char_device() or path.is_block_device()
        linked = path.is_symlink() and (path.is_dir() or leaves(path, home))
        if special or linked:
            raise InputError(
                f"{path} is a link or a device, and may lead out of {folder}. Put a copy in its "
                "place or, for predict and audit, add --trust."
            )


def leaves(path: Path, home: Path) -> bool:
    return not Path(os.path.realpath(path)).is_relative_to(home)
