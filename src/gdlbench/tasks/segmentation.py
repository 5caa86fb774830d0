"""A class for each pixel of an image or each point of a cloud, of which there may be billions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from gdlbench.blueprint import Field, Signal
from gdlbench.tasks import metrics
from gdlbench.tasks.classification import BLANK, Classification
from gdlbench.tasks.metrics import Metric, Rows
from gdlbench.tasks.task import TARGET, Loss, Objective, Task

ROWS_AT_ONCE = 2**22
LISTED_CLASSES = 12


@dataclass(eq=False)
class Segmentation(Classification):
    """It is scored from the cells of a confusion matrix, and keeps no row for each point.

    As `condensed`, a row is one cell: its outputs mark the predicted class, and its targets are
    the true class, the number of points, and the sum of their losses.
    """

    @property
    def metrics(self) -> list[Metric]:
        shares = metrics.ACCURACY, metrics.BALANCED_ACCURACY, metrics.MACRO_F1
        # The points of a sample are no independent trials.
        return [metrics.MIOU, *(replace(metric, trials=None) for metric in shares)]

    def attached(self, signal: Signal, targets: Tensor) -> Signal:
        """The targets keep their precision, which may be two bytes."""
        return signal.with_fields(**{TARGET: Field(targets, self.place, is_target=True)})

    def counts(self, targets: Tensor) -> Tensor:
        return sum(map(super().counts, targets.split(ROWS_AT_ONCE)), torch.tensor(0))

    def training_loss(self, objective: Objective, targets: Tensor) -> Loss:
        """Cross-entropy plus the soft Dice loss (Milletari et al. 2016), which lets a small class
        count. A loss or weights of the user's own replace both."""
        if objective.make_loss or objective.class_weights or objective.sharpening:
            return super().training_loss(objective, targets)

        def loss(outputs: Tensor, targets: Tensor) -> Tensor:
            # With the few classes first, each operation runs along the many points.
            logs, numbers = outputs.T.contiguous().log_softmax(0), self.numbers(targets)
            true = (numbers == torch.arange(self.width, device=logs.device)[:, None]).to(logs)
            known, sizes = true.sum(0), true.sum(1)
            share = objective.label_smoothing
            wanted = true.lerp(known / self.width, share) if share else true
            chances = logs.exp()
            dice = (2 * (chances * true).sum(1) + 1) / (chances @ known + sizes + 1)
            return 1 - dice.mean() - (logs * wanted).sum() / sizes.sum().clamp(min=1)

        return loss

    def condensed(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        if targets.shape[1] > 1:
            return outputs, targets
        true, numbers = targets[:, 0].nan_to_num(BLANK).long(), self.numbers(targets)
        best, predicted = outputs.max(1)
        losses = (outputs.T - best).contiguous().exp_().sum(0).log_() + best
        losses -= outputs.gather(1, numbers.clamp(min=0)[:, None])[:, 0]
        cells = (true + 1) * self.width + predicted  # those of blanks come first
        counts = cells.bincount(minlength=(len(self.labels) + 1) * self.width)
        sums = counts.new_zeros(len(counts), dtype=torch.float64)
        sums.index_add_(0, cells, (losses * (numbers != BLANK)).double())
        met = counts[self.width :].nonzero()[:, 0] + self.width
        # Times zero, so that a NaN among the outputs stays one.
        marks = F.one_hot(met % self.width, self.width) + 0 * sums[met, None]
        return marks, torch.stack([met // self.width - 1, counts[met], sums[met]], 1)

    def loss(self, outputs: Tensor, targets: Tensor, label_smoothing: float = 0.0) -> Tensor:
        if targets.shape[1] == 1:
            return super().loss(outputs, targets, label_smoothing)
        true, counts, losses = targets.T
        return losses.sum() / counts[true < self.width].sum().clamp(min=1)

    def scores(
        self, outputs: Tensor, targets: Tensor, metrics: Sequence[Metric] | None = None
    ) -> dict[str, float]:
        return super().scores(*self.condensed(outputs, targets), metrics)

    def scorable(self, rows: Rows) -> Rows:
        return rows._replace(targets=rows.targets[:, :1], weights=rows.weights * rows.targets[:, 1])

    def calibrate(
        self, outputs: Tensor, targets: Tensor, intervals: bool = True
    ) -> dict[str, bool]:
        return {}

    def reliability(self, rows: Rows, radii: Tensor) -> dict[str, float]:
        return {}

    def notes(self, rows: Rows) -> dict[str, str]:
        true, predicted, right = metrics.class_counts(rows)
        scores = zip(self.labels, (right / (true + predicted - right)).tolist(), strict=False)
        listed = [f"{label}: {metrics.MIOU.text(score)}" for label, score in scores]
        by_class = {"IoU by class": ", ".join(listed)} if len(listed) <= LISTED_CLASSES else {}
        return by_class | self.one_class_note(rows)

    def table(self, predictions: Tensor, targets: Tensor) -> dict[str, Tensor]:
        true, counts, _ = targets.T
        return {"target": true, "prediction": predictions.argmax(1), "count": counts}


def segmented(task: Task) -> Task:
    """The task as a segmentation, if it is one class for each point."""
    if isinstance(task, Classification) and task.place == "point":
        return Segmentation(task.classes, task.unseen, task.imbalanced, place="point")
    return task
