"""Metrics, each a function of weighted rows. Imports no torch, so that a report can name them.

A metric is differentiable in the weights. That gradient is each row's influence on it, from which
its interval follows. Where a metric is undefined, it is NaN.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from torch import Tensor


class Rows(NamedTuple):
    """Predictions [rows, width] beside targets [rows, columns], in float64."""

    predictions: "Tensor"
    targets: "Tensor"
    weights: "Tensor"
    #: The fold of each row. Folds have different models, whose predictions cannot be ranked as one.
    folds: "Tensor"

    def where(self, chosen: "Tensor") -> "Rows":
        return Rows(*(part[chosen] for part in self))

    def mean(self, values: "Tensor") -> "Tensor":
        """Of a value for each row, or of several."""
        return self.weights @ (values if values.ndim == 1 else values.mean(1)) / self.weights.sum()


@dataclass(frozen=True)
class MetricInfo:
    """How a score is named, ranked and written. A run folder stores this."""

    name: str
    title: str
    #: 1 if higher is better, and −1 if lower is.
    sign: Literal[1, -1] = 1
    #: Percent, three decimals, or four digits of a number in the target's units.
    style: Literal["percent", "decimals", "units"] = "decimals"
    low: float | None = 0
    high: float | None = 1
    #: Where a task has several targets, the one that this is about.
    target: str | None = None

    @property
    def key(self) -> str:
        return self.name if self.target is None else f"{self.target}/{self.name}"

    def plain(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(MetricInfo)}

    def text(self, value: float | None) -> str:
        if value is None or math.isnan(value):
            return "none"
        return format(value, {"percent": ".2%", "decimals": ".3f", "units": ".4g"}[self.style])

    def merit(self, scores: Mapping[str, Any]) -> tuple[float, float]:
        """Higher is better. The loss settles ties, and decides where this metric is undefined."""
        return self.sign * (scores.get(self.key) or 0), -scores["loss"]

    def difference_text(self, *gaps: float) -> tuple[list[str], str]:
        """Differences between scores, and their unit."""
        if self.style == "percent":
            return [f"{100 * gap:.1f}" for gap in gaps], "points"
        return [f"{gap:.3g}" for gap in gaps], f"in {self.title}"

    def interval_text(self, low: float, high: float) -> str:
        return f"{self.text(low)} to {self.text(high)}"

    def with_deviation(self, scores: Mapping[str, Any]) -> str:
        """This metric's score among `scores`, ± their deviation if they have one."""
        spread = f" ± {self.text(scores['deviation'])}" if scores["deviation"] else ""
        return self.text(scores[self.key]) + spread

    def with_interval(self, score: float | None, *ends: float) -> str:
        """A score, and in brackets the two ends of its interval if it has one."""
        return f"{self.text(score)} ({self.interval_text(*ends)})" if ends else self.text(score)


@dataclass(frozen=True)
class Metric(MetricInfo):
    compute: Callable[[Rows], "Tensor"] = field(kw_only=True)
    #: For a share of successes, how many independent trials the rows amount to. Its gradient is in
    #: proportion to each row's weight in the score.
    trials: Callable[[Rows], "Tensor"] | None = field(default=None, kw_only=True)
    #: Whether a trial can succeed in part.
    graded: bool = field(default=False, kw_only=True)


def hits(rows: Rows) -> "Tensor":
    return (rows.predictions.argmax(1) == rows.targets[:, 0]).double()


def class_counts(rows: Rows) -> tuple["Tensor", "Tensor", "Tensor"]:
    """For each class, the weight of the rows that have it, that predict it, and that do both."""
    true, predicted = rows.targets[:, 0].long(), rows.predictions.argmax(1)
    zeros = rows.weights.new_zeros(max([rows.predictions.shape[1], *(true + 1).unique().tolist()]))
    return (
        zeros.index_add(0, true, rows.weights),
        zeros.index_add(0, predicted, rows.weights),
        zeros.index_add(0, true, rows.weights * hits(rows)),
    )


def balanced_accuracy(rows: Rows) -> "Tensor":
    true, _, right = class_counts(rows)
    return (right[true > 0] / true[true > 0]).mean()


def effective_trials(counts: "Tensor", worth: "Tensor") -> "Tensor":
    """Kish's effective number, where each of `counts` trials has this `worth` in a score."""
    total = counts @ worth.detach()
    return total * (total / (counts @ worth.square())).detach()


