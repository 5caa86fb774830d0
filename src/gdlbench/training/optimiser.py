"""The optimisers whose steps take the short way, and which a GPU can record."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

MOMENTUM = 0.95


class AdamW(torch.optim.AdamW):
    """Without the checks that `torch.optim.AdamW.step` repeats, a tenth of a small step."""

    def __init__(self, weights: Sequence[Tensor], weight_decay: float) -> None:
        super().__init__(weights, weight_decay=weight_decay, fused=True)
        for weight in weights:
            self.state[weight] = {
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
                "step": torch.zeros((), device=weight.device),
            }

    @torch.no_grad()
    def descend(self, lr: Tensor) -> None:
        """Take a step, and drop the gradients."""
        (group,) = self.param_groups
        weights = [weight for weight in group["params"] if weight.grad is not None]
        states: list[Any] = [self.state[weight] for weight in weights]
        adamw(
            weights,
            [weight.grad for weight in weights],
            [state["exp_avg"] for state in states],
            [state["exp_avg_sq"] for state in states],
            [],
            [state["step"] for state in states],
            fused=True,
            lr=lr,
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            **{key: group[key] for key in ("eps", "weight_decay", "amsgrad", "maximize")},
        )
        for weight in weights:
            weight.grad = None


def orthogonalised(matrices: Tensor) -> Tensor:
    """[count, rows, columns] with singular values near 1, by Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    # The momentum of a dead layer fades until its squares underflow, and its norm reads as zero.
    x = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-15)
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(AdamW):
    """Orthogonalised momentum for matrices (Jordan et al. 2024), and AdamW for all other weights.

    A step is scaled to the size of AdamW's (Liu et al. 2025), so one learning rate serves both.
    Unlike `torch.optim.Muon` it takes a whole model, and treats the matrices of one shape together,
    which is what makes it cheap for small ones. A weight with three axes is a stack of matrices,
    and one with more is a convolution, with a row for each output.
    """

    def __init__(self, weights: Sequence[Tensor], weight_decay: float) -> None:
        super().__init__(weights, weight_decay)
        self.param_groups[0]["betas"] = MOMENTUM, 0.99
        self.stacks: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in weights:
            if weight.ndim > 1 and min(shape := _matrices(weight).shape[1:]) > 1:
                self.stacks[shape].append(weight)

    @torch.no_grad()
    def descend(self, lr: Tensor) -> None:
        for shape, stack in self.stacks.items():
            if not (weights := [weight for weight in stack if weight.grad is not None]):
                continue
            slopes: list[Any] = [weight.grad for weight in weights]
            momenta = [self.state[weight]["exp_avg"] for weight in weights]
            torch._foreach_lerp_(momenta, slopes, 1 - MOMENTUM)
            ahead = [*map(_matrices, torch._foreach_lerp(slopes, momenta, MOMENTUM))]  # Nesterov's
            steps = orthogonalised(torch.cat(ahead)) * (0.2 * max(shape) ** 0.5 * lr)
            if decay := self.param_groups[0]["weight_decay"]:
                torch._foreach_mul_(weights, 1 - lr * decay)
            for weight, step in zip(weights, steps.split([*map(len, ahead)]), strict=True):
                weight.sub_(step.reshape_as(weight))
                weight.grad = None
        super().descend(lr)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        (group,) = self.param_groups
        self.descend(
            torch.tensor(group["lr"], dtype=torch.float32, device=group["params"][0].device)
        )
        return loss


def _matrices(weight: Tensor) -> Tensor:
    return weight if weight.ndim == 3 else weight.reshape(1, len(weight), -1)
