"""The one LightningModule: a plain network, a loss, AdamW and a schedule."""

import math
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from gdlbench.blueprint import Blueprint, Signal
from gdlbench.config.schema import OptimConfig
from gdlbench.evaluation.metrics import loss_of

WARM_UP = 0.2  # the share of a cycle in which the rate rises


def learning_rate(optim: OptimConfig, step: int, steps_per_epoch: int, epochs: int) -> float:
    """A function of the step alone, so a resumed fit has no scheduler to restore."""
    if optim.schedule == "constant":
        return optim.lr
    if optim.schedule == "exponential":
        return optim.lr * optim.decay ** (step // steps_per_epoch)
    done = (step + 0.5) / (steps_per_epoch * epochs)
    if done < WARM_UP:
        return optim.lr * done / WARM_UP
    return optim.lr * (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2


class Learner(LightningModule):
    def __init__(
        self,
        network: Blueprint,
        optim: OptimConfig,
        steps_per_epoch: int,
        epochs: int,
        clip: float | None = None,
    ) -> None:
        super().__init__()
        self.network, self.optim, self.clip = network, optim, clip
        self.steps_per_epoch, self.epochs = steps_per_epoch, epochs
        self.optimiser = torch.optim.AdamW(
            network.parameters(), optim.lr, weight_decay=optim.weight_decay, fused=True
        )
        self.steps_done = 0
        #: The outputs and targets of this epoch's steps so far.
        self.seen: list[tuple[Tensor, Tensor]] = []

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimiser

    def on_before_optimizer_step(self, *_: Any) -> None:
        # Under mixed precision, Lightning's own clipping refuses a fused optimiser.
        if self.clip:
            torch.nn.utils.clip_grad_norm_(self.parameters(), self.clip)

    def transfer_batch_to_device(self, batch: Any, *_: Any, **__: Any) -> Any:
        return batch  # it is made there

    def training_step(self, batch: tuple[Signal, Tensor]) -> Tensor:
        rate = learning_rate(self.optim, self.steps_done, self.steps_per_epoch, self.epochs)
        self.optimiser.param_groups[0]["lr"] = rate
        self.steps_done += 1
        signal, targets = batch
        outputs = self.network(signal)
        self.seen.append((outputs.detach(), targets))
        loss = loss_of(outputs, targets, self.optim.label_smoothing)
        # In the target's own units, a regression's gradients could drown in Adam's epsilon.
        return loss / self.network.rescale.deviation**2 if targets.is_floating_point() else loss
