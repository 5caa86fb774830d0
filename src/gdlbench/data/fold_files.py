"""Folds that a file lists, for `protocol=file` and from a run's folder."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gdlbench.data.dataset import SUBSETS
from gdlbench.errors import InputError


def read_folds(path: str | None, samples: int) -> list[dict[str, np.ndarray]]:
    """The folds of a file laid out like a run's splits.json. Validation subsets are optional."""
    layout = '[{"train": [0, 1, …], "validation": […], "test": […]}, …]'
    if not path:
        raise InputError(f"protocol=file needs protocol.path, a JSON file of {layout}.")
    try:
        contents: Any = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        raise InputError(
            f"protocol.path: there is no file {path}. Give one, or make folds with protocol=kfold."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"protocol.path: cannot read {path} as JSON: {error}.") from None
    folds = contents if isinstance(contents, list) and contents else [contents]
    for number, fold in enumerate(folds):
        where = f"{path}, fold {number}"
        if not isinstance(fold, dict) or not {"train", "test"} <= fold.keys() <= {*SUBSETS}:
            raise InputError(f"{where}: the layout must be {layout}.")
        for subset, members in fold.items():
            if not isinstance(members, list) or not all(
                type(sample) is int and 0 <= sample < samples for sample in members
            ):
                raise InputError(f"{where}: {subset} must list samples from 0 to {samples - 1}.")
        listed, counts = np.unique(
            [n for subset in fold.values() for n in subset], return_counts=True
        )
        if len(twice := listed[counts > 1]):
            raise InputError(f"{where}: sample {twice[0]} is listed twice. Subsets cannot overlap.")
        if len(fold["train"]) < 2 or not fold["test"]:
            raise InputError(f"{where}: a fold needs two samples to train on and one to test.")
    return [{subset: np.array(members, int) for subset, members in fold.items()} for fold in folds]
