"""Fetching a named dataset's files: from the first mirror whose copy passes its check."""

import hashlib
import logging
import re
import ssl
import time
import uuid
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from http.client import IncompleteRead
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from gdlbench.data.locations import cache_folder, data_folder
from gdlbench.errors import InputError

log = logging.getLogger(__name__)
TIMEOUT = (5, 60)  # seconds to connect, and between bytes
#: Seconds to wait before each further try. A try that gets more of the file starts the count anew.
PAUSES = (0.5, 2.0)
LOOPBACK = ("localhost", "127.0.0.1", "::1")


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


def fetch(
    name: str, files: list[Download], *, offline: str, unpacked: str | None = None, within: str = ""
) -> Path:
    """The dataset's one file, or the folder of its several.

    A folder in which the glob `unpacked` matches is taken as it is. Where the data folder is
    read-only, downloads go to the cache.
    """
    for part in (name, *(file.name for file in files)):
        if not re.fullmatch(r"\w[\w.-]*", part):
            raise InputError(f"'{part}' cannot name a dataset. For a path, use data=files.")
    home, spare = data_folder() / within / name, cache_folder() / "downloads" / name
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
            # Not by `tempfile`, which on Windows answers each refusal with another name.
            (probe := existing / f".{uuid.uuid4().hex}").touch()
            probe.unlink()
            return True
    except OSError:
        pass
    return False


def download(file: Download, folder: Path) -> list[str]:
    """Put `file` in `folder`, or return what went wrong at each mirror."""
    partial, faults = folder / f".{file.name}.partial", []
    for mirror in file.mirrors:
        url = f"{mirror.rstrip('/')}/{file.name}"
        log.info("Downloading %s", url)
        # What an earlier mirror or command left may be the start of another file.
        for last in (False, True) if partial.exists() else (True,):
            try:
                persist(url, partial, checksummed=bool(file.md5))
            except OSError as error:  # as those of requests are
                faults.append(f"{url}: {cause(error)}")
                break
            try:
                verify(file, partial)
            except ValueError as error:
                partial.unlink()
                if last:
                    faults.append(f"{url}: {error}")
            else:
                partial.replace(folder / file.name)
                return []
    return faults or ["there is no mirror to try"]


def verify(file: Download, path: Path) -> None:
    with path.open("rb") as content:
        if file.md5 and hashlib.file_digest(content, "md5").hexdigest() != file.md5:
            raise ValueError("wrong checksum")
    if file.check:
        file.check(path)


def persist(url: str, partial: Path, checksummed: bool) -> None:
    """`transfer`, tried again after faults that may pass."""
    from requests import exceptions as faults

    passing = faults.ConnectionError, faults.Timeout, faults.ChunkedEncodingError, faults.HTTPError
    pauses, most = list(PAUSES), 0
    while True:
        try:
            return transfer(url, partial, checksummed)
        except passing as error:
            if partial.exists() and partial.stat().st_size > most:
                pauses, most = list(PAUSES), partial.stat().st_size
            status = 500 if error.response is None else error.response.status_code
            if not pauses or (status < 500 and status not in (408, 429)):
                raise
            time.sleep(pauses.pop(0))


def transfer(url: str, partial: Path, checksummed: bool) -> None:
    """Add to `partial` what it still lacks."""
    import requests
    from tqdm import tqdm

    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        hops = [urlsplit(hop.url) for hop in (*response.history, response)]
        if not checksummed and any(h.scheme == "http" and h.hostname not in LOOPBACK for h in hops):
            raise OSError("it comes over plain http and has no checksum, so it needs https")
        if have and response.status_code == 416:  # there is no more
            return
        response.raise_for_status()
        resumed, size = response.status_code == 206, response.headers.get("Content-Length", "")
        total = int(size) if size.isdecimal() else None
        with (
            partial.open("ab" if resumed else "wb") as file,
            tqdm(total=total, unit="B", unit_scale=True, leave=False, disable=None) as bar,
        ):
            for chunk in response.iter_content(1 << 16):
                bar.update(file.write(chunk))


def cause(error: BaseException) -> str:
    """The fault that the layers of requests and urllib3 have wrapped."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted ({error.verify_message}). Behind a proxy that "
            "signs its own, set REQUESTS_CA_BUNDLE to the proxy's certificate"
        )
    if isinstance(error, IncompleteRead):
        return "the transfer broke off"
    return getattr(error, "strerror", None) or str(error).partition(" for url")[0]
