"""What no output may replace. Imports no torch."""

import os
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from pathlib import Path

from gdlbench.config.catalogue import CONFIG_GROUPS
from gdlbench.data.sources.folders import visible_files
from gdlbench.errors import InputError

#: The files that mark a folder as a run's or a study's.
HEADERS = {"run.json", "study.json", "comparison.json", "reproduction.json"}
#: What such a folder keeps for itself, at its top. The user's files may lie beside these.
RESERVED = (
    *("*.json", "*.yaml", "*.pt", "*.py", "samples.csv", "trials.csv", ".lock", ".*.partial"),
    *("test_predictions.csv", "fits", "code", "wandb", "trials"),
    *CONFIG_GROUPS,
)
REPORT = "report.html", "report_files"


def is_stored(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in HEADERS)


def is_among(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name.lower(), pattern) for pattern in patterns)


def require_free(
    output: Path, inputs: Iterable[Path] = (), reserved: Iterable[str] = (*RESERVED, *REPORT)
) -> None:
    """Refuse an output that is in `inputs`, however it is spelt, or is part of a run or study."""
    for path in (
        Path(os.path.realpath(output.parent), output.name),
        Path(os.path.realpath(output)),
    ):
        home = next(filter(is_stored, path.parents), None)
        if home and is_among(path.relative_to(home).parts[0], reserved):
            raise InputError(f"{output} belongs to the run or study {home}. Choose another name.")
    if output.is_file():
        files = (file for path in inputs for file in visible_files(path))
        if any(map(output.samefile, filter(os.path.exists, files))):
            raise InputError(f"{output} is an input, and would be replaced. Choose another name.")


def require_only(folder: Path, folders: Collection[Path]) -> None:
    """Refuse a folder that holds runs other than those in `folders`."""
    strangers = [p for p in folder.glob("*/run.json") if p.parent not in folders]
    if (
        strangers
        or folder.is_file()
        or any((folder / n).exists() for n in ("run.json", "study.json"))
    ):
        raise InputError(f"{folder} holds the runs of another command. Choose another out.")
