"""A network and a random forest, which err on different molecules, with one vote each."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from gdlbench.blueprint import Blueprint, Layer, Signal
from gdlbench.blueprint.block import Extended
from gdlbench.domains.graphs.layers.forest import Trees, rounded
from gdlbench.errors import InputError
from gdlbench.tasks.task import Task

#: Training rows times classes, over all targets. This bounds the forests' time and memory.
MAX_CELLS = 200_000


class Blend(Extended):
    """A blueprint whose probabilities are averaged with those of a forest on other `features`.

    The forest is grown once the network is trained, and until then has no vote. Numbers are left
    to the network, which predicts them far better.
    """

    def __init__(self, plain: Blueprint, features: Layer, task: Task, trees: int) -> None:
        if features.space.extent:
            raise InputError("model.forest.features must leave one point: end it with aggregate.")
        super().__init__(plain)
        self.count, self.logits = trees, task.logits
        self.forest_features = features
        self.forests = nn.ModuleList(Trees(features.space.width, len(own)) for own in self.logits)

    def described(self, signal: Signal) -> Tensor:
        return rounded(self.forest_features(signal.without_targets()).values)

    @torch.no_grad()
    def grow(self, batches: Iterable[Signal], task: Task) -> bool:
        """Whether a forest was grown."""
        rows, cells = [], 0
        for batch in (batch.to("cpu") for batch in batches):
            cells += len(batch) * sum(map(len, task.logits))
            if cells > MAX_CELLS:
                return False
            rows.append((self.described(batch), task.targets(batch)))
        features, targets = map(torch.cat, zip(*rows, strict=True))
        wanted = torch.cat(task.averageable(targets), 1)
        for own in task.logits:  # which leaves out a target that has class weights
            forest: Any = self.forests[self.logits.index(own)]
            forest.fit(features, wanted[:, own], self.count)
        return True

    def forward(self, signal: Signal) -> Signal:
        outputs = super().forward(signal)
        grown = [pair for pair in zip(self.logits, self.forests, strict=True) if pair[1].is_grown]
        if not grown:
            return outputs
        values, features = outputs.values.clone(), self.described(signal).detach()
        for own, forest in grown:
            ours = outputs.values[:, own.start : own.stop].log_softmax(1)
            values[:, own.start : own.stop] = ours.logaddexp(forest(features).log())
        return outputs.with_values(values)
