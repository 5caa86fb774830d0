"""Which samples train, validate and test in each fold. Only `protocol.seed` moves them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gdlbench.config.schema import ProtocolConfig
from gdlbench.data.dataset import PARTS, Dataset
from gdlbench.errors import InputError, unknown

FEW_SAMPLES = 2000
FOLDS = 10


@dataclass(frozen=True, eq=False)
class Split:
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def plain(self) -> dict[str, list[int]]:
        return {part: getattr(self, part).tolist() for part in PARTS}


def settle_protocol(protocol: ProtocolConfig, dataset: Dataset) -> ProtocolConfig:
    """The protocol with each `auto` decided."""
    name, split = protocol.name, protocol.split
    if name == "auto":
        few = not dataset.parts and len(dataset) < FEW_SAMPLES
        name = "kfold" if protocol.folds or few else "holdout"
    if split == "auto":
        split = next(way for way in ("group", "scaffold", "random") if way in dataset.groups)
    if split not in dataset.groups:
        raise unknown("protocol.split for this dataset", split, dataset.groups)
    folds = (protocol.folds or FOLDS) if name == "kfold" else None
    return protocol.model_copy(update={"name": name, "split": split, "folds": folds})


def units(dataset: Dataset, way: str) -> np.ndarray:
    """Numbers for the sets of samples that stay together: identical ones, and each group."""
    same, group, count = dataset.groups["random"].numpy(), dataset.groups[way].numpy(), len(dataset)
    links = coo_array((np.ones(count), (same, count + group)), shape=(2 * count, 2 * count))
    return connected_components(links, directed=False)[1][same]


def strata(dataset: Dataset) -> np.ndarray:
    """Each sample's class or, in a regression, its quintile."""
    targets = dataset.targets.numpy()
    return targets if dataset.labels else targets.argsort().argsort() * 5 // len(targets)


def deal(
    unit: np.ndarray, stratum: np.ndarray, shares: list[float], random: np.random.Generator
) -> np.ndarray:
    """A part for each sample, such that units stay whole and each stratum is split by `shares`.

    Large units go first, each to the part that is furthest behind. scikit-learn's splitters
    that respect both groups and strata take minutes where nearly each sample is its own group.
    """
    _, first, member, sizes = np.unique(unit, True, True, True)
    order = np.lexsort((random.random(len(sizes)), -sizes, stratum[first]))
    owed, parts = [0.0] * len(shares), np.empty(len(sizes), int)
    for block in np.split(order, np.flatnonzero(np.diff(stratum[first][order])) + 1):
        total = int(sizes[block].sum())
        owed = [debt + share * total for debt, share in zip(owed, shares, strict=True)]
        for index, size in zip(block.tolist(), sizes[block].tolist(), strict=True):
            needs = [(debt - size / 2) / share for debt, share in zip(owed, shares, strict=True)]
            parts[index] = part = needs.index(max(needs))
            owed[part] -= size
    return parts[member]


def make_splits(dataset: Dataset, protocol: ProtocolConfig) -> list[Split]:
    """The folds of a settled protocol."""
    random = np.random.default_rng(protocol.seed)
    unit, stratum, everything = (
        units(dataset, protocol.split),
        strata(dataset),
        np.arange(len(dataset)),
    )

    def set_aside(samples: np.ndarray, share: float) -> np.ndarray:
        if not share or not len(samples):
            return samples[:0]
        return samples[deal(unit[samples], stratum[samples], [1 - share, share], random) == 1]

    given = everything[:0]
    if protocol.folds:
        if protocol.folds > (distinct := len(np.unique(unit))):
            raise InputError(
                f"{protocol.folds} folds need as many distinct samples or groups, but there are "
                f"{distinct}. Lower protocol.folds, or use protocol=holdout."
            )
        fold = deal(unit, stratum, [1 / protocol.folds] * protocol.folds, random)
        tests = [everything[fold == number] for number in range(protocol.folds)]
    elif dataset.parts:
        parts = np.array(dataset.parts)
        tests, given = [everything[parts == "test"]], everything[parts == "validation"]
    else:
        tests = [set_aside(everything, protocol.test)]

    splits = []
    for test in tests:
        rest = np.setdiff1d(everything, test)
        validation = given if len(given) else set_aside(rest, protocol.validation)
        splits.append(Split(np.setdiff1d(rest, validation), validation, test))
    if any(len(split.train) < 2 or not len(split.test) for split in splits):
        raise InputError(
            f"These {len(dataset)} samples are too few to split: each fold needs two to train on "
            "and one to test. Add data, or change protocol.folds or protocol.test."
        )
    return splits
