"""Coverage and false winners, from the held-out predictions of simulated linear learners.

Two models learn from four features each, so they are equal unless one has an advantage. The true
score is that of the fitted models on fresh data. For tighter figures, set SIMULATED_TRIALS.
"""

import os
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
import torch
from samples import classes
from scipy.stats import binom

from gdlbench.statistics.estimates import ALPHA
from gdlbench.statistics.scores import HeldOut, Pooled, interval
from gdlbench.studies.findings import compared
from gdlbench.tasks.regression import Regression

TRIALS = int(os.environ.get("SIMULATED_TRIALS", "50"))
FEATURES, FRESH, TRAINING = 4, 200_000, 3000
EVEN = (20,) * 10
SCAFFOLDS = (317, 147, 110, 95, 88, 82, 78, 75, 70, 66)
HALF = (180, *(20,) * 9)
PATIENTS = (100, 50, 30, 20, 20, *(10,) * 6, *(4,) * 5)


@dataclass(frozen=True)
class Design:
    #: The samples in each fold or, on one test set, in each group.
    sizes: tuple[int, ...]
    folds: bool = True
    repeats: int = 1
    seeds: int = 1
    #: How much a fold's or a group's difficulty varies, in part for each model alone.
    difficulty: float = 0
    #: The share of the positive class, or None for regression.
    positives: float | None = 0.5
    #: Whether the positives fall where they will, so that a fold may have none.
    scattered: bool = False
    threshold: float = 0
    #: The degrees of freedom of the noise in a regression's targets.
    tails: float = 1000
    advantage: float = 0


def drawn(random, design, group, positive):
    """Each model's features [2, samples, features], and the targets."""
    groups = group.max() + 1
    shared, own = (design.difficulty * random.normal(size=(n, groups))[:, group] for n in (1, 2))
    strength = np.exp(shared + own / 2) * [[0.5 + design.advantage], [0.5]]
    x = random.normal(size=(2, len(group), FEATURES))
    if design.positives:
        return x + (strength * (2 * positive - 1))[..., None], positive.astype(float)
    noise = np.exp(shared[0]) * random.standard_t(design.tails, len(group))
    return x, (strength * x.sum(2)).sum(0) / 2 + noise


