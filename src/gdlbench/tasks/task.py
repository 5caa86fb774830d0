"""A task says which field is predicted, and how it is learnt, scored and written."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gdlbench.blueprint import Field, FieldType, Signal
from gdlbench.blueprint.fields import SCALARS, Place
from gdlbench.errors import InputError
from gdlbench.tasks.metrics import Metric, Rows

TARGET = "target"

#: From outputs and targets to one number.
Loss = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Objective:
    """What the user wants training to minimise."""

    label_smoothing: float = 0.0
    #: Makes their loss from the arguments that the task adds, such as `weight`.
    make_loss: Callable[..., Loss] | None = None
    #: "balanced", or a weight for some classes by name.
    class_weights: str | dict[str, float] | None = None
    #: The weight of a loss that pushes all predictions, labelled or not, to be more decided.
    sharpening: float = 0.0


def known_loss(loss: Loss, outputs: Tensor, targets: Tensor, known: Tensor) -> Tensor:
    """A loss that knows nothing of blanks, on the targets that are there."""
    return loss(outputs[known], targets[known]) if known.any() else outputs.sum() * 0


@dataclass(eq=False, kw_only=True)
class Task(nn.Module, ABC):
    """Subclass it as a dataclass of plain values, which the run folder stores.

    A task works on rows, one for each sample or each point: the network's `outputs`
    [rows, width], the `predictions` that `forward` makes of them, and `targets` [rows, columns] in
    float64, where NaN is a blank. Each fit has its own copy, and stores its buffers.
    """

    #: What a summary calls the model that ignores its input.
    trivial_name: ClassVar[str] = "trivial model"
    #: The report's figure of errors that suits it: "confusion", "residuals" or None.
    figure: ClassVar[Any] = None
    #: Whether the targets are likely to depend on a shape's size.
    depends_on_size: ClassVar[bool] = True

    place: Place = "sample"

    def __post_init__(self) -> None:
        super().__init__()

    @property
    def width(self) -> int:
        return 1

    @property
    def columns(self) -> int:
        return self.width

    @property
    def field_type(self) -> FieldType:
        return SCALARS

    @property
    def direct(self) -> "Task":
        """The task of a model's layers: this one, unless it asks for the gradient of another."""
        return self

    @property
    def labels(self) -> list[str] | None:
        """The user's name for each number that a target can be, if they have names."""
        return None

    @property
    def by_target(self) -> dict[str, "Task"]:
        """Where it has several targets, the task of each."""
        return {}

    @property
    @abstractmethod
    def metrics(self) -> Sequence[Metric]:
        """The first heads the summary, and ranks models and recipes."""

    @abstractmethod
    def loss(self, outputs: Tensor, targets: Tensor, label_smoothing: float = 0.0) -> Tensor:
        """The mean over the known targets. It must read no value, so that a GPU can record it."""

    def training_loss(self, objective: Objective, targets: Tensor) -> Loss:
        """What a fit on these targets minimises. Its scores always have the plain `loss`."""
        for name in ("class_weights", "sharpening"):
            if getattr(objective, name):
                raise InputError(f"optim.{name} needs targets that are all classes.")
        if objective.make_loss:
            raise InputError(f"The task {type(self).__name__} takes no optim.loss.")
        return lambda outputs, wanted: self.loss(outputs, wanted, objective.label_smoothing)

    @abstractmethod
    def trivial(self, targets: Tensor) -> Tensor:
        """The one prediction, [width], of a model that knows these targets but sees no input."""

    def weighing(self, numbers: Tensor, times: Tensor) -> "Task":
        """The task for training data that has each of these targets so many `times`."""
        return self

    def fit(self, targets: Tensor) -> None:
        """Learn whatever scales the targets, from those of the training data."""

    def standardised(self, targets: Tensor) -> Tensor:
        """The outputs that predict these targets exactly. They are NaN where no number does."""
        return targets.new_full((len(targets), self.width), math.nan)

    def averageable(self, targets: Tensor) -> list[Tensor]:
        """Each target as [rows, outputs] whose mean over similar rows predicts it. NaN is blank."""
        return [*self.standardised(targets).split(1, 1)]

    @property
    def logits(self) -> list[range]:
        """For each target of classes, the outputs whose softmax estimates its probabilities."""
        return []

    def from_averages(self, means: Tensor) -> Tensor:
        """The outputs for such means, [rows, width]."""
        return means

    def wanted(self, signal: Signal) -> Tensor:
        """What a model's layers should give for a batch, as the rows of the `direct` task."""
        return self.standardised(self.targets(signal))

    @property
    def origin(self) -> Tensor:
        """The `direct` outputs that stand for targets of zero, from which a sum must start."""
        zeros = torch.zeros(1, self.columns, dtype=torch.float64)
        return self.standardised(zeros)[0].nan_to_num(0, 0, 0)

    def calibrate(
        self, outputs: Tensor, targets: Tensor, intervals: bool = True
    ) -> dict[str, bool]:
        """Adjust to validation rows. For each thing that it calibrates, whether they sufficed.

        `intervals` is False where the predictions will be given without any.
        """
        return {}

    @property
    def radii(self) -> Tensor:
        """Half the width of each output's 90% interval, on the scale of the fit. NaN is none."""
        return torch.full([self.width], math.nan, dtype=torch.float64)

    def intervals(self, predictions: Tensor, radii: Tensor) -> dict[str, list[Any]]:
        """The columns that hold the ends of the intervals."""
        return {}

    def reliability(self, rows: Rows, radii: Tensor) -> dict[str, float]:
        """How well the stated uncertainty fits these rows, blanks and all, given their `radii`."""
        return {}

    def calibrated(self, outputs: Tensor) -> Tensor:
        return outputs

    def forward(self, outputs: Tensor) -> Tensor:
        return outputs.double()

    def average(self, predictions: Tensor) -> Tensor:
        """Those of several fits, [fits, rows, width], as one."""
        return predictions.mean(0)

    def decisions(self, outputs: Tensor) -> Tensor | None:
        """What each row decides on, [rows, decisions], if a prediction is a choice."""
        return None

    def condensed(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """A batch's rows as they are kept for `scores`, which may be far fewer."""
        return outputs, targets

    def scorable(self, rows: Rows) -> Rows:
        """The rows as the metrics take them: without blanks."""
        blank = rows.targets.isnan().any(1)
        return rows.where(~blank) if blank.any() else rows

    def notes(self, rows: Rows) -> dict[str, str]:
        """What a reader of the scores on these rows should know, by heading."""
        return {}

    def warnings(self, train: Tensor, test: Tensor) -> list[str]:
        """What is wrong with a split that has these targets."""
        return []

    def strata(self, targets: Tensor) -> Tensor:
        """A number for each row, whose shares a split keeps: here the first column's quintile."""
        return targets[:, 0].argsort(stable=True).argsort() * 5 // len(targets)

    def describe(self, targets: Tensor) -> dict[str, str]:
        """Lines for `gdlbench data`, by heading."""
        return {}

    def text(self, target: Tensor) -> str:
        """One row's target, as the user would write it."""
        return " ".join("" if math.isnan(value) else f"{value:.15g}" for value in target.tolist())

    def errors(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """How badly each row is missed, as a negative log-likelihood. For a right one, zero."""
        return targets.new_zeros(len(targets))

    def error_text(self, prediction: Tensor, target: Tensor) -> list[str]:
        """Short lines that set one row's prediction against its truth."""
        return [f"true: {self.text(target)}"]

    def truths(self, targets: Tensor) -> dict[str, list[Any]]:
        return {"target": [*map(self.text, targets)]}

    def answers(self, predictions: Tensor) -> dict[str, list[Any]]:
        """The columns that `predict` writes."""
        return {name: column.tolist() for name, column in self.named("prediction", predictions)}

    def properties(self, predictions: Tensor) -> dict[str, dict[str, Any]]:
        """One sample's answers by their place and name, with a vector as one."""
        whole = self.field_type.vectors
        columns: Any = {"prediction": predictions} if whole else self.answers(predictions)
        rows = slice(None) if self.place == "point" else 0
        own = {name: np.asarray(column)[rows] for name, column in columns.items()}
        return {"sample": {}, "point": {}, self.place: own}

    def table(self, predictions: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """The columns of a fit's predictions.csv."""
        return dict([*self.named("target", targets), *self.named("prediction", predictions)])

    def pictured(self, predictions: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The truth and the prediction as a picture shows them: one number or one vector a row."""
        width = 3 if self.field_type.vectors else 1
        return targets[:, :width], predictions[:, :width]

    def named(self, name: str, values: Tensor) -> list[tuple[str, Tensor]]:
        """Each column with a name of its own."""
        ends: Sequence[object] = "xyz" if self.field_type.vectors == 1 else range(values.shape[1])
        names = [name] if values.shape[1] == 1 else [f"{name}_{end}" for end in ends]
        return list(zip(names, values.unbind(1), strict=True))

    def attached(self, signal: Signal, targets: Tensor) -> Signal:
        """The signal with these targets among its fields."""
        field = Field(targets.double(), self.place, self.field_type, is_target=True)
        return signal.with_fields(**{TARGET: field})

    def targets(self, signal: Signal) -> Tensor:
        return signal.fields[TARGET].values.flatten(0, -2)

    def scores(
        self, outputs: Tensor, targets: Tensor, metrics: Sequence[Metric] | None = None
    ) -> dict[str, float]:
        """The loss and each of `metrics`, by default the first. One that is undefined is NaN."""
        weights = targets.new_ones(len(targets))
        rows = self.scorable(Rows(self(outputs), targets, weights, weights.long()))
        found = {metric.key: metric.compute(rows).item() for metric in metrics or self.metrics[:1]}
        return {"loss": self.loss(self.calibrated(outputs), targets).item(), **found}

    def spec(self) -> dict[str, Any]:
        """Plain values from which `build_task` makes the task again, unfitted."""
        kind = type(self)
        ours = kind.__module__.startswith("gdlbench.")
        name = kind.__name__.lower() if ours else f"{kind.__module__}.{kind.__name__}"
        return {"_target_": name, **{f.name: getattr(self, f.name) for f in fields(self)}}
