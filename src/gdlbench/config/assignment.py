"""Applying one override to a composed config, with an error that lists the valid keys."""

import re
from difflib import get_close_matches
from typing import Any

from gdlbench.config.equivalents import refuse_habit
from gdlbench.config.overrides import Override
from gdlbench.errors import InputError, unknown

#: Where a class and its arguments go, in place of a name or of nothing.
CLASS_KEYS = re.compile(r"optim\.(schedule|loss)|callbacks\.[^.]+")


def assign(values: dict[str, Any], override: Override, *, verbatim: bool = False) -> None:
    """Set or delete one key, which must exist unless it `may_be_new`."""
    node: Any = values
    steps = override.key.split(".")
    for depth, step in enumerate(steps, 1):
        keys: list[Any] = list(range(len(node))) if isinstance(node, list) else []
        keys = list(node) if isinstance(node, dict) else keys
        key = int(step) if isinstance(node, list) and step.isdecimal() else step
        if steps[depth:] == ["_target_"] and CLASS_KEYS.fullmatch(".".join(steps[:depth])):
            held = node.get(key)
            node[key] = {"_target_": None} | (held if isinstance(held, dict) else {})
        elif key not in keys and not (depth == len(steps) and may_be_new(override, node)):
            refuse_habit(override.key)
            prefix = "".join(f"{name}." for name in steps[: depth - 1])
            choices = [f"{prefix}{name}" for name in keys if not bookkeeping(prefix, name)]
            raise unknown("setting", override.key, choices + ["experiment"] * (not prefix))
        if depth < len(steps):
            node = node[key]
    if override.prefix == "~":
        if (held := node.pop(key)) != override.value and override.text:
            raise InputError(f"Cannot delete '{override}': its value is {held!r}.")
        return
    # Text is put in after interpolation, so that a ${ in it stays as it is.
    risky = override.is_text and ("${" in str(override.value) or override.value == "???")
    node[key] = "" if risky and not verbatim else override.value


def may_be_new(override: Override, node: Any) -> bool:
    """A module's argument may. So may, with `+`, a key that something later on will check."""
    section, *inner = override.key.split(".")
    if not isinstance(node, dict) or not inner or override.prefix == "~":
        return False
    if len(inner) > 1:
        return override.prefix == "+" or inner[0] == "args"
    is_typo = section == "optim" and get_close_matches(inner[0], [*node, "scheduler"], cutoff=0.8)
    return override.prefix == "+" and section in ("model", "optim", "callbacks") and not is_typo


def bookkeeping(prefix: str, name: object) -> bool:
    return name in (("about", "choices", "domain", "_target_") if prefix else ("suggested",))
