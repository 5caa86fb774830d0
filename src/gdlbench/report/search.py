"""Finding the runs and the studies that lie below some paths."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gdlbench.errors import InputError
from gdlbench.report.runs import Run, reading
from gdlbench.runs.guard import is_stored
from gdlbench.runs.links import leaves, require_contained
from gdlbench.runs.schema import Comparison, Reproduction

NOT_SEARCHED = ("fits", "wandb", "code")


@dataclass
class Found:
    """All that lies below some paths, by resolved folder."""

    runs: dict[Path, Run] = field(default_factory=dict)
    #: Why each run that cannot be shown is left out, by its name.
    left_out: dict[str, str] = field(default_factory=dict)
    reproductions: dict[Path, Reproduction] = field(default_factory=dict)
    comparisons: dict[Path, Comparison] = field(default_factory=dict)

    def run(self, folder: Path, relative: str) -> Run | None:
        path = folder / relative
        return None if leaves(path, folder) else self.runs.get(path.resolve())


def folders_below(paths: Sequence[Path]) -> Iterator[tuple[Path, str, list[str]]]:
    """Each folder once, with a name for the page and the files that it holds."""
    seen = set()
    for root in paths:
        if not root.is_dir():
            fault = "is a file" if root.exists() else "does not exist"
            raise InputError(f"{root} {fault}. Name a run folder, or a folder that holds some.")
        stored: list[Path] = []
        for place, inner, files in os.walk(root, followlinks=True):
            path = Path(place).resolve()
            # The user's links are followed, but not those that lead out of a run or a study.
            astray = any(
                Path(place).is_relative_to(s) and leaves(path, s.resolve()) for s in stored
            )
            if path in seen or astray:
                inner.clear()
                continue
            seen.add(path)
            stored = [s for s in stored if Path(place).is_relative_to(s)]
            stored += [Path(place)] if is_stored(path) else []
            skipped = NOT_SEARCHED if "run.json" in files else ()
            inner[:] = sorted(n for n in inner if not n.startswith(".") and n not in skipped)
            below = Path(place).relative_to(root)
            name = below if below.parts and len(paths) == 1 else root.resolve().name / below
            yield path, name.as_posix(), files


def find(paths: Sequence[Path]) -> Found:
    found, names = Found(), set()
    for path, name, files in folders_below(paths):
        if {"reproduction.json", "comparison.json"} & set(files):
            require_contained(path)
        if "reproduction.json" in files:
            found.reproductions[path] = Reproduction.read(path / "reproduction.json")
        if "comparison.json" in files:
            found.comparisons[path] = Comparison.read(path / "comparison.json")
        if "run.json" not in files and not {"results.json", "config.yaml"} <= set(files):
            continue
        name = str(path) if name in names else name
        names.add(name)
        try:
            with reading(path):
                found.runs[path] = Run(path, name)
        except InputError as error:
            found.left_out[name] = str(error).replace(str(path), name)
    if not (found.runs or found.reproductions or found.comparisons):
        reasons = "".join(f"\n  {reason}" for reason in list(found.left_out.values())[:8])
        places = ", ".join(map(str, paths))
        hint = "\nName a folder that gdlbench train wrote, or one above it."
        raise InputError(f"There is no finished run in {places}.{reasons or hint}")
    return found
