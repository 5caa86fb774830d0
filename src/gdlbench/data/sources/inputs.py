"""From a path to the inputs that it holds: a file, a folder, a collection or a table."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from gdlbench.data.reader import Entry, Inputs, Reader, reading, reason, refused
from gdlbench.data.sources import tables
from gdlbench.data.sources.decoding import spelling
from gdlbench.data.sources.folders import visible_files
from gdlbench.data.sources.layout import Folders, layout_of
from gdlbench.data.sources.listings import (
    NoSamples,
    holds_sample,
    names_file,
    read_file,
    table_inputs,
)
from gdlbench.errors import InputError
from gdlbench.text import decode

SPREADSHEETS = (".xls", ".ods")


def require_path(path: Path) -> None:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if path.suffix.lower() in SPREADSHEETS:
        raise InputError(f"{path} is a workbook of another format. Save it as .xlsx or CSV.")


def require_input(reader: Reader, text: str) -> None:
    """For `predict`, whose user may have typed a sample in place of a path."""
    is_free = not os.path.exists(text)  # noqa: PTH110 - never raises
    if reader.notation and is_free and not names_file(reader, text) and holds_sample(reader, text):
        raise InputError(
            f"There is no file or folder {text}. To score {reader.notation.upper()}, put them in "
            "a table with one on each line or, in Python, in a list."
        )
    require_path(Path(text))


def is_table(reader: Reader, path: Path) -> bool:
    """A CSV file may also be one sample, as a cloud is. Then only a table names other files."""
    if tables.suffix_of(path) not in tables.SUFFIXES or not path.is_file():
        return False
    if path.suffix.lower() not in reader.suffixes:
        return True
    with path.open("rb") as file:
        start = decode(file.read(10_000) or b" ").lower()
    return any(other in start for other in reader.suffixes)


def list_inputs(
    reader: Reader,
    path: Path,
    column: str | None = None,
    others: Sequence[str] = (),
    usual: str | None = None,
) -> Inputs:
    """The inputs at `path`, named from there. The other arguments are `table_inputs`'s."""
    return reader.listed(found_inputs(reader, path, column, others, usual), path)


def found_inputs(
    reader: Reader, path: Path, column: str | None, others: Sequence[str], usual: str | None
) -> Inputs:
    with reading(path):
        if inputs := reader.collection(path):
            if path.is_dir():
                return inputs
            return replace(inputs, entries=[replace(e, file=path) for e in inputs.entries])
    if path.is_dir():
        return folder_inputs(reader, path)
    if is_table(reader, path):
        try:
            return table_inputs(reader, path, column, others, usual)
        except NoSamples:
            if others or path.suffix.lower() not in reader.suffixes:
                raise
    return Inputs([Entry("", partial(read_file, reader, path), file=path)])


def folder_inputs(reader: Reader, root: Path) -> Inputs:
    """Each sample under `root`, labelled by its folder: CLASS/, CLASS/SUBSET/ or SUBSET/CLASS/."""
    found: list[tuple[Folders, list[Entry]]] = []
    ignored: Counter[str] = Counter()
    for file in visible_files(root):
        parts = tuple(map(spelling, file.relative_to(root).parts))
        if entries := file_entries(reader, file, "/".join(parts)):
            found.append((parts[:-1], [replace(entry, file=file) for entry in entries]))
        else:
            ignored[spelling(file.suffix.lower() or file.name)] += 1
    if not found:
        others = f" It has {tally(ignored)}." if ignored else ""
        table = " To read a table, give its own path." if ignored.keys() & tables.SUFFIXES else ""
        raise InputError(f"{root} holds no {' '.join(reader.suffixes)} files.{others}{table}")
    labels, subsets, split_error = layout_of([folders for folders, _ in found])
    entries = [
        replace(entry, label=label, subset=subset)
        for (_, inside), label, subset in zip(found, labels, subsets, strict=True)
        for entry in inside
    ]
    warnings = {"files ignored": tally(ignored)} if ignored else {}
    return Inputs(entries, classes=True, split_error=split_error, warnings=warnings)


def file_entries(reader: Reader, file: Path, name: str) -> list[Entry]:
    """The samples in one file of a folder: none if it is not data."""
    if file.stem.lower() in ("readme", "license", "licence"):
        return []
    try:
        if inner := reader.collection(file):
            return [entry.within(f"{name}: ") for entry in inner.entries]
    except Exception as error:
        return [Entry(name, refused(reason(error)))]
    readable = file.suffix.lower() in reader.suffixes and not is_note(file)
    return [Entry(name, partial(read_file, reader, file))] if readable else []


def is_note(file: Path) -> bool:
    """Text files lie in many a folder of data. Only those of numbers are samples."""
    if file.suffix.lower() != ".txt":
        return False
    try:
        return tables.share_of_numbers(tables.read_table(file).head) <= 0.5
    except (ValueError, OSError):
        return False  # reading it will say what is wrong


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common(8))
