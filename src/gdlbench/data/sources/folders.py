"""Finding the files in a folder, without clutter and without our own output."""

import os
from pathlib import Path

#: What marks a folder as our own output: a run, a study, or a report's figures.
#: A sweep holds only such folders.
OUTPUTS = (
    {"run.json", "splits.json"},
    {"run.json", "config.yaml"},
    {"study.json", "runs"},
    {"study.json", "trials"},
    {".written"},
)


def hidden(name: str) -> bool:
    clutter = ("__macosx", "thumbs.db", "desktop.ini")
    return name.startswith((".", "~$")) or name.lower() in clutter


def visible_files(root: Path) -> list[Path]:
    """The files under `root`, in an order that is the same on every system."""
    if root.is_file():
        return [root]
    files: list[Path] = []
    for folder, folders, names in os.walk(root, followlinks=True):
        here = Path(folder)
        looped = here.is_symlink() and here.resolve() in map(Path.resolve, here.parents)
        if looped or any(map({*folders, *names}.issuperset, OUTPUTS)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not hidden(name))
        files += [here / name for name in sorted(names) if not hidden(name)]
    return files
