"""Which samples of a dataset an earlier run has met. A test on them would not be fair."""

from collections.abc import Iterable

import numpy as np
import torch

from gdlbench.data.dataset import Dataset
from gdlbench.data.fold_files import read_folds
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.storage import RETRAIN, read_tensors

HASHES = "hashes.pt"


def sample_keys(
    run: RunFolder, dataset: Dataset, title: str
) -> tuple[np.ndarray, np.ndarray] | None:
    """A key for each sample of the run and of the dataset, equal for the same sample.

    That is its origin if the two share any, and else its content. A node has no content, so
    after an edit it is known by its place in a graph of the same name and size.
    """
    count, path = run.data["samples"], run.path / HASHES
    is_same = run.data["fingerprint"] == dataset.fingerprint
    if not is_same and path.exists() and dataset.hashes is not None:  # format 1 has no hashes
        stored = read_tensors(path)
        if not torch.is_tensor(stored) or stored.shape != (count, 2):
            raise InputError(f"{path} does not fit the run's data. {RETRAIN}")
        for theirs, ours in zip(stored.long().numpy().T, dataset.hashes.numpy().T, strict=True):
            if np.isin(ours, theirs).any():
                return theirs, ours
        if dataset.signal.separable:
            return None
    is_alike = count == len(dataset) and (is_same or run.data["name"] == title)
    return (np.arange(count), np.arange(count)) if is_alike else None


def samples_met(
    run: RunFolder, subsets: Iterable[str], dataset: Dataset, title: str
) -> dict[int, set[int]]:
    """For each fold that the run trained, the dataset's samples that are in these subsets of it."""
    met: dict[int, set[int]] = {fit["fold"]: set() for fit in run.results["fits"]}
    if keys := sample_keys(run, dataset, title):
        (theirs, ours), folds = keys, read_folds(str(run.path / "splits.json"), len(keys[0]))
        for number, fold in enumerate(folds):
            for subset in fold.keys() & subsets if number in met else ():
                met[number].update(np.flatnonzero(np.isin(ours, theirs[fold[subset]])).tolist())
    return met
