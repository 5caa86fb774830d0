"""How large one input may be. Each limit is checked before the work that it bounds."""

import zipfile
from pathlib import Path

FILE_BYTES = 2 * 10**9
ARCHIVE_BYTES = 50 * 10**9
ARCHIVE_FILES = 2_000_000
#: How many times its own size an archive may unpack to, once that is over `FILE_BYTES`.
ARCHIVE_RATIO = 200
PIXELS = 150_000_000


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"it has {count:,} {what}, and the limit is {limit:,}")


def check_size(path: Path) -> None:
    size = path.stat().st_size
    if not size:
        raise ValueError("the file is empty")
    at_most(size, FILE_BYTES, "bytes")


def member_sizes(archive: Path) -> list[int]:
    """The sizes that a zip archive declares, beyond which zipfile does not unpack."""
    with zipfile.ZipFile(archive) as opened:
        return [member.file_size for member in opened.infolist()]


def check_archive(path: Path) -> None:
    sizes, plausible = member_sizes(path), max(FILE_BYTES, ARCHIVE_RATIO * path.stat().st_size)
    at_most(len(sizes), ARCHIVE_FILES, "files")
    at_most(max(sizes, default=0), FILE_BYTES, "bytes in one file")
    at_most(sum(sizes), min(ARCHIVE_BYTES, plausible), "bytes when unpacked")
