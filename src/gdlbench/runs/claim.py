"""Claiming a folder for a command: it must be new, or hold this very command's work."""

import hashlib
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gdlbench.config.schema import Config
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.links import require_contained
from gdlbench.runs.migration import FORMAT
from gdlbench.storage import remove_partial, write_json

#: Settings that change no result, and so may change when a run resumes.
INCIDENTAL = (
    "out",
    "code",
    "logger",
    "domain.baselines",
    "domain.point_baselines",
    "domain.dimension",
    "trainer.launcher",
    "trainer.workers",
    "trainer.replay",
    "trainer.checkpoint_seconds",
    "data.mirrors",
)
LIBRARIES = ("gdlbench", "torch", "torch-geometric", "pytorch-lightning", "numpy")


def decisive(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The settings that can change a result, by their dotted keys."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        if (key := prefix + name) not in INCIDENTAL and name not in ("about", "choices", "advice"):
            nested = isinstance(value, dict) and not prefix
            found |= decisive(value, f"{key}.") if nested else {key: value}
    return found


@cache
def software() -> dict[str, str]:
    """What computes a result. A checkout changes without a new version, hence the digest."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    versions = {name: version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **versions, "gdlbench's source": digest}


def changed(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [
        f"{key} was {before.get(key)!r} and is now {now.get(key)!r}"
        if len(str(now.get(key))) < 200
        else f"{key} has changed"
        for key in before | now
        if before.get(key) != now.get(key)
    ]


def differences(stored: dict[str, Any], asked: dict[str, Any]) -> list[str]:
    """How the identities of two plans differ in anything that could change a result."""
    configs = (
        Config.parse(plan["requested"]).model_dump(by_alias=True) for plan in (stored, asked)
    )
    changes = changed(*map(decisive, configs))
    changes += [f"the {key} has changed" for key in ("data", "code") if stored[key] != asked[key]]
    if not changes and stored["splits"] != asked["splits"]:
        changes.append("the splits have changed")
    return changes


@dataclass(frozen=True)
class Claim:
    """A command's claim to a folder, whose `header` file says what was asked of it."""

    header: Path
    asked: dict[str, Any]
    differences: Callable[[dict[str, Any], dict[str, Any]], list[str]]

    def check(self) -> dict[str, Any]:
        """The header that holds from now on. A folder that has any other work is refused."""
        folder = self.header.parent
        require_contained(folder)
        if not self.header.exists():
            if folder.is_file() or any(folder.glob("[!.]*")):
                raise InputError(
                    f"{folder} is not empty, and is not this command's. Choose another out."
                )
            return {"format": FORMAT, **self.asked, "versions": software()}
        stored = RunFolder(folder).json(self.header.name)
        if stored.get("format") != FORMAT:
            raise InputError(
                f"{folder} was written by another release of gdlbench, so this one cannot resume "
                "it. Finish it with that release, or choose another out."
            )
        refuse(folder, list(dict.fromkeys(self.differences(stored, self.asked))))
        changes = changed(stored.get("versions", {}), software())
        if changes and not RunFolder(folder).finished:  # a finished run computes nothing more
            listed = "".join(f"\n  {change}" for change in changes)
            raise InputError(
                f"{folder} was begun with other software:{listed}\n"
                "Go back to those versions to resume it, or choose another out."
            )
        return stored

    @contextmanager
    def acquired(self, *, lock: bool = True) -> Iterator[dict[str, Any]]:
        """Take the folder, new or to be resumed, and give its header."""
        self.check()
        with locked(self.header.parent) if lock else nullcontext():
            header = self.check()
            self.header.parent.mkdir(exist_ok=True)
            remove_partial(self.header.parent)
            if not self.header.exists():
                write_json(self.header, header)
            yield header


def refuse(folder: Path, changes: list[str]) -> None:
    if changes:
        listed = "".join(f"\n  {change}" for change in changes[:8])
        raise InputError(f"{folder} holds another run:{listed}\nChoose another out.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands out of a folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(timeout=3)
    except Timeout:
        raise InputError(f"Another command is at work in {folder}.") from None
    except (NotADirectoryError, FileExistsError, PermissionError) as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. Choose another out.") from None
    with lock:
        yield
