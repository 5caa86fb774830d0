"""Writes that either finish or leave the old file alone, and reads that notice damage."""

import json
import math
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gdlbench.errors import InputError, RunError

RETRAIN = "Copy the run again, or train it anew."


def slug(text: str) -> str:
    """A name for a folder that is valid on every system."""
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text)[:60].strip("-.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` once it is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except (OSError, RuntimeError) as error:
        # torch.save reports a failed write as a RuntimeError raised during the OSError.
        cause = error if isinstance(error, OSError) else error.__context__
        if not isinstance(cause, OSError):
            raise
        raise RunError(f"Could not write {path}: {cause.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def remove_partial(folder: Path) -> None:
    """Clear away what killed writers have left. The caller must hold the folder."""
    for path in list(folder.rglob(".*.partial")):
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def finite(value: Any) -> Any:
    """JSON has neither infinity nor NaN, so they become null."""
    if isinstance(value, dict):
        return {key: finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, value: object, indent: int | None = 2) -> None:
    write_text(path, json.dumps(finite(value), indent=indent, ensure_ascii=False) + "\n")


def write_tensors(path: Path, value: object) -> None:
    import torch

    with replacing(path) as file:
        torch.save(value, file)


def read_tensors(path: Path, advice: str = RETRAIN) -> Any:
    """What `torch.save` wrote, as plain tensors. It stores checksums, but torch checks none."""
    import torch

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > path.stat().st_size or archive.testzip():  # torch compresses nothing
                raise zipfile.BadZipFile
        return torch.load(path, map_location="cpu", weights_only=True)
    except (MemoryError, PermissionError):
        raise
    except Exception:  # parsers of damaged files raise nearly anything
        fault = "is damaged, or is not plain tensors" if path.exists() else "is missing"
        raise InputError(f"{path} {fault}. {advice}") from None


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
