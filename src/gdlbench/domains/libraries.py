"""The datasets of PyG and torchvision, by the name of their class."""

import inspect
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from gdlbench.data.dataset import Dataset, Source
from gdlbench.data.locations import cache_folder
from gdlbench.domains.in_memory import packed
from gdlbench.errors import InputError, unknown
from gdlbench.seeding import seeded


def library(package: str, kind: str, name: str | None, args: dict[str, Any], **how: Any) -> Source:
    """The dataset class `name` of PyG or torchvision, with its own subsets if it has any."""
    datasets = import_module(f"{package}.datasets")
    classes = {own: c for own, c in vars(datasets).items() if isinstance(c, type)}
    if name not in classes:
        raise unknown(f"data.name in {package}", name, classes)
    parameters = inspect.signature(classes[name]).parameters
    root = Path(args.get("root") or cache_folder() / package / name).expanduser().absolute()
    usual = {"root": str(root), "download": True}
    make = partial(classes[name], **{k: v for k, v in usual.items() if k in parameters} | args)

    def subsets() -> Any:
        if "train" in parameters.keys() - args.keys():
            return {"train": make(train=True), "test": make(train=False)}
        if "split" not in parameters.keys() - args.keys() or parameters["split"].default != "train":
            return make()
        found = {"train": make(split="train")}
        for subset, split in (("validation", "val"), ("test", "test")):
            with suppress(ValueError, AssertionError):  # as they refuse a split that they lack
                found[subset] = make(split=split)
        return found

    def read() -> Dataset:
        with seeded(0):  # some generate their samples
            try:
                data = subsets()
            except (TypeError, OSError, RuntimeError) as error:
                raise InputError(
                    f"{package} cannot open {name}: {error}\nIts arguments go under data.args, "
                    "such as data.args.root for a folder that has its files."
                ) from None
            return packed(data, kind, **how)

    return Source(read, [root] if root.exists() else [])


def pyg(**options: Any) -> Source:
    return library("torch_geometric", "graphs", **options)


def torchvision(**options: Any) -> Source:
    return library("torchvision", "grids", **options)


LIBRARIES = {"pyg": pyg, "torchvision": torchvision}
