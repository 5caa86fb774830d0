"""What the folders above a file say about it: its subset of a given split, and its class."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gdlbench.text import key

SUBSET_NAMES = {
    "train": "train",
    "training": "train",
    "dev": "validation",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
#: Words that add nothing to a subset's name.
FILLER = re.compile(r"(data)?(set)?|split|images|files")

#: The folders above one file, outermost first.
Folders = tuple[str, ...]


class Layout(NamedTuple):
    labels: list[str | None]
    subsets: list[str | None]
    #: Why the subsets cannot be relied on.
    error: str | None


def subset_and_rest(name: str) -> tuple[str | None, tuple[str, ...]]:
    """The subset that a folder's name mentions, and its other words: seg_test is test and seg."""
    spaced = re.sub(r"(?i)(data|set)", r" \1 ", name.lower())
    words = [word for word in re.findall(r"[^\W\d_]+", spaced) if not FILLER.fullmatch(word)]
    subsets = {SUBSET_NAMES[word] for word in words if word in SUBSET_NAMES}
    rest = tuple(word for word in words if word not in SUBSET_NAMES)
    return subsets.pop() if len(subsets) == 1 else None, rest


def subsets_among(names: set[str]) -> dict[str, str]:
    """Which of one level's folders are subsets. They must be named alike, as train_station and
    test_tube are not; and beside other folders, only with a training subset."""
    read = {name: subset_and_rest(name) for name in sorted(names)}
    for rest in dict.fromkeys(rest for subset, rest in read.values() if subset):
        subsets = {name: subset for name, (subset, own) in read.items() if subset and own == rest}
        kinds = set(subsets.values())
        if len(kinds) > 1 and ("train" in kinds or len(subsets) == len(names)):
            return subsets
    return {}


def levels_of(homes: Sequence[Folders]) -> list[set[str]]:
    depth = max(map(len, homes), default=0)
    return [{home[level] for home in homes if level < len(home)} for level in range(depth)]


def layout_of(homes: Sequence[Folders]) -> Layout:
    """One level of folders may hold the subsets. The first other that varies holds the classes."""
    # Folders that all files share say nothing about any of them.
    shared = len(os.path.commonprefix([home for home in homes if home]))  # noqa: RUF071 - of tuples
    homes = [home[shared:] for home in homes]
    subsets: list[str | None] = [None] * len(homes)
    error = None
    candidates = [
        (sorted(names - found.keys()), level, found)
        for level, names in enumerate(levels_of(homes))
        if (found := subsets_among(names))
    ]
    if candidates:
        strangers, level, found = min(candidates, key=lambda candidate: bool(candidate[0]))
        subsets = [found.get(home[level]) if level < len(home) else None for home in homes]
        homes = [without(home, level) for home in homes]
        if strangers:
            error = (
                f"The folder {strangers[0]} lies beside {' and '.join(found)}, but is not named "
                "as a subset. Move it away, or rename it to train, validation or test."
            )
    level = next((n for n, names in enumerate(levels_of(homes)) if len(names) > 1), 0)
    labels = [home[level] if level < len(home) else None for home in homes]
    return Layout(spelt_alike(labels, subsets), subsets, error)


def spelt_alike(labels: list[str | None], subsets: list[str | None]) -> list[str | None]:
    """train/Cat and test/cat are one class, unless a subset tells such names apart, as a and A."""
    folders = {(subset, label) for subset, label in zip(subsets, labels, strict=True) if label}
    if len({(subset, key(label)) for subset, label in folders}) < len(folders):
        return labels
    training_last = sorted(folders, key=lambda folder: (folder[0] == "train", folder[1]))
    names = {key(label): label for _, label in training_last}
    return [label and names[key(label)] for label in labels]


def without(home: Folders, level: int) -> Folders:
    """Unpacking often doubles a folder, as in train/train/CLASS; then both go."""
    doubled = len(home) > level + 2 and home[level] == home[level + 1]
    return home[:level] + home[level + 1 + doubled :]
