"""The choices that each config group offers: ours, and those under --config-dir."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml

from gdlbench.config.documents import LOADER, load_yaml
from gdlbench.errors import InputError, unknown

CONFIG_GROUPS = (
    *("domain", "data", "model", "protocol", "trainer"),
    *("optim", "callbacks", "logger", "experiment"),
)
#: Those from which a list may be chosen.
LIST_GROUPS = ("callbacks", "logger")

PACKAGE = Path(__file__).parents[1]
# A wheel holds the configs inside the package, and a checkout beside src/.
PACKAGED = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else PACKAGE.parents[1] / "configs"


@dataclass(frozen=True)
class Entry:
    name: str
    domain: str | None
    about: str
    fault: str | None = None
    #: Whether it gives its own `name`.
    titled: bool = True
    #: The files of its group that it starts from.
    parents: tuple[str, ...] = ()
    #: An experiment's choices from other groups.
    chooses: tuple[tuple[str, str], ...] = ()


def user_folder(config_dir: Path | str | None) -> Path | None:
    folder = Path(config_dir).expanduser().absolute() if config_dir else None
    if folder and not folder.is_dir():
        raise InputError(f"--config-dir: there is no folder {folder}.")
    return folder


def user_files(folder: Path | None) -> tuple[tuple[Path, bytes], ...]:
    """The names and contents of the user's YAML, which may change while a notebook runs."""
    paths = (path for group in CONFIG_GROUPS if folder for path in (folder / group).rglob("*.yaml"))
    return tuple((path, path.read_bytes()) for path in sorted(paths))


def read_entry(group: str, name: str, path: Path) -> Entry:
    """A file that cannot be read stops only the commands that choose it."""
    try:
        return load_yaml(path, partial(parse_entry, group, name))
    except InputError as error:
        return Entry(name, None, "(cannot be read)", str(error))


@cache
def parse_entry(group: str, name: str, text: str) -> Entry:
    values: Any = yaml.load(text, LOADER) or {}
    if not isinstance(values, dict):
        raise ValueError("it must hold a mapping of settings.")
    section = values[group] if isinstance(values.get(group), dict) else values
    defaults = values.get("defaults") or []
    if not isinstance(defaults, list):
        raise ValueError("its defaults must be a list.")
    if group == "experiment":
        chosen = {key: str(name) for item in defaults for key, name in choices_in(item).items()}
        first_comment = (line[1:].strip() for line in text.splitlines() if line.startswith("#"))
        about = next((comment for comment in first_comment if "@package" not in comment), "")
        return Entry(name, chosen.get("domain"), about, chooses=tuple(chosen.items()))
    if not isinstance(domain := section.get("domain"), str | None):
        raise ValueError("its domain must be one name.")
    parents = tuple(item for item in defaults if isinstance(item, str))
    about = str(section.get("about") or "")
    return Entry(name, domain, about, titled="name" in section, parents=parents)


def choices_in(default: Any) -> dict[str, Any]:
    """By group, what an item of a defaults list such as `override /model: gin` chooses."""
    pairs = default.items() if isinstance(default, dict) else ()
    return {re.split("[ /]", str(key))[-1]: name for key, name in pairs}


def read_entries(group: str, root: Path) -> Iterator[Entry]:
    """A name that several domains share is a folder of `DOMAIN.yaml`."""
    for path in sorted((root / group).glob("[!._]*.yaml")):
        for file in sorted(path.with_suffix("").glob("*.yaml")) or [path]:
            yield read_entry(group, path.stem, file)


@cache
def packaged_entries(group: str) -> tuple[Entry, ...]:
    return tuple(read_entries(group, PACKAGED))


def entries(group: str, folder: Path | None = None) -> list[Entry]:
    """The user's files win, and are read anew each time."""
    found: dict[tuple[str, str | None], Entry] = {}
    for entry in (*packaged_entries(group), *(read_entries(group, folder) if folder else ())):
        inherited = [domain for name, domain in found if name in entry.parents]
        if not entry.domain and entry.chooses:
            inherited = [implied_domain(dict(entry.chooses), ("data", "model"), folder)]
        if not entry.domain and len(inherited) == 1:
            entry = replace(entry, domain=inherited[0])
        found[entry.name, entry.domain] = entry
    return list(found.values())


def implied_domain(
    chosen: dict[str, Any], groups: tuple[str, ...], folder: Path | None
) -> str | None:
    """That of the first of these groups whose choice suits only one."""
    homes = (domains_of(group, chosen[group], folder) for group in groups if group in chosen)
    return next(filter(None, (home.pop() for home in homes if len(home) == 1)), None)


def experiment_contents(name: str, folder: Path | None) -> dict[str, Any]:
    roots = filter(None, (folder, PACKAGED))
    paths = (root / "experiment" / f"{name.removesuffix('.yaml')}.yaml" for root in roots)
    return next((load_yaml(path) or {} for path in paths if path.is_file()), {})


def experiment_groups(name: str, folder: Path | None) -> dict[str, str]:
    """The model, the data and so on that it chooses, itself or through its parents."""
    found: dict[str, str] = {}
    for item in experiment_contents(name, folder).get("defaults") or []:
        if isinstance(item, dict):
            found |= choices_in(item)
        elif item not in ("_self_", name):
            found |= experiment_groups(item, folder)
    return {group: choice for group, choice in found.items() if group in CONFIG_GROUPS}


def domains_of(group: str, name: str, folder: Path | None) -> set[str | None]:
    return {entry.domain for entry in entries(group, folder) if entry.name == name}


def require_choice(group: str, name: str, domain: str | None, folder: Path | None) -> None:
    for entry in entries(group, folder):
        if entry.name == name and entry.fault:
            raise InputError(entry.fault)
    fitting = [e.name for e in entries(group, folder) if not domain or e.domain in (None, domain)]
    if name in fitting:
        return
    choices = list(dict.fromkeys(fitting))
    if homes := sorted(map(str, domains_of(group, name, folder))):
        raise InputError(
            f"{group}={name} is for domain={' or '.join(homes)}, not {domain}.\n"
            f"Choices for {domain}: {', '.join(choices)}"
        )
    if folder:
        places = (
            folder / where / f"{name}.{end}" for where in ("", group) for end in ("yaml", "yml")
        )
        if astray := next((path for path in places if path.is_file()), None):
            raise InputError(f"To be found, {astray} must be {folder / group / name}.yaml.")
    raise unknown(group, name, choices)