def balanced_trials(rows: Rows) -> "Tensor":
    true = class_counts(rows)[0]
    return effective_trials(true[true > 0], 1 / true[true > 0])


def macro_f1(rows: Rows) -> "Tensor":
    true, predicted, right = class_counts(rows)
    met = true + predicted > 0
    return (2 * right[met] / (true + predicted)[met]).mean()


def mean_iou(rows: Rows) -> "Tensor":
    """Intersection over union, averaged over the classes that are met or predicted."""
    true, predicted, right = class_counts(rows)
    met = true + predicted > 0
    return (right[met] / (true + predicted - right)[met]).mean()


def roc_auc(rows: Rows) -> "Tensor":
    """The share of pairs, of a positive and a negative of one fold, that are in the right order."""
    right = pairs = rows.weights.sum() * 0
    for fold in (rows.where(rows.folds == number) for number in rows.folds.unique()):
        # Log-odds, because probabilities would round confident outputs to a tie.
        levels, rank = fold.predictions.diff()[:, 0].unique(return_inverse=True)
        negatives, positives = (
            levels.new_zeros(len(levels)).index_add(
                0, rank, fold.weights * (fold.targets[:, 0] == n)
            )
            for n in (0, 1)
        )
        right = right + positives @ (negatives.cumsum(0) - negatives / 2)
        pairs = pairs + positives.sum() * negatives.sum()
    return right / pairs


def folds_with_pairs(rows: Rows) -> "Tensor":
    """For each fold up to the last, whether it has both a positive and a negative."""
    has = (rows.folds.bincount((rows.targets[:, 0] == n).double()) > 0 for n in (0, 1))
    return next(has) & next(has)


def rarer_class_trials(rows: Rows) -> "Tensor":
    """Each row of a fold's rarer class is a trial, worth the pairs that it is in."""
    zeros = rows.weights.new_zeros(int(rows.folds.max()) + 1)
    negatives, positives = (
        zeros.index_add(0, rows.folds, rows.weights * (rows.targets[:, 0] == n)) for n in (0, 1)
    )
    return effective_trials(negatives.minimum(positives), negatives.maximum(positives))


def mean_square_error(rows: Rows) -> "Tensor":
    return rows.mean((rows.predictions - rows.targets).square())


def r2(rows: Rows) -> "Tensor":
    offsets = rows.targets - rows.targets[:1]  # so that equal targets have no variance at all
    variance = rows.mean((offsets - rows.mean(offsets)).square())
    return 1 - mean_square_error(rows) / variance.where(variance > 0, math.nan)


def of_logarithms(compute: Callable[[Rows], "Tensor"]) -> Callable[[Rows], "Tensor"]:
    return lambda rows: compute(Rows(rows.predictions.log10(), rows.targets.log10(), *rows[2:]))


def rmse(rows: Rows) -> "Tensor":
    return mean_square_error(rows).sqrt()


def mae(rows: Rows) -> "Tensor":
    return rows.mean((rows.predictions - rows.targets).abs())


LOSS = MetricInfo("loss", "loss", -1, "units", high=None)
ACCURACY = Metric(
    "accuracy",
    "accuracy",
    style="percent",
    compute=lambda rows: rows.mean(hits(rows)),
    trials=lambda rows: rows.weights.sum(),
)
BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    "balanced accuracy",
    style="percent",
    compute=balanced_accuracy,
    trials=balanced_trials,
)
MACRO_F1 = Metric("macro_f1", "macro-F1", compute=macro_f1, trials=balanced_trials)
MIOU = Metric("miou", "mean IoU", compute=mean_iou)
ROC_AUC = Metric("roc_auc", "ROC-AUC", compute=roc_auc, trials=rarer_class_trials, graded=True)
RMSE = Metric("rmse", "RMSE", -1, "units", high=None, compute=rmse)
MAE = Metric("mae", "MAE", -1, "units", high=None, compute=mae)
R2 = Metric("r2", "R²", low=None, compute=r2)
LOG_RMSE = Metric("log_rmse", "RMSE of log₁₀", -1, "units", high=None, compute=of_logarithms(rmse))
LOG_R2 = Metric("r2", "R² of log₁₀", low=None, compute=of_logarithms(r2))
