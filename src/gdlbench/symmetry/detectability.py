"""Does the data have a symmetry? A classifier two-sample test (Lawrence et al., arXiv:2510.01349).

If g·x is as likely as x, no classifier tells samples from their transformed copies better than by
chance. So its accuracy on held-out samples is evidence against the symmetry.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gdlbench.blueprint import Group, Signal, Space
from gdlbench.config.schema import Config, require
from gdlbench.data.splits import assign_splits, make_splits, settle_protocol, units
from gdlbench.domains.opening import open_data
from gdlbench.errors import InputError
from gdlbench.seeding import seeded, shuffled
from gdlbench.statistics.estimates import wilson

HELD_OUT, FEWEST_HELD_OUT = 1 / 3, 4  # with fewer, even a perfect score could be chance
CHUNK_NUMBERS = 1_000_000
#: The most numbers that describe a sample, and the random features of a point in space.
FLAT_FEATURES, POINT_FEATURES = 4096, 128
WIDTH, STEPS, BATCH_SIZE = 64, 500, 128


@dataclass(frozen=True)
class Detection:
    about: str
    #: The held-out accuracy, from 0.5 for chance, and its 95% interval.
    detectability: float
    interval: tuple[float, float]
    aligned: bool


@dataclass(frozen=True)
class DataAudit:
    samples: int
    held_out: int
    groups: dict[str, Detection]


def audit_data(
    config: Config,
    samples: int,
    groups: list[str] | None,
    on_progress: Callable[[float, str], None],
) -> DataAudit:
    """Each group's detectability, on up to `samples` from outside the first fold's test subset."""
    domain, _, dataset = open_data(config)
    if not dataset.signal.separable:
        raise InputError("Auditing data takes many graphs, but these are the nodes of one.")
    names = groups or config.domain.groups
    require("group", names, [*domain.groups])
    protocol = settle_protocol(config.protocol, dataset)
    split = make_splits(dataset, protocol)[protocol.fold or 0]
    index = shuffled(torch.from_numpy(np.union1d(split.train, split.validation)))[:samples]
    unit, random = units(dataset, protocol.split)[index], np.random.default_rng(config.seed)
    held = assign_splits(unit, np.zeros_like(unit), [1 - HELD_OUT, HELD_OUT], random) == 1
    # Identical samples, or those of one of the user's groups, are not independent trials (Kish).
    sizes = np.unique(unit[held], return_counts=True)[1]
    if len(sizes) < FEWEST_HELD_OUT:
        raise InputError(
            f"{len(index)} samples are too few to audit: a third of them must hold at least "
            f"{FEWEST_HELD_OUT} distinct samples or groups."
        )
    trials = float(sizes.sum() ** 2 / (sizes @ sizes))

    with seeded(protocol.seed):
        signal, transform = (
            dataset.signal.take(index).without_targets(),
            config.data.transform_train,
        )
        signal = domain.groups[transform](signal) if transform else signal
    # Larger samples are cropped to the median, lest one huge graph leave all others mere padding.
    space = signal.take(signal.point_counts().median(0).indices[None]).space
    size = max(1, CHUNK_NUMBERS // signal.flat_width(signal.space))
    parts = torch.arange(len(signal)).split(size)
    found, seed = {}, int(random.integers(2**32))  # not the seed that transformed the data
    for number, name in enumerate(names):
        on_progress(number / len(names), name)
        group = domain.groups[name]
        with seeded(seed):
            batches = (signal.take(part).presented(fresh=True) for part in parts)
            pairs = described(group, batches, space)
            score = max(0.5, accuracy(pairs[~held], pairs[held]))
        low, high = wilson(score, trials)
        found[name] = Detection(group.about, score, (max(0.5, low), min(1, high)), low > 0.5)
    return DataAudit(len(index), int(held.sum()), found)


def described(group: Group, batches: Iterable[Signal], space: Space) -> Tensor:
    """[samples, 2, features]: of each sample, and of its transformed copy."""
    points = nn.Sequential(nn.Linear(space.width, POINT_FEATURES), nn.ReLU(True))
    kept = None

    def features(signal: Signal) -> Tensor:
        if space.type.spatial_width and not group.relabels:  # then the order of points is noise
            return signal.reduce(points(signal.values), "mean")
        flat = signal.flattened(space)
        return F.adaptive_avg_pool1d(flat, FLAT_FEATURES) if flat.shape[1] > FLAT_FEATURES else flat

    found = []
    for batch in (batch.cast(torch.float32) for batch in batches):
        pair = [batch, group.act(drawn(group, batch), batch)]
        if not group.claimable:
            # A probe blurs and crops, which must not give the copy away. So both go through it
            # twice, the sample there and back, and only what it never crops is compared.
            kept = never_cropped(group, batch) if kept is None else kept
            back = -drawn(group, batch)
            pair = [group.act(back, signal) for signal in (group.act(-back, batch), pair[1])]
            pair = [replace(signal, values=signal.values * kept) for signal in pair]
        with torch.no_grad():
            found.append(torch.stack([features(signal) for signal in pair], dim=1))
    return torch.cat(found)


def drawn(group: Group, signal: Signal) -> Tensor:
    """Random elements, but not the first of a list: the identity would cap the accuracy."""
    listed = group.elements(signal)
    if listed is None or len(listed) < 2:
        return group.draw(signal)
    return listed[torch.randint(1, len(listed), (len(signal),))]


def never_cropped(group: Group, signal: Signal) -> Tensor:
    many = signal.take(torch.zeros(256, dtype=torch.long))
    ones = replace(many, values=torch.ones_like(many.values[..., :1]))
    return group(group(ones)).values.amin(0) > 0.99


def accuracy(train: Tensor, held_out: Tensor) -> float:
    """Of a perceptron that learns which of each pair is the copy, but sees one at a time."""
    deviation, mean = torch.std_mean(train, (0, 1))
    scale = deviation + 0.1 * deviation.mean() + 1e-12
    train, held_out = (train - mean) / scale, (held_out - mean) / scale
    classifier = nn.Sequential(nn.Linear(len(mean), WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))
    optimiser = torch.optim.AdamW(classifier.parameters(), 1e-2, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    is_copy = torch.tensor([[0.0], [1.0]])
    for _ in range(STEPS):
        logits = classifier(train[torch.randint(len(train), (BATCH_SIZE,))])
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(logits, is_copy.expand_as(logits)).backward()
        optimiser.step()
        schedule.step()
    return ((classifier(held_out) > 0) == is_copy).double().mean().item()
