"""Fetching a named dataset's files: from the first mirror whose copy passes its check."""

import logging
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from gdlbench.data.locations import cache_folder, data_folder
from gdlbench.errors import InputError

log = logging.getLogger(__name__)
TIMEOUT = (5, 60)  # seconds to connect, and between bytes


@dataclass(frozen=True)
class Download:
    name: str
    mirrors: list[str]
    md5: str | None = None
    #: Raises ValueError if the file is not what it should be.
    check: Callable[[Path], None] | None = None


def holding(pattern: str, count: int) -> Callable[[Path], None]:
    """A check for a whole zip archive with `count` members that match `pattern`."""

    def check(path: Path) -> None:
        try:
            with zipfile.ZipFile(path) as archive:
                found = sum(bool(re.fullmatch(pattern, name)) for name in archive.namelist())
                damaged = archive.testzip()
        except (zipfile.BadZipFile, zlib.error):
            raise ValueError("not a whole zip archive") from None
        if damaged or found != count:
            raise ValueError(f"{damaged} is damaged" if damaged else f"{found} of {count} files")

    return check


def fetch(name: str, files: list[Download], *, offline: str, unpacked: str | None = None) -> Path:
    """The dataset's one file, or the folder of its several.

    A folder in which the glob `unpacked` matches is taken as it is. Where the data folder is
    read-only, downloads go to the cache.
    """
    for part in (name, *(file.name for file in files)):
        if not re.fullmatch(r"\w[\w.-]*", part):
            raise InputError(f"'{part}' cannot name a dataset. For a path, use data=files.")
    home, spare = data_folder() / name, cache_folder() / "downloads" / name
    if unpacked and any(home.glob(unpacked)):
        return home
    whole = (f for f in (home, spare) if all((f / file.name).is_file() for file in files))
    if not (folder := next(whole, None)):
        folder = home if writable(home) else spare
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for file in files:
                if not (folder / file.name).is_file() and (faults := download(file, folder)):
                    wanted = ", ".join(other.name for other in files)
                    raise InputError(
                        "\n  ".join([f"Could not download {file.name}:", *faults])
                        + f"\nPut {wanted} in {home}, or use the offline dataset: data={offline}"
                    )
    return folder / files[0].name if len(files) == 1 else folder


def writable(folder: Path) -> bool:
    """Whether we may download there. Even root leaves a folder without write bits alone."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        if existing.stat().st_mode & 0o222:
            tempfile.TemporaryFile(dir=existing).close()
            return True
    except OSError:
        pass
    return False


def download(file: Download, folder: Path) -> list[str]:
    """Put `file` in `folder`, or return what went wrong at each mirror."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.ERROR)
    downloader = pooch.HTTPDownloader(sys.stderr.isatty(), chunk_size=1 << 16, timeout=TIMEOUT)
    faults = []
    for mirror in file.mirrors:
        url = f"{mirror.rstrip('/')}/{file.name}"
        log.info("Downloading %s", url)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            try:
                path = Path(pooch.retrieve(url, None, file.name, scratch, downloader=downloader))
                if file.md5 and pooch.file_hash(str(path), "md5") != file.md5:
                    raise ValueError("wrong checksum")
                if file.check:
                    file.check(path)
            except requests.HTTPError as error:
                faults.append(f"{url}: {str(error).partition(' for url')[0]}")
            except requests.RequestException:
                faults.append(f"{url}: no connection, or it broke off")
            except ValueError as error:
                faults.append(f"{url}: {error}")
            else:
                path.replace(folder / file.name)
                return []
    return faults or ["there is no mirror to try"]
