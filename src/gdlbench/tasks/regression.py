"""Numbers or vectors for each row."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from gdlbench.blueprint import FieldType
from gdlbench.formatting import spread_of
from gdlbench.tasks import metrics
from gdlbench.tasks.calibration import COVERAGE, conformal_quantile
from gdlbench.tasks.metrics import Metric, Rows
from gdlbench.tasks.task import Loss, Objective, Task, known_loss


@dataclass(eq=False)
class Regression(Task):
    """The network gives standardised numbers. Predictions and targets are in the user's units."""

    trivial_name: ClassVar[str] = "training mean"
    figure: ClassVar = "residuals"

    #: How many numbers a row has or, with `vectors`, how many vectors.
    count: int = 1
    vectors: bool = False
    #: Whether it is fitted to the logarithms of the targets.
    log: bool = False
    #: Whether a last column of the targets marks bounds: 1 for "at least", −1 for "at most".
    censored: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.mean: Tensor = torch.nn.Buffer(torch.zeros(self.width, dtype=torch.float64))
        self.deviation: Tensor = torch.nn.Buffer(torch.ones(self.width, dtype=torch.float64))
        self.radius: Tensor = torch.nn.Buffer(super().radii)

    @property
    def width(self) -> int:
        return self.count * (3 if self.vectors else 1)

    @property
    def columns(self) -> int:
        return self.width + self.censored

    @property
    def field_type(self) -> FieldType:
        return FieldType(vectors=self.count if self.vectors else 0)

    @property
    def metrics(self) -> list[Metric]:
        if self.log:
            return [metrics.LOG_RMSE, metrics.LOG_R2, metrics.RMSE, metrics.MAE]
        return [metrics.RMSE, metrics.MAE, metrics.R2]

    def encoded(self, values: Tensor) -> Tensor:
        """On the scale of the fit, and without a column of bounds."""
        values = values[..., : self.width]
        return values.log10() if self.log else values

    def decoded(self, values: Tensor) -> Tensor:
        return 10**values if self.log else values

    def trivial(self, targets: Tensor) -> Tensor:
        return self.decoded(self.encoded(targets).nanmean(0).nan_to_num())

    def fit(self, targets: Tensor) -> None:
        values = self.encoded(targets)
        # Vectors get one scale and no shift, as anything else would single out a direction.
        mean = torch.zeros_like(self.mean) if self.vectors else values.nanmean(0).nan_to_num()
        deviation = (values - mean).square().nanmean(None if self.vectors else 0).sqrt()
        self.mean.copy_(mean)
        self.deviation.copy_(deviation.where(deviation > 0, 1))

    def standardised(self, targets: Tensor) -> Tensor:
        return (self.encoded(targets) - self.mean) / self.deviation

    def loss(self, outputs: Tensor, targets: Tensor, label_smoothing: float = 0.0) -> Tensor:
        wanted = self.standardised(targets).to(outputs.dtype)
        errors = (outputs - wanted.nan_to_num()) * (known := ~wanted.isnan())
        if self.censored:  # beyond its bound, a prediction is not wrong
            errors = errors * ~(errors * targets[:, -1:] > 0)
        return errors.square().sum() / known.sum().clamp(min=1)

    def training_loss(self, objective: Objective, targets: Tensor) -> Loss:
        if objective.class_weights or objective.sharpening or not objective.make_loss:
            return super().training_loss(objective, targets)
        own = objective.make_loss()

        def loss(outputs: Tensor, targets: Tensor) -> Tensor:
            wanted = self.standardised(targets).to(outputs.dtype)
            if self.censored:
                wanted = outputs.detach().where((outputs - wanted) * targets[:, -1:] > 0, wanted)
            return known_loss(own, outputs, wanted, ~wanted.isnan())

        return loss

    def misses(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """How far each number is off, on the scale of the fit. For a blank or a bound, NaN."""
        gaps = (self.encoded(predictions) - self.encoded(targets)).abs()
        return gaps.where(targets[:, -1:] == 0, math.nan) if self.censored else gaps

    def calibrate(
        self, outputs: Tensor, targets: Tensor, intervals: bool = True
    ) -> dict[str, bool]:
        if self.vectors or not intervals:  # a box around a vector would single out the axes
            return {}
        misses = self.misses(self(outputs.to(self.mean)).cpu(), targets)
        for number, own in enumerate(misses.T):
            self.radius[number] = conformal_quantile(own[~own.isnan()], COVERAGE)
        return {"90% intervals": not self.radius.isnan().any()}

    @property
    def radii(self) -> Tensor:
        return self.radius.cpu()

    def intervals(self, predictions: Tensor, radii: Tensor) -> dict[str, list[Any]]:
        sides = {} if self.vectors else {"low": -radii, "high": radii}
        return {
            name.replace("prediction", side): [None if math.isnan(end) else end for end in ends]
            for side, step in sides.items()
            for name, ends in self.answers(self.decoded(self.encoded(predictions) + step)).items()
        }

    def reliability(self, rows: Rows, radii: Tensor) -> dict[str, float]:
        margins = radii - self.misses(rows.predictions, rows.targets)
        return {"coverage": (margins[~margins.isnan()] >= 0).double().mean().item()}

    def forward(self, outputs: Tensor) -> Tensor:
        return self.decoded(self.mean.addcmul(outputs, self.deviation))

    def average(self, predictions: Tensor) -> Tensor:
        return self.decoded(self.encoded(predictions).mean(0))

    def scorable(self, rows: Rows) -> Rows:
        """A row for each known number. A prediction that meets its bound counts as exact."""
        predictions, targets = rows.predictions, rows.targets[:, : self.width]
        if self.censored:
            met = (predictions - targets) * rows.targets[:, -1:] > 0
            predictions = targets.where(met, predictions)
        others = (part.repeat_interleave(self.width) for part in rows[2:])
        return super().scorable(Rows(predictions.reshape(-1, 1), targets.reshape(-1, 1), *others))

    def notes(self, rows: Rows) -> dict[str, str]:
        notes = {}
        if self.log:
            notes["scale"] = (
                "fitted and scored on log₁₀ of the target; predictions are in its units"
            )
        if self.censored:
            notes["bounds"] = "a target such as >100 has no error where the prediction meets it"
        return notes

    def warnings(self, train: Tensor, test: Tensor) -> list[str]:
        subsets = {"train": train, "test": test}
        return [
            f"A split has no value to {use} on." for use, t in subsets.items() if t.isnan().all()
        ]

    def describe(self, targets: Tensor) -> dict[str, str]:
        values = targets[:, : self.width]
        text = spread_of(values[~values.isnan()].tolist())
        if self.censored:
            text += f"; {int(targets[:, -1].nan_to_num().count_nonzero()):,} are bounds"
        return {"regression on a log scale" if self.log else "regression": text}

    def text(self, target: Tensor) -> str:
        side = target[-1] if self.censored else 0
        sign = ">" if side > 0 else "<" if side < 0 else ""
        return sign + super().text(target[: self.width])

    def errors(self, predictions: Tensor, targets: Tensor) -> Tensor:
        misses = self.misses(predictions, targets) / self.deviation.cpu()
        return misses.square().nansum(1) / 2

    def error_text(self, prediction: Tensor, target: Tensor) -> list[str]:
        digits = 3 + max(0, math.ceil((self.mean / self.deviation).abs().max().add(1).log10()))
        return [
            f"{name}: " + " ".join(f"{value:.{digits}g}" for value in own[: self.width].tolist())
            for name, own in (("true", target), ("predicted", prediction))
        ]

    def truths(self, targets: Tensor) -> dict[str, list[Any]]:
        if not self.vectors:
            return super().truths(targets)
        columns, text = self.named("target", targets), super().text
        return {name: [*map(text, column[:, None])] for name, column in columns}

    def answers(self, predictions: Tensor) -> dict[str, list[Any]]:
        """To seven digits of the targets' spread, so that a large offset costs no precision."""
        decimals = 7 - math.floor(self.deviation.min().log10())
        return {
            name: [
                float(f"{value:.7g}") if self.log else round(value, decimals) for value in column
            ]
            for name, column in super().answers(predictions).items()
        }

    def table(self, predictions: Tensor, targets: Tensor) -> dict[str, Tensor]:
        columns = super().table(predictions, targets[:, : self.width])
        return columns | ({"bound": targets[:, -1]} if self.censored else {})
