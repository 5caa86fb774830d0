"""Users' text stays text."""

import csv
import io
import os
import re
import shlex
import unicodedata
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress

from gdlbench.numerals import is_number

#: What a terminal obeys: control characters but for tabs and line ends, and overrides of direction.
CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e]|\r(?!\n)")


def decode(data: bytes) -> str:
    """As a byte-order mark says, else as UTF-8, else as Windows-1252. Line ends stay."""
    with suppress(UnicodeDecodeError):  # the usual case need not wait for bs4's import
        return data.decode("utf-8-sig")
    from bs4 import UnicodeDammit

    return str(UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup)


def printable(text: str) -> str:
    """Text that a terminal shows and does not obey: an escape character becomes `\\x1b`."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def key(name: str) -> str:
    """A name without what a reader would not notice: case, spacing, look-alike letters."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def spreadsheet_safe(cell: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula. Numbers stay as they are."""
    if not cell.startswith(("=", "+", "-", "@", "\t", "\r")) or is_number(
        cell.removesuffix("%").rstrip(" ")
    ):
        return cell
    try:
        float(cell)
    except ValueError:
        return f"'{cell}"
    return cell


def csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_safe(value) if isinstance(value, str) else value


def with_prefixes(theirs: Iterable[str], ours: Container[str]) -> list[str]:
    """The user's columns, renamed where they clash. A table scored before keeps its old answers."""
    header: list[str] = []
    for name in map(str.strip, theirs):
        while name in ours or (name.startswith("input_") and name in header):
            name = f"input_{name}"
        header.append(name)
    return header


def csv_text(rows: Iterable[Iterable[object]], newline: str = "\n") -> str:
    """Rows as CSV in which no text can run as a formula. None is an empty cell."""
    file = io.StringIO()
    csv.writer(file, lineterminator=newline).writerows(map(csv_cell, row) for row in rows)
    return file.getvalue()


def command_line(words: Sequence[str]) -> str:
    if os.name == "nt":
        return " ".join(
            w if shlex.quote(w) == w else "'" + w.replace("'", "''") + "'" for w in words
        )
    return shlex.join(words)
