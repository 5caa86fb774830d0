"""Resolving `${…}`, within the limits that hold for YAML's aliases."""

import copy
import pickle
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gdlbench.config.documents import require_small
from gdlbench.errors import InputError

REFERENCE = re.compile(r"\$\{\s*(?:oc\.select:\s*)?(\.*)([^\s:,${}]+)")
#: Any other `${…}` may read the clock, the environment or a key that it computes.
NO_REFERENCE = re.compile(r"\$\{(?!\s*(oc\.select:\s*)?\.*\w[\w.\[\]]*\s*[,}])")

#: The keys that lead to a value, and the value.
Place = tuple[tuple[str, ...], Any]


def with_time(text: str) -> str:
    """Hydra's `${now:FORMAT}`, for text in which nothing else is interpolated."""
    return re.sub(r"\$\{now:([^{}]*)\}", lambda found: time.strftime(found[1]), text)


def resolved(values: dict[str, Any]) -> Any:
    root: Place = (), values
    try:
        require_small(root, lambda place: parts(values, *place))
        if NO_REFERENCE.search(text := repr(values)):
            return interpolated(values)
        # OmegaConf is slow, and most runs differ only in sections that no reference touches.
        named = {key for _, name in REFERENCE.findall(text) for key in re.findall(r"\w+", name)}
        linked = {key: part for key, part in values.items() if key in named or "${" in repr(part)}
        return copy.deepcopy(values | interpolated_once(pickle.dumps(linked)))
    except OmegaConfBaseException as error:
        raise InputError(f"Cannot resolve {error.full_key}: {str(error).splitlines()[0]}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot resolve the config: {error}") from None


def interpolated(values: dict[str, Any]) -> Any:
    return OmegaConf.to_container(OmegaConf.create(values), resolve=True)


@lru_cache(256)
def interpolated_once(pickled: bytes) -> Any:
    return interpolated(pickle.loads(pickled))


def items(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return {str(key): part for key, part in value.items()}
    return {str(n): part for n, part in enumerate(value)} if isinstance(value, list) else {}


def parts(root: dict[str, Any], keys: tuple[str, ...], value: Any) -> Iterator[Place]:
    """What a value holds, or refers to. Leading dots count upwards from the value."""
    yield from (((*keys, key), part) for key, part in items(value).items())
    for dots, name in REFERENCE.findall(value) if isinstance(value, str) else ():
        path = (*(keys[: -len(dots)] if dots else ()), *re.findall(r"[^.\[\]]+", name))
        found: Any = root
        for key in path:
            found = items(found).get(key)
        yield path, found
