"""Which samples train, validate and test in each fold. Only `protocol.seed` moves them."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gdlbench.config.schema import ProtocolConfig
from gdlbench.data.dataset import SUBSETS, Dataset, numbered
from gdlbench.data.fold_files import read_folds
from gdlbench.errors import InputError, unknown

log = logging.getLogger(__name__)
FEW_SAMPLES = 2000
FOLDS = 10


@dataclass(frozen=True, eq=False)
class Split:
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def plain(self) -> dict[str, list[int]]:
        return {subset: getattr(self, subset).tolist() for subset in SUBSETS}


def has_own_split(dataset: Dataset) -> bool:
    return bool(dataset.subsets) or dataset.folds is not None


def settle_protocol(protocol: ProtocolConfig, dataset: Dataset) -> ProtocolConfig:
    """The protocol with each `auto` decided."""
    name, split = protocol.name, protocol.split
    if name == "auto":
        few = not has_own_split(dataset) and len(dataset.labelled) < FEW_SAMPLES
        name = "kfold" if protocol.folds or protocol.repeats > 1 or few else "holdout"
    if split == "auto":
        ways = [way for way in dataset.split_keys if way != "random"]
        split = "group" if "group" in ways else next(iter(ways), "random")
    if split not in dataset.split_keys:
        raise unknown("protocol.split for this dataset", split, dataset.split_keys)
    folds = (protocol.folds or FOLDS) if name == "kfold" else None
    return protocol.model_copy(update={"name": name, "split": split, "folds": folds})


def units(dataset: Dataset, way: str, samples: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Numbers for the sets of samples that stay together: identical ones, and each group."""

    def keys(name: str) -> np.ndarray:
        return numbered(dataset.split_keys[name].numpy()[samples].tolist()).numpy()

    count = len(unit := keys("random"))
    # A user's own groups stay whole under any other split but a random one.
    ways = [] if way == "random" else dict.fromkeys([way, "group"])
    for name in filter(dataset.split_keys.__contains__, ways):
        ends = unit, count + keys(name)
        links = coo_array((np.ones(count), ends), shape=(2 * count, 2 * count))
        unit = connected_components(links, directed=False)[1][unit]
    return unit


def assign_splits(
    unit: np.ndarray, stratum: np.ndarray, shares: list[float], random: np.random.Generator
) -> np.ndarray:
    """A subset for each sample, such that units stay whole and each stratum is split by `shares`.

    Large units go first, each to the subset that is furthest behind. scikit-learn's splitters
    that respect both groups and strata take minutes where nearly each sample is its own group.
    """
    _, first, member, sizes = np.unique(unit, True, True, True)
    order = np.lexsort((random.random(len(sizes)), -sizes, stratum[first]))
    subsets = np.empty(len(sizes), int)

    def hand_out(block: np.ndarray, owed: list[float], weights: list[float]) -> list[float]:
        for index, size in zip(block.tolist(), sizes[block].tolist(), strict=True):
            needs = [(debt - size / 2) / weight for debt, weight in zip(owed, weights, strict=True)]
            subsets[index] = subset = needs.index(max(needs))
            owed[subset] -= size
        return owed

    # A unit that fills much of a subset cannot be stratified, so it is placed while there is room.
    huge = sizes[order] > max(5, len(unit) * min(shares) / 4)
    if huge.any():
        largest = order[huge][np.argsort(-sizes[order[huge]], kind="stable")]
        room = np.maximum(hand_out(largest, [s * len(unit) for s in shares], shares), 1e-9)
        order, shares = order[~huge], (room / room.sum()).tolist()
    owed = [0.0] * len(shares)
    for block in np.split(order, np.flatnonzero(np.diff(stratum[first][order])) + 1):
        total = int(sizes[block].sum())
        owed = [debt + share * total for debt, share in zip(owed, shares, strict=True)]
        owed = hand_out(block, owed, shares)
    return subsets[member]


