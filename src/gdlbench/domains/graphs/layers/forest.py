"""A random forest as a head. scikit-learn grows it, and it is kept and evaluated as tensors."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gdlbench.blueprint import Signal, Space
from gdlbench.blueprint.estimator import Estimator
from gdlbench.config.schema import MAX_TREES
from gdlbench.errors import InputError
from gdlbench.tasks.task import Task

#: A split tries a third of the features or, on more rows than this, as many fewer, down to √n.
FEW_ROWS = 600


def rounded(features: Tensor) -> Tensor:
    """To twelve bits, so that no split tells apart sums that differ by their order alone."""
    mantissa, exponent = features.float().frexp()
    return (mantissa * 4096).round().ldexp(exponent - 12)


def lower(
    nodes: Tensor, rows: Tensor, features: Tensor, feature: Tensor, threshold: Tensor, right: Tensor
) -> Tensor:
    """For each walk, the child that its row of `features` goes to. A leaf stays where it is."""
    goes_right, child = features[rows, feature[nodes]] > threshold[nodes], right[nodes]
    return child.where(goes_right, nodes + 1).where(child > 0, nodes)


class Trees(nn.Module):
    """All trees' nodes, depth first: a left child follows its parent. A leaf's `right` is 0."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.features = features
        self.roots: Tensor = nn.Buffer(torch.zeros(1, dtype=torch.int32))
        self.right: Tensor = nn.Buffer(torch.zeros(1, dtype=torch.int32))
        self.feature: Tensor = nn.Buffer(torch.zeros(1, dtype=torch.int32))
        self.threshold: Tensor = nn.Buffer(torch.zeros(1))
        self.means: Tensor = nn.Buffer(torch.zeros(1, width))
        self.register_load_state_dict_pre_hook(Trees.resize)

    @property
    def is_grown(self) -> bool:
        return len(self.right) > 1

    def resize(self, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
        """To the stored trees, in which each walk must end at a leaf."""
        if any(prefix + name not in state for name, _ in self.named_buffers()):
            return  # as under `init`, which takes only what has the same shape
        for name, own in [*self.named_buffers()]:
            setattr(self, name, own.new_empty(len(state[prefix + name]), *own.shape[1:]))
        roots, right, feature = (state[prefix + name] for name in ("roots", "right", "feature"))
        inner = right.nonzero()[:, 0]
        if not (
            len(right) == len(feature) == len(self.threshold) == len(self.means)
            and (right[inner] > inner).all()
            and 0 <= roots.min() <= max(roots.max(), right.max()) < len(right)
            and 0 <= feature.min() <= feature.max() < self.features
        ):
            raise ValueError("these are no trees")

    def fit(self, features: Tensor, wanted: Tensor, count: int, leaf: int = 1) -> None:
        """From `features` [rows, features] to `wanted` [rows, width], in which NaN is blank."""
        from scipy.sparse import csc_array
        from sklearn.ensemble import RandomForestRegressor

        if not (known := ~wanted.isnan().any(1)).any():
            return
        features, wanted = features[known], wanted[known]
        varying = (features != features[0]).any(0).nonzero()[:, 0]
        if not len(varying):
            varying = varying.new_zeros(1)
        tried = max(len(varying) / 3 * min(1, FEW_ROWS / len(features)), math.sqrt(len(varying)))
        forest = RandomForestRegressor(
            count,
            min_samples_leaf=leaf,
            max_features=int(tried),
            random_state=int(torch.randint(2**31, ())),
            n_jobs=torch.get_num_threads(),
        ).fit(csc_array(features[:, varying].numpy()), wanted.squeeze(1).numpy())
        trees = [own.tree_ for own in forest.estimators_]
        right, feature, threshold, means = (
            torch.from_numpy(np.concatenate([getattr(tree, name) for tree in trees]))
            for name in ("children_right", "feature", "threshold", "value")
        )
        sizes = torch.tensor([tree.node_count for tree in trees])
        self.roots = (sizes.cumsum(0) - sizes).int()
        self.right = (right + self.roots.repeat_interleave(sizes)).where(right > 0, 0).int()
        self.feature = varying[feature.clamp(min=0)].int()
        self.threshold, self.means = threshold.float(), means[..., 0].float()

    def forward(self, features: Tensor) -> Tensor:
        """[samples, width]: the mean over the trees of the leaves that the samples reach."""
        nodes = self.roots.repeat(len(features))
        rows = torch.arange(len(nodes), device=nodes.device) // len(self.roots)
        given = features, self.feature, self.threshold, self.right
        if torch.compiler.is_compiling():  # where no size may depend on the values
            (nodes,) = torch.ops.higher_order.while_loop(
                lambda nodes, *rest: rest[-1][nodes].any(),
                lambda *arguments: (lower(*arguments),),
                (nodes,),
                (rows, *given),
            )
        else:
            walks = self.right[nodes].nonzero()[:, 0]
            while len(walks):
                nodes[walks] = reached = lower(nodes[walks], rows[walks], *given)
                walks = walks[self.right[reached] > 0]
        return self.means[nodes].unflatten(0, (len(features), -1)).mean(1)


class Forest(Estimator):
    """From [samples, features] to the task's outputs, by a forest for each target (Breiman 2001).

    Each minimises the squared error of `Task.averageable`, which for classes is Gini's impurity.
    `leaf` is the fewest samples in a leaf.
    """

    replayable = False

    def __init__(self, space: Space, task: Task, trees: int = 300, leaf: int = 1) -> None:
        if not (1 <= trees <= MAX_TREES and leaf >= 1):
            raise InputError(f"forest takes 1 to {MAX_TREES:,} trees, and a leaf from 1.")
        if space.extent:
            raise InputError("forest needs one target for each graph, and an invariant layer.")
        super().__init__(Space(task.width))
        self.trees, self.leaf, self.outputs = trees, leaf, task.from_averages
        parts = task.averageable(torch.zeros(0, task.columns))
        self.parts = nn.ModuleList(Trees(space.width, part.shape[1]) for part in parts)

    def fit(self, features: Tensor, wanted: list[Tensor]) -> None:
        features = rounded(features)
        for trees, own in zip(self.parts, wanted, strict=True):
            trees.fit(features, own, self.trees, self.leaf)  # type: ignore[operator]

    def forward(self, signal: Signal) -> Signal:
        features = rounded(signal.values)
        return Signal(self.outputs(torch.cat([trees(features) for trees in self.parts], 1)))
