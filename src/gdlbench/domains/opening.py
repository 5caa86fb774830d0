"""From a config to its domain and its prepared dataset."""

import inspect
from pathlib import Path
from typing import Any

from gdlbench import instantiate
from gdlbench.config.schema import Config
from gdlbench.data import cache, named
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain, load_domain
from gdlbench.domains.in_memory import memory
from gdlbench.domains.libraries import LIBRARIES
from gdlbench.errors import InputError


def load_dataset(path: Path, domain: Domain) -> Dataset:
    kind: Any = domain.signal  # mypy takes a class with its own __hash__ for unhashable
    return cache.load(path, kind)


def open_data(config: Config, *, stored: bool = False) -> tuple[Domain, Path, Dataset]:
    """The config's domain, and its dataset, fetched and prepared if need be.

    A `stored` config comes from a run folder, and not from the user's own words.
    """
    instantiate.search([Path(folder) for folder in config.code])
    domain = load_domain(config.domain)
    openers = {"memory": memory, **LIBRARIES, **domain.datasets}
    opener = instantiate.resolve("dataset reader", config.data.target_, openers)
    options = config.data.options
    try:
        inspect.signature(opener).bind(**options)
    except TypeError as error:
        raise InputError(f"The settings under data do not fit its reader: {error}.") from None
    path = cache.prepare(config.data.title, opener, options)
    dataset = load_dataset(path, domain)
    if options.get("path") and not stored and not named.sources(path):
        keys = path, Path(str(options["path"])), dataset.fingerprint
        named.record(keys, opener(**options).paths)
    return domain, path, dataset
