"""A zip archive as a folder, for as long as it is read."""

import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gdlbench.data.limits import check_archive
from gdlbench.data.locations import cache_folder
from gdlbench.data.sources.folders import hidden
from gdlbench.errors import InputError


@contextmanager
def cleared(folder: Path) -> Iterator[Path]:
    """Holds a folder's lock, or raises Timeout, and removes both afterwards."""
    with FileLock(lock := folder.with_suffix(".lock"), timeout=0):
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows removes it on release
                lock.unlink()


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """`path`, or if it is a zip archive, its content for as long as it is needed."""
    if path.is_dir() or path.suffix.lower() != ".zip":
        yield path
        return
    home = cache_folder() / "unpacked"  # the system's temporary folder may be small, or memory
    home.mkdir(parents=True, exist_ok=True)
    for other in filter(Path.is_dir, home.iterdir()):
        with suppress(Timeout), cleared(other):  # if no one holds it, its command was killed
            pass
    with cleared(home / uuid.uuid4().hex) as folder:
        folder.mkdir()
        try:
            check_archive(path)
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder)  # which drops ".." and roots, and makes no links
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise InputError(f"Cannot unpack {path}: {error}.") from None
        inside = [entry for entry in folder.iterdir() if not hidden(entry.name)]
        yield inside[0] if len(inside) == 1 and inside[0].is_dir() else folder
