"""Telling namesakes apart, by the settings in which they differ."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

#: Too long for a label. A model's parts follow from its knobs anyway.
STRUCTURE = ("model.blocks", "model.invariant", "model.head", "model.claims", "recipes")
SECTION = re.compile(r"^(model|optim|trainer|data)\.")


def varied(settings: Sequence[Mapping[str, Any]]) -> set[str]:
    keys = {key for own in settings for key in own}
    return {key for key in keys if len({repr(own.get(key)) for own in settings}) > 1}


def described(name: str, settings: Mapping[str, Any], keys: set[str]) -> str:
    """A name with the settings that tell it from its namesakes."""
    words = [name]
    for key, value in settings.items():
        if key in keys and key not in STRUCTURE and value is not None:
            text = f"[{','.join(map(str, value))}]" if isinstance(value, list) else value
            words.append(f"{SECTION.sub('', key)}={text}")
    return " ".join(words)


def numbered(names: Sequence[str]) -> list[str]:
    """Names that still coincide get #1, #2 and so on."""
    total, seen = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if total[name] == 1 else f"{name} #{seen[name]}")
    return distinct


def telling(settings: Sequence[Mapping[str, Any]]) -> set[str]:
    """The first few keys that tell the settings apart as well as all would."""
    keys: list[str] = []
    kinds = 1
    for key in dict.fromkeys(key for own in settings for key in own):
        count = len({repr([own.get(k) for k in (*keys, key)]) for own in settings})
        if count > kinds:
            keys, kinds = [*keys, key], count
    return set(keys)
