"""A head that brings its own way to be fitted, in place of gradient descent."""

from torch import Tensor

from gdlbench.blueprint.block import Blueprint
from gdlbench.blueprint.layer import Layer
from gdlbench.errors import InputError


class Estimator(Layer):
    """It is fitted once, to the features of the training data, and gives the outputs itself.

    Its model so has no parameters to train, no learning rate and no epochs.
    """

    def fit(self, features: Tensor, wanted: list[Tensor]) -> None:
        """From `features` [samples, width] to each target, as `Task.averageable` gives it."""
        raise NotImplementedError


def with_estimator(network: Blueprint) -> Blueprint | None:
    """The network, or the one that it wraps, if its head is an estimator."""
    owners = {part.head: part for part in network.modules() if isinstance(part, Blueprint)}
    found = [part for part in network.modules() if isinstance(part, Estimator)]
    for estimator in found:
        if estimator not in owners:
            name = estimator.alias
            raise InputError(f"Layer {name} must be the whole head: write head: {name}.")
    return owners[found[0]] if found else None
