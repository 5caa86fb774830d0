"""Finding samples in folders and archives."""

import os
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gdlbench.data.dataset import PARTS
from gdlbench.errors import InputError


def hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def visible_files(root: Path) -> list[Path]:
    """The files under `root`, in an order that is the same on every system."""
    if root.is_file():
        return [root]
    files: list[Path] = []
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = sorted(name for name in folders if not hidden(name))
        files += [Path(folder, name) for name in sorted(names) if not hidden(name)]
    return files


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """`path` if it is a folder, else its archive's content for as long as it is needed."""
    if path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder)  # which drops ".." and roots from the names
        except zipfile.BadZipFile as error:
            raise InputError(f"Cannot unpack {path}: {error}.") from None
        inside = [entry for entry in Path(folder).iterdir() if not hidden(entry.name)]
        yield inside[0] if len(inside) == 1 and inside[0].is_dir() else Path(folder)


@dataclass(frozen=True)
class Listing:
    names: list[str]
    classes: list[str]
    parts: list[str] | None


def class_folders(root: Path, suffixes: Collection[str]) -> Listing:
    """Files in `CLASS/`, `CLASS/PART/` or `PART/CLASS/`."""
    names, classes, parts = [], [], []
    for file in visible_files(root):
        folders = file.relative_to(root).parts[:-1]
        label = next((name for name in folders if name not in PARTS), None)
        if label and file.suffix.lower() in suffixes:
            names.append(file.relative_to(root).as_posix())
            classes.append(label)
            parts.append(next((name for name in folders if name in PARTS), "train"))
    if not names:
        raise InputError(f"{root} holds no class folders of {', '.join(suffixes)} files.")
    return Listing(names, classes, parts if "test" in parts else None)
