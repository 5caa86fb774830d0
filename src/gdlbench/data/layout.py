"""What the folders above a file say about it: its part of a given split, and its class."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

PART_NAMES = {
    "train": "train",
    "training": "train",
    "dev": "validation",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
#: Words that add nothing to a part's name.
FILLER = re.compile(r"(data)?(set)?|split|images|files")

#: The folders above one file, outermost first.
Folders = tuple[str, ...]


class Layout(NamedTuple):
    labels: list[str | None]
    parts: list[str | None]
    #: Why the parts cannot be relied on.
    doubt: str | None


def part_and_rest(name: str) -> tuple[str | None, tuple[str, ...]]:
    """The part that a folder's name mentions, and its other words: seg_test is test and seg."""
    spaced = re.sub(r"(?i)(data|set)", r" \1 ", name.lower())
    words = [word for word in re.findall(r"[^\W\d_]+", spaced) if not FILLER.fullmatch(word)]
    parts = {PART_NAMES[word] for word in words if word in PART_NAMES}
    rest = tuple(word for word in words if word not in PART_NAMES)
    return parts.pop() if len(parts) == 1 else None, rest


def parts_among(names: set[str]) -> dict[str, str]:
    """Which of one level's folders are parts. They must be named alike, as train_station and
    test_tube are not; and beside other folders, only with a training part."""
    read = {name: part_and_rest(name) for name in sorted(names)}
    for rest in dict.fromkeys(rest for part, rest in read.values() if part):
        parts = {name: part for name, (part, own) in read.items() if part and own == rest}
        kinds = set(parts.values())
        if len(kinds) > 1 and ("train" in kinds or len(parts) == len(names)):
            return parts
    return {}


def levels_of(homes: Sequence[Folders]) -> list[set[str]]:
    depth = max(map(len, homes), default=0)
    return [{home[level] for home in homes if level < len(home)} for level in range(depth)]


def layout_of(homes: Sequence[Folders]) -> Layout:
    """One level of folders may hold the parts. The first other that varies holds the classes."""
    # Folders that all files share say nothing about any of them.
    shared = len(os.path.commonprefix([home for home in homes if home]))  # noqa: RUF071 - of tuples
    homes = [home[shared:] for home in homes]
    parts: list[str | None] = [None] * len(homes)
    doubt = None
    candidates = [
        (sorted(names - found.keys()), level, found)
        for level, names in enumerate(levels_of(homes))
        if (found := parts_among(names))
    ]
    if candidates:
        strangers, level, found = min(candidates, key=lambda candidate: bool(candidate[0]))
        parts = [found.get(home[level]) if level < len(home) else None for home in homes]
        homes = [without(home, level) for home in homes]
        if strangers:
            doubt = (
                f"The folder {strangers[0]} lies beside {' and '.join(found)}, but is not named "
                "as a part. Move it away, or rename it to train, validation or test."
            )
    level = next((n for n, names in enumerate(levels_of(homes)) if len(names) > 1), 0)
    return Layout([home[level] if level < len(home) else None for home in homes], parts, doubt)


def without(home: Folders, level: int) -> Folders:
    """Unpacking often doubles a folder, as in train/train/CLASS; then both go."""
    doubled = len(home) > level + 2 and home[level] == home[level + 1]
    return home[:level] + home[level + 1 + doubled :]