def trial(random, design):
    """Each model's fits, the test samples' groups, and weights [2, fits, features]."""
    sizes = design.sizes if design.folds else (*design.sizes, *(10,) * (TRAINING // 10))
    group, tested = np.repeat(np.arange(len(sizes)), sizes), sum(design.sizes)
    positive = np.diff((np.arange(len(group) + 1) * (design.positives or 0)).round()) > 0
    if design.scattered:
        random.shuffle(positive[:tested])
    x, y = drawn(random, design, group, positive)
    tests = [np.arange(tested)]
    if design.folds:
        splits = [group, *(random.permutation(group) for _ in range(design.repeats - 1))]
        tests = [np.flatnonzero(fold == n) for fold in splits for n in range(len(sizes))]
    train = np.ones((len(tests), len(y)))
    for row, test in zip(train, tests, strict=True):
        row[test] = 0
    learnt = train * (2 * y - 1 if design.positives else y) @ x / train.sum(1)[:, None]
    learnt = learnt + 0.1 * random.normal(size=(design.seeds, *learnt.shape))
    predictions = predicted(design, np.einsum("smfd,mnd->msfn", learnt, x))
    fits = [
        [
            HeldOut(n, seed, *map(torch.from_numpy, (test, own[n, test], y[test, None], own[0, 0])))
            for seed, own in enumerate(model)
            for n, test in enumerate(tests)
        ]
        for model in predictions
    ]
    return fits, group, learnt[:, 0].reshape(-1, FEATURES)


def predicted(design, outputs):
    if design.positives:
        return np.stack([np.full_like(outputs, design.threshold), outputs], -1)
    return outputs[..., None]


def true_scores(random, design, weights):
    """On fresh pairs of a negative and a positive, each of a new group and for one of the fits."""
    pair, positive = np.divmod(np.arange(FRESH), 2)
    x, y = drawn(random, design, pair, positive)
    outputs = (x[0] * random.choice(weights, FRESH // 2)[pair]).sum(1)
    if not (share := design.positives):
        errors = outputs - y
        square = np.mean(errors**2)
        return {"rmse": square**0.5, "mae": abs(errors).mean(), "r2": 1 - square / y.var()}
    negatives, positives = outputs.reshape(-1, 2).T
    recalls = np.mean([negatives <= design.threshold, positives > design.threshold], 1)
    right = recalls * [1 - share, share]
    return {
        "accuracy": right.sum(),
        "balanced_accuracy": recalls.mean(),
        "macro_f1": np.mean(2 * right / (2 * right + 1 - right.sum())),
        "roc_auc": np.mean(positives > negatives),
    }


@cache
def simulated(design, trials):
    """For each metric: coverage, the width over the least that would do, and winners named."""
    random = np.random.default_rng(0)
    task = classes(2) if design.positives else Regression()
    ratio = 1 / (len(design.sizes) - 1)
    weights, found = [], {metric.key: [] for metric in task.metrics}
    for _ in range(trials):
        fits, units, learnt = trial(random, design)
        weights.append(learnt)
        models = [Pooled(task, own) for own in fits]
        for metric in task.metrics:
            a, b = (model.spread(metric, ratio, units) for model in models)
            won = any(pair.p < ALPHA for pair in compared({"a": a, "b": b}))
            found[metric.key].append([a.estimate().mean, *interval(metric, a), won])
    figures = {}
    for key, truth in true_scores(random, design, np.concatenate(weights)).items():
        score, low, high, won = np.transpose(found[key])
        width = np.median(high - low) / (2 * np.quantile(abs(score - truth), 0.95))
        figures[key] = np.mean((low <= truth) & (truth <= high)), width, won.mean()
        print("{:18} covered {:.1%}, width {:.1f}, winners {:.1%}".format(key, *figures[key]))
    return figures


ONE_SET = Design((1,) * 400, folds=False, seeds=3)
RARE = {"positives": 0.02, "scattered": True, "threshold": 1}
DESIGNS = {
    "even folds": Design(EVEN),
    "repeated folds": Design((40,) * 5, repeats=3),
    "scaffold folds": Design(SCAFFOLDS, difficulty=0.3),
    "half in one fold": Design(HALF),
    "half in one unlike fold": Design(HALF, difficulty=0.3),
    "one test set": ONE_SET,
    "one test set, one seed": replace(ONE_SET, seeds=1),
    "uneven groups": replace(ONE_SET, sizes=PATIENTS, difficulty=0.3),
}
DESIGNS |= {f"{name}, regression": replace(own, positives=None) for name, own in DESIGNS.items()}
DESIGNS |= {
    "heavy tails, folds": Design(EVEN, positives=None, tails=3),
    "heavy tails, one test set": replace(ONE_SET, positives=None, tails=3),
    "3 in 60": Design((6,) * 10, positives=0.05, threshold=1),
    "3 in 60, scattered": Design((12,) * 5, positives=0.05, scattered=True, threshold=1),
    "3 in 60, seldom found": Design((6,) * 10, positives=0.05, threshold=3),
    "3 in 60, one test set": replace(ONE_SET, sizes=(1,) * 60, positives=0.05, threshold=1),
    "2% of 1,000": Design((100,) * 10, **RARE),
    "2% of 1,000, one test set": replace(ONE_SET, sizes=(1,) * 1000, **RARE),
    "2% of 1,000, seldom found": Design((100,) * 10, **RARE | {"threshold": 3.2}),
}
#: Where coverage is known to fall short, as docs/reference/statistics.md says.
SHORT = {
    ("heavy tails, folds", "rmse"): 0.85,
    ("heavy tails, one test set", "rmse"): 0.75,
    ("uneven groups, regression", "rmse"): 0.89,
}


@pytest.mark.parametrize("name", DESIGNS)
def test_intervals_cover_and_equal_models_rarely_get_a_winner(name):
    print(f"\n{name}")
    for key, (covered, _, winners) in simulated(DESIGNS[name], TRIALS).items():
        assert covered >= binom.ppf(0.001, TRIALS, SHORT.get((name, key), 0.93)) / TRIALS, key
        assert winners <= binom.isf(0.001, TRIALS, 0.055) / TRIALS, key


def test_the_levels_hold_over_all_designs_without_needless_width():
    """One design has too few trials to hold to the levels themselves."""
    figures = [row for own in DESIGNS.values() for row in simulated(own, TRIALS).values()]
    covered, width, winners = np.mean(figures, 0)
    print(f"\nall designs: covered {covered:.1%}, width {width:.1f}, winners {winners:.1%}")
    assert covered >= 0.95 and width < 2 and winners <= 0.055


@pytest.mark.parametrize(
    "name",
    [
        "even folds",
        "scaffold folds",
        "scaffold folds, regression",
        "half in one fold",
        "one test set",
        "uneven groups",
        "half in one fold, regression",
        "2% of 1,000, one test set",
    ],
)
def test_a_clearly_better_model_is_named(name):
    print(f"\n{name}, with an advantage")
    figures = simulated(replace(DESIGNS[name], advantage=1), TRIALS // 5)
    for key, (*_, winners) in figures.items():
        # The largest fold or group has most of the pairs, which leaves ROC-AUC little power.
        if key != "roc_auc" or len(set(DESIGNS[name].sizes)) == 1:
            assert winners >= 0.7, key