def make_splits(dataset: Dataset, protocol: ProtocolConfig) -> list[Split]:
    """The folds of a settled protocol."""
    random = np.random.default_rng(protocol.seed)
    everything = dataset.labelled
    by_group = protocol.split != "random"
    grouped = (
        f" Each {protocol.split} stays whole, unless protocol.split=random." if by_group else ""
    )

    def set_aside(samples: np.ndarray, share: float) -> np.ndarray:
        if not share or not len(samples):
            return samples[:0]
        # Found anew among these samples, so that the test set has no say in the validation set.
        own = units(dataset, protocol.split, samples), dataset.strata(samples)
        return samples[assign_splits(*own, [1 - share, share], random) == 1]

    def completed(
        test: np.ndarray, train: np.ndarray = everything, validation: np.ndarray | None = None
    ) -> Split:
        rest = np.setdiff1d(train, test)
        validation = set_aside(rest, protocol.validation) if validation is None else validation
        return Split(np.setdiff1d(rest, validation), validation, test)

    if protocol.name == "file":
        splits = [completed(**fold) for fold in read_folds(protocol.path, len(dataset))]
        warn_of_duplicates(splits, dataset)
        if dataset.skipped:
            log.warning(
                "%d inputs were skipped and have no sample number, so check that %s does not "
                "count them. The run's samples.csv gives each number's input.",
                len(dataset.skipped),
                protocol.path,
            )
    elif protocol.folds:
        unit, stratum = units(dataset, protocol.split, everything), dataset.strata(everything)
        if protocol.folds > (distinct := len(np.unique(unit))):
            raise InputError(
                f"{protocol.folds} folds need as many distinct samples or groups, but there are "
                f"{distinct}. Lower protocol.folds, or use protocol=holdout.{grouped}"
            )
        if has_own_split(dataset):
            log.warning("The folds ignore this data's own split. To use it: protocol=holdout")
        splits = []
        for _ in range(protocol.repeats):
            fold = assign_splits(unit, stratum, [1 / protocol.folds] * protocol.folds, random)
            splits += [completed(everything[fold == number]) for number in range(protocol.folds)]
    elif dataset.folds is not None:
        splits = []
        for marks in dataset.folds.numpy()[:, everything]:
            train, given, test = (everything[marks == n] for n in range(len(SUBSETS)))
            splits.append(completed(test, train, given if len(given) else None))
    elif dataset.subsets:
        test, given = (everything[np.array(dataset.subsets) == p] for p in ("test", "validation"))
        splits = [completed(test, validation=given if len(given) else None)]
    else:
        splits = [completed(set_aside(everything, protocol.test))]

    if any(len(split.train) < 2 or not len(split.test) for split in splits):
        raise InputError(
            f"These {len(everything)} samples are too few to split: each fold needs two to train "
            f"on and one to test. Add data, or change protocol.folds or protocol.test.{grouped}"
        )
    if protocol.fold is not None and protocol.fold >= len(splits):
        raise unknown("protocol.fold", protocol.fold, range(len(splits)))
    if protocol.fraction < 1:
        splits = [
            replace(split, train=fraction_of(split.train, dataset, protocol, fold))
            for fold, split in enumerate(splits)
        ]
    each_fold = (
        dataset.task.warnings(dataset.targets(split.train), dataset.targets(split.test))
        for split in splits
    )
    for warning in dict.fromkeys(line for lines in each_fold for line in lines):
        log.warning("%s", warning)
    return splits


def fraction_of(
    train: np.ndarray, dataset: Dataset, protocol: ProtocolConfig, fold: int
) -> np.ndarray:
    """The start of one order in which each stratum is evenly spread, so that subsets are nested."""
    shuffled = np.random.default_rng([protocol.seed, fold]).permutation(train)
    stratum, place = dataset.strata(shuffled), np.empty(len(train))
    for members in (stratum == number for number in np.unique(stratum)):
        place[members] = np.linspace(0, 1, members.sum(), endpoint=False)
    count = round(protocol.fraction * len(train))
    if count < 2:
        raise InputError(
            f"A fraction of {protocol.fraction:g} leaves {count} of {len(train)} training samples. "
            "Training needs two."
        )
    return np.sort(shuffled[place.argsort(kind="stable")[:count]])


def warn_of_duplicates(splits: list[Split], dataset: Dataset) -> None:
    same = dataset.split_keys["random"].numpy()
    if count := sum(np.isin(same[split.test], same[split.train]).sum() for split in splits):
        log.warning("In these splits, %d test samples are identical to a training sample.", count)
