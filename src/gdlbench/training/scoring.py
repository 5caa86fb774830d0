"""The subsets on which a fit is scored after each epoch."""

from collections.abc import Mapping

import numpy as np

from gdlbench.blueprint import Signal
from gdlbench.data.batches import in_order, samples_within
from gdlbench.tasks.predictor import Predictor
from gdlbench.training.fit import Fit

KEPT_NUMBERS = 10_000_000


class Watched:
    """A subset that is scored after each epoch. A small one keeps its batches."""

    def __init__(self, signal: Signal, samples: np.ndarray) -> None:
        self.signal, self.samples = signal, samples
        small = 0 < len(samples) <= samples_within(KEPT_NUMBERS, signal)
        self.batches = list(in_order(signal, samples)) if small else []

    def scores(self, predictor: Predictor) -> dict[str, float]:
        batches = self.batches or in_order(self.signal, self.samples)
        return predictor.task.scores(*predictor.evaluate(batches))


def held_out_subsets(fit: Fit, trained: Signal, tested: Signal) -> dict[str, Watched]:
    subsets = {"validation": Watched(trained, fit.split.validation)}
    if fit.config.protocol.test_curve or fit.config.protocol.optimistic:
        subsets["test"] = Watched(tested, fit.split.test)
    return {name: subset for name, subset in subsets.items() if len(subset.samples)}


def subset_scores(predictor: Predictor, subsets: Mapping[str, Watched]) -> dict[str, float]:
    return {
        f"{name}_{metric}": value
        for name, subset in subsets.items()
        for metric, value in subset.scores(predictor).items()
    }
