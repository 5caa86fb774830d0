"""One class for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from gdlbench.blueprint.fields import Place
from gdlbench.errors import InputError, unknown
from gdlbench.tasks import metrics
from gdlbench.tasks.calibration import MIN_ROWS, calibration_bins, fit_calibration
from gdlbench.tasks.metrics import Metric, Rows
from gdlbench.tasks.task import Loss, Objective, Task, known_loss

#: Where one class has more than this share, it would win on accuracy by itself.
MAJORITY = 0.75
BLANK = -1
#: Spread over the classes of an average, so that none is impossible.
UNSEEN_SHARE = 0.005


def label_order(label: str) -> tuple[float, str]:
    """Whole numbers by value, then words."""
    return (int(label) if label.removeprefix("-").isdecimal() else torch.inf, label)


def indecision(outputs: Tensor) -> Tensor:
    """The squared distance of probabilities from those at half the temperature (GRAND's)."""
    sharper = (2 * outputs.detach()).softmax(1)
    return (outputs.softmax(1) - sharper).square().sum(1).mean()


@dataclass(eq=False)
class Classification(Task):
    """A target is a class's number, and a prediction the log-probabilities of `classes`."""

    trivial_name: ClassVar[str] = "majority class"
    figure: ClassVar = "confusion"
    depends_on_size: ClassVar[bool] = False

    classes: list[str]
    #: The classes that only test samples have. They are numbered last, and never predicted.
    unseen: list[str] = field(default_factory=list)
    imbalanced: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.gain: Tensor = torch.nn.Buffer(torch.ones((), dtype=torch.float64))
        self.bias: Tensor = torch.nn.Buffer(torch.zeros(self.width, dtype=torch.float64))
        self.shares = torch.ones(self.width, dtype=torch.float64)
        self.weighted = False

    @classmethod
    def of(
        cls, labels: Sequence[str | None], known: Sequence[str | None], place: Place = "sample"
    ) -> tuple[Self, Tensor]:
        """The task and the targets of `labels`. Those `known` in training decide the task."""
        classes = sorted(set(filter(None, known)), key=label_order)
        if len(classes) < 2:
            raise InputError(
                f"Training needs two classes or more, but the data has only {classes}."
            )
        unseen = sorted(set(filter(None, labels)).difference(classes), key=label_order)
        number: dict[str | None, float] = {name: n for n, name in enumerate([*classes, *unseen])}
        trained = torch.tensor([number[label] for label in known if label])
        task = cls(classes, unseen, place=place).weighing(trained, torch.ones(len(trained)))
        targets = [number.get(label, torch.nan) for label in labels]
        return task, torch.tensor(targets, dtype=torch.float64)[:, None]

    def weighing(self, numbers: Tensor, times: Tensor) -> Self:
        counts = numbers.nan_to_num(BLANK).long().add(1).bincount(times.double())[1:]
        return replace(self, imbalanced=bool(counts.max() > MAJORITY * counts.sum()))

    @property
    def width(self) -> int:
        return len(self.classes)

    @property
    def columns(self) -> int:
        return 1

    @property
    def labels(self) -> list[str]:
        return [*self.classes, *self.unseen]

    @property
    def metrics(self) -> list[Metric]:
        ranking = [metrics.ROC_AUC] if self.width == 2 else []
        if self.imbalanced:
            return [*ranking, metrics.BALANCED_ACCURACY, metrics.MACRO_F1, metrics.ACCURACY]
        return [metrics.ACCURACY, metrics.MACRO_F1, metrics.BALANCED_ACCURACY, *ranking]

    def numbers(self, targets: Tensor) -> Tensor:
        """Each row's class, or `BLANK` where it has none that the model can predict."""
        column = targets[:, 0]
        return column.where(column < self.width, BLANK).long()

    def counts(self, targets: Tensor) -> Tensor:
        return targets[~targets.isnan()].long().bincount(minlength=len(self.labels))

    def loss(self, outputs: Tensor, targets: Tensor, label_smoothing: float = 0.0) -> Tensor:
        numbers = self.numbers(targets)
        return F.cross_entropy(
            outputs, numbers, ignore_index=BLANK, label_smoothing=label_smoothing
        )

    def training_loss(self, objective: Objective, targets: Tensor) -> Loss:
        if weight := objective.sharpening:
            labelled = self.training_loss(replace(objective, sharpening=0), targets)
            return lambda outputs, wanted: labelled(outputs, wanted) + weight * indecision(outputs)
        if not (objective.make_loss or objective.class_weights):
            return super().training_loss(objective, targets)
        options: dict[str, Any] = {}
        if objective.label_smoothing:
            options["label_smoothing"] = objective.label_smoothing
        if objective.class_weights:
            self.weighted = True
            weights = self.class_weights(objective.class_weights, targets)
            options["weight"] = weights.to(self.bias.device, torch.float32)
        own = (objective.make_loss or torch.nn.CrossEntropyLoss)(**options)

        def loss(outputs: Tensor, targets: Tensor) -> Tensor:
            numbers = self.numbers(targets)
            return known_loss(own, outputs, numbers, numbers != BLANK)

        return loss

    def class_weights(self, asked: str | dict[str, float], targets: Tensor) -> Tensor:
        """Balanced ones are scikit-learn's: each class weighs the same in all."""
        if isinstance(asked, str):
            counts = self.counts(targets)[: self.width]
            return (counts.sum() / (self.width * counts)).where(counts > 0, 1)
        if strays := sorted(asked.keys() - {*self.classes}):
            raise unknown("class in optim.class_weights", strays[0], self.classes)
        return torch.tensor([asked.get(name, 1.0) for name in self.classes])

    def trivial(self, targets: Tensor) -> Tensor:
        return (self.counts(targets)[: self.width].double() + 1e-9).log().log_softmax(0)

    def fit(self, targets: Tensor) -> None:
        self.shares = self.trivial(targets).exp().cpu()

    def averageable(self, targets: Tensor) -> list[Tensor]:
        chosen = targets == torch.arange(self.width)
        return [chosen.double().where(chosen.any(1, keepdim=True), torch.nan)]

    @property
    def logits(self) -> list[range]:
        return [] if self.weighted else [range(self.width)]

    def from_averages(self, means: Tensor) -> Tensor:
        return (means + UNSEEN_SHARE / self.width).log()

    def calibrate(
        self, outputs: Tensor, targets: Tensor, intervals: bool = True
    ) -> dict[str, bool]:
        numbers = self.numbers(targets)
        if (known := numbers != BLANK).sum() < MIN_ROWS:
            return {"probabilities": False}
        with_bias = self.imbalanced and not self.weighted  # or it would undo the weights
        gain, bias = fit_calibration(outputs[known], numbers[known], self.shares, with_bias)
        self.gain.copy_(gain)
        self.bias.copy_(bias)
        return {"probabilities": True}

    def reliability(self, rows: Rows, radii: Tensor) -> dict[str, float]:
        rows = self.scorable(rows)
        counts, sums, true = calibration_bins(rows.predictions.exp(), rows.targets[:, 0].long())
        return {"calibration_error": ((sums - true).abs().sum() / counts.sum()).item()}

    def calibrated(self, outputs: Tensor) -> Tensor:
        return self.bias.addcmul(outputs, self.gain)

    def forward(self, outputs: Tensor) -> Tensor:
        return self.calibrated(outputs).log_softmax(-1)

    def average(self, predictions: Tensor) -> Tensor:
        return predictions.logsumexp(0).log_softmax(-1)

    def decisions(self, outputs: Tensor) -> Tensor:
        return self.calibrated(outputs).argmax(1, keepdim=True)

    def notes(self, rows: Rows) -> dict[str, str]:
        notes, folds = self.one_class_note(rows), len(rows.folds.unique())
        if self.width == 2 and folds != (usable := int(metrics.folds_with_pairs(rows).sum())):
            notes["ROC-AUC counts"] = f"pairs within a fold; {usable} of {folds} had both classes"
        return notes

    def one_class_note(self, rows: Rows) -> dict[str, str]:
        given = metrics.class_counts(rows)[1].nonzero()[:, 0].tolist()
        if len(given) != 1:
            return {}
        return {"one class": f"the model predicts '{self.classes[given[0]]}' for all the test data"}

    def warnings(self, train: Tensor, test: Tensor) -> list[str]:
        missing = ((self.counts(train) == 0) & (self.counts(test) > 0)).nonzero()[:, 0].tolist()
        return [
            f"The class '{self.labels[number]}' has test samples but none to train on."
            for number in missing
        ]

    def strata(self, targets: Tensor) -> Tensor:
        return targets[:, 0].nan_to_num(BLANK).long()

    def describe(self, targets: Tensor) -> dict[str, str]:
        counts = zip(self.labels, self.counts(targets).tolist(), strict=True)
        return {"classes": ", ".join(f"{label} ({count:,})" for label, count in counts)}

    def text(self, target: Tensor) -> str:
        return "" if target.isnan() else self.labels[int(target)]

    def errors(self, predictions: Tensor, targets: Tensor) -> Tensor:
        numbers = self.numbers(targets)
        losses = F.nll_loss(predictions, numbers, ignore_index=BLANK, reduction="none")
        return losses * (predictions.argmax(1) != numbers)

    def error_text(self, prediction: Tensor, target: Tensor) -> list[str]:
        guess = f"{self.classes[prediction.argmax()]} (p = {prediction.max().exp():.3f})"
        return [*super().error_text(prediction, target), f"predicted: {guess}"]

    def answers(self, predictions: Tensor) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {
            "prediction": [self.classes[number] for number in predictions.argmax(1).tolist()]
        }
        for name, chances in zip(self.classes, predictions.exp().T.tolist(), strict=True):
            columns[f"p_{name}"] = [float(f"{chance:.7g}") for chance in chances]
        return columns

    def pictured(self, predictions: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        return targets, predictions.argmax(1, keepdim=True).double()

    def table(self, predictions: Tensor, targets: Tensor) -> dict[str, Tensor]:
        chances = {f"p{number}": column for number, column in enumerate(predictions.exp().T)}
        return {"target": targets[:, 0], "prediction": predictions.argmax(1), **chances}
