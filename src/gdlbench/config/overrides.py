"""`key=value` words: Hydra's grammar, but for text that users should not have to escape."""

import itertools
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override as Parsed
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from gdlbench.config.interpolation import with_time
from gdlbench.errors import InputError

#: Paths, column names and the like, which are taken letter for letter.
TEXT_KEYS = frozenset(
    {"out", "init", "protocol.path", "logger.project", "logger.entity"}
    | {f"data.{key}" for key in ("name", "path", "target", "smiles", "split", "group", "file")}
    | {"data.masks", "data.ignore", "data.edges", "data.id"}
)
#: Lists of column names. Here `a,b` is one list, and only `[a],[b]` is a sweep.
LIST_KEYS = frozenset({"data.features"})
#: Hydra's names for `out`. Unlike ours, they take any interpolation.
FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir")
MAX_JOBS = 10_000


def quoted_lists(text: str) -> str:
    """`a,b (c)` or `[a,b (c)]` in Hydra's grammar. Text with its own quotes is in it already."""
    if re.search(r"""(^|[\[,])\s*['"]""", text):
        return text

    def quoted(names: str) -> str:
        literal = filter(None, map(str.strip, names.replace("${", "\\${").split(",")))
        return f"[{','.join(QuotedString(name, Quote.single).with_quotes() for name in literal)}]"

    bracketed = text.startswith("[") and text.endswith("]")
    return ",".join(map(quoted, re.split(r"\]\s*,\s*\[", text[1:-1]) if bracketed else [text]))


@cache
def parse_value(text: str) -> Parsed:
    """A study composes hundreds of configs from the same words, and the parser is slow."""
    return OverridesParser.create().parse_override(f"key={text}")


@dataclass(frozen=True)
class Override:
    key: str
    text: str
    #: "+" may add the key, and "~" deletes it.
    prefix: str = ""
    #: The key as it was typed, if that is one of `FOLDER_KEYS`.
    alias: str = ""

    @classmethod
    def parse(cls, word: str) -> "Override":
        key, equals, text = word.partition("=")
        prefix, key = key[:1] if key.startswith(("+", "~")) else "", key.lstrip("+~")
        if not key or not (equals or prefix == "~"):
            raise InputError(f"'{word}' is not an override: write key=value, as in domain=graphs.")
        if key in FOLDER_KEYS:
            return cls("out", re.sub(r"""^(['"])(.*)\1$""", r"\2", text), prefix, key)
        return cls(key, text, prefix)

    def __str__(self) -> str:
        word = f"{self.prefix}{self.alias or self.key}"
        return word if self.prefix == "~" and not self.text else f"{word}={self.text}"

    @property
    def is_text(self) -> bool:
        return self.key in TEXT_KEYS and not self.alias and self.prefix != "~"

    def parsed(self) -> Parsed:
        text = quoted_lists(self.text) if self.key in LIST_KEYS else self.text
        try:
            return parse_value(text)
        except (HydraException, RecursionError):
            raise InputError(f"Cannot read the value in '{self}'.") from None

    @property
    def value(self) -> Any:
        if (self.key, self.text) == ("init", "null"):
            return None
        if self.key.endswith((".path", "init")) and self.key in TEXT_KEYS and self.text:
            # So that a stored run finds it from anywhere.
            return str(Path(self.text).expanduser().absolute())
        if self.key == "data.masks" and self.text:
            # Any other path is taken from the images' folder.
            path, (start, brace, _) = Path(self.text).expanduser(), self.text.partition("{")
            folder = start.rpartition("/")[0] if brace else start
            is_here = folder.strip("./") and Path(folder).expanduser().is_dir()
            return str(path.absolute()) if is_here else self.text
        if self.key in TEXT_KEYS:
            return with_time(self.text)
        if (parsed := self.parsed()).is_sweep_override():
            raise InputError(f"'{self}' gives several values. To sweep over them, use train -m.")
        return parsed.value()

    def alternatives(self) -> list["Override"]:
        """One override for each value of a sweep."""
        if self.key in TEXT_KEYS:
            whole = self.key == "out" or Path(self.text).exists()
            texts = [self.text] if whole else re.split(r",(?![^\[]*\])", self.text)  # [a,b] is one
        elif not (parsed := self.parsed()).is_sweep_override():
            texts = [self.text]
        elif parsed.is_discrete_sweep():
            texts = list(itertools.islice(parsed.sweep_string_iterator(), MAX_JOBS + 1))
        else:
            raise InputError(f"'{self}' is continuous. Sweep over a,b,c or range(start,stop).")
        return [replace(self, text=text) for text in dict.fromkeys(texts)]


def latest(words: Iterable[str]) -> dict[str, Override]:
    """The last override of each key."""
    return {override.key: override for override in map(Override.parse, words)}


def spelt(value: Any, *, quoted: bool) -> str:
    """A value as an override takes it. Text that is not `quoted` stands as if it were typed."""
    if isinstance(value, list):
        return "[" + ",".join(spelt(part, quoted=quoted) for part in value) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{k}:{spelt(v, quoted=quoted)}" for k, v in value.items()) + "}"
    return value if isinstance(value, str) and not quoted else json.dumps(value, ensure_ascii=False)


def sweep(words: list[str]) -> list[tuple[list[str], list[str]]]:
    """For each job of a sweep, all its overrides, and those that set it apart."""
    axes = [override.alternatives() for override in latest(words).values()]
    jobs = list(itertools.islice(itertools.product(*axes), MAX_JOBS + 1))
    if not 0 < len(jobs) <= MAX_JOBS:
        raise InputError(f"A sweep must have from 1 to {MAX_JOBS:,} jobs.")
    return [
        (
            [str(override) for override in job],
            [str(override) for override, axis in zip(job, axes, strict=True) if len(axis) > 1],
        )
        for job in jobs
    ]
