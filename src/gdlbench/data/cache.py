"""Prepared datasets, stored once and memory-mapped by every process that needs them."""

import inspect
import json
import logging
import mmap
import os
import site
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from torch.serialization import set_default_mmap_options
from xxhash import xxh3_128

from gdlbench.blueprint import Signal
from gdlbench.data import disk_backed
from gdlbench.data.dataset import Dataset, Source, numbered
from gdlbench.data.hashes import sample_hashes
from gdlbench.data.limits import FILE_BYTES
from gdlbench.data.locations import cache_folder
from gdlbench.data.problems import problems
from gdlbench.data.sources.folders import visible_files
from gdlbench.instantiate import imported_from
from gdlbench.storage import replacing, write_text

log = logging.getLogger(__name__)


def content_digest(paths: Iterable[Path]) -> str:
    """Of the files in `paths`, and of their places within them."""
    total = xxh3_128()
    for number, root in enumerate(paths):
        for path in visible_files(root):
            total.update(b"%d:%s" % (number, os.fsencode(path).removeprefix(os.fsencode(root))))
            with suppress(OSError):  # its reader will name the fault
                stat = path.stat()
                total.update(b":%d:" % stat.st_size)
                if stat.st_size > FILE_BYTES:  # too much to read at each start
                    total.update(b"%d" % stat.st_mtime_ns)
                elif stat.st_size:
                    with path.open("rb") as file:
                        while chunk := file.read(1 << 20):
                            total.update(chunk)
    return total.hexdigest()


def code_digest(opener: Callable[..., Source]) -> str:
    """Of the code that may prepare a dataset: ours, the user's, and each library's version."""
    package, file = Path(__file__).parents[1], Path(inspect.getfile(opener))
    sites = [*map(Path, [*site.getsitepackages(), site.getusersitepackages()])]
    code = set(package.rglob("*.py"))
    if not file.is_relative_to(package):
        homes = [home for home in map(Path, sys.path) if home in file.parents and home not in sites]
        code |= {*file.parent.glob("*.py"), *imported_from(homes).values()}
    libraries = sorted(info.name for folder in sites for info in folder.glob("*-info"))
    return " ".join([content_digest(sorted(code)), *libraries])


def prepare(name: str, opener: Callable[..., Source], options: dict[str, Any]) -> Path:
    """The cache file for `opener(**options)`, made now unless it is there and undamaged."""
    source = opener(**options)
    files = content_digest(source.paths) if source.paths else ""
    key = json.dumps(
        [
            opener.__name__,
            options | {"mirrors": None},
            [str(path.absolute()) for path in source.paths],  # folders give labels and subsets
            files,
            code_digest(opener),
        ],
        sort_keys=True,
    )
    path = cache_folder() / f"{xxh3_128(key.encode()).hexdigest()}.pt"
    warning, checksum = path.with_suffix(".txt"), path.with_suffix(".sum")

    def is_whole() -> bool:
        return (
            checksum.exists() and checksum.read_bytes() == content_digest([path, warning]).encode()
        )

    if not is_whole():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not is_whole():
                again = " again, as its copy in the cache is damaged" if checksum.exists() else ""
                log.info("Preparing %s%s", name, again)
                save(identified(source.read(), name, files), path, source.own)
                write_text(checksum, content_digest([path, warning]))
                load.cache_clear()
    if warning.exists():
        log.warning("%s", warning.read_text(encoding="utf-8"))
    return path


@contextmanager
def unwarned() -> Iterator[None]:
    """For a caller that lists the data's faults itself."""

    def is_progress(record: logging.LogRecord) -> bool:
        return record.levelno < logging.WARNING

    log.addFilter(is_progress)
    try:
        yield
    finally:
        log.removeFilter(is_progress)


def identified(dataset: Dataset, name: str, files: str) -> Dataset:
    digests = dataset.signal.digests()
    keys = {"random": numbered(digests), **dataset.split_keys}
    hashes = sample_hashes(dataset, digests, name, files)
    return replace(dataset, split_keys=keys, hashes=hashes, identities=None)


def save(dataset: Dataset, path: Path, own: bool = False) -> None:
    if (own or dataset.skipped or dataset.warnings) and (warning := problems(dataset, most=12)):
        write_text(path.with_suffix(".txt"), warning)
    with replacing(path) as file:
        torch.save(dataset.contents(), file)


@lru_cache(maxsize=4)
def load(path: Path, kind: type[Signal]) -> Dataset:
    # Linux refuses a private map that is larger than memory, though we never write to it.
    large = sys.platform == "linux" and path.stat().st_size > disk_backed.IN_MEMORY
    with set_default_mmap_options(mmap.MAP_SHARED) if large else nullcontext():
        contents = torch.load(path, mmap=True, weights_only=True)
    return Dataset.restored(contents, kind)
