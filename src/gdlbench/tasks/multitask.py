"""Several named targets at once, each with a task of its own. Any of them may be blank in a row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from gdlbench.tasks.metrics import Metric, Rows
from gdlbench.tasks.task import Loss, Objective, Task


@dataclass(eq=False)
class MultiTask(Task):
    """Outputs and targets are those of its `tasks`, side by side. Each weighs alike in the loss."""

    tasks: dict[str, Task]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.parts = nn.ModuleList(self.tasks.values())

    @property
    def width(self) -> int:
        return sum(task.width for task in self.tasks.values())

    @property
    def columns(self) -> int:
        return sum(task.columns for task in self.tasks.values())

    @property
    def depends_on_size(self) -> bool:  # type: ignore[override]
        return any(task.depends_on_size for task in self.tasks.values())

    @property
    def by_target(self) -> dict[str, Task]:
        return self.tasks

    def each(self, outputs: Tensor | None = None, *targets: Tensor) -> Iterator[tuple[Any, ...]]:
        """Each name and task, with its share of the `outputs`, if any, and of each of `targets`."""
        tasks = self.tasks.values()
        shares = [part.split([task.columns for task in tasks], -1) for part in targets]
        if outputs is not None:
            shares.insert(0, outputs.split([task.width for task in tasks], -1))
        return zip(self.tasks, tasks, *shares, strict=True)

    def rows_of(self, name: str, rows: Rows) -> Rows:
        shares = {own: rest for own, *rest in self.each(rows.predictions, rows.targets)}
        task, predictions, targets = shares[name]
        return task.scorable(Rows(predictions, targets, *rows[2:]))

    def of_target(self, name: str, metric: Metric) -> Metric:
        def on_its_rows(function: Callable[[Rows], Tensor]) -> Callable[[Rows], Tensor]:
            return lambda rows: function(self.rows_of(name, rows))

        trials = metric.trials and on_its_rows(metric.trials)
        return replace(metric, target=name, compute=on_its_rows(metric.compute), trials=trials)

    @cached_property
    def metrics(self) -> list[Metric]:
        """The mean over the targets of each metric that has no units, and then each target's own.

        The first that all targets share leads. If they share none, the mean of their firsts does.
        """
        own = [self.of_target(n, m) for n, task in self.tasks.items() for m in task.metrics]
        unit_free = [metric for metric in own if metric.style != "units"]
        # A rare class in any target must keep accuracy from leading.
        names = dict.fromkeys(m.name for m in sorted(unit_free, key=lambda m: m.name != "roc_auc"))
        families = [[metric for metric in unit_free if metric.name == name] for name in names]
        families.sort(
            key=lambda family: (len(family) < len(self.tasks), family[0].name == "accuracy")
        )
        means = [mean_of(family[0].name, family) for family in families]
        if families and len(families[0]) < len(self.tasks):
            firsts = {metric.target: metric for metric in reversed(unit_free)}
            means.insert(0, mean_of("score", [*reversed(firsts.values())]))
        return [*means, *own]

    def loss(self, outputs: Tensor, targets: Tensor, label_smoothing: float = 0.0) -> Tensor:
        return self.training_loss(Objective(label_smoothing), targets)(outputs, targets)

    def training_loss(self, objective: Objective, targets: Tensor) -> Loss:
        parts = {n: task.training_loss(objective, own) for n, task, own in self.each(None, targets)}

        def loss(outputs: Tensor, targets: Tensor) -> Tensor:
            losses = [
                parts[name](own, wanted).where(~wanted.isnan().all(), 0)
                for name, _, own, wanted in self.each(outputs, targets)
            ]
            return torch.stack(losses).mean()

        return loss

    def trivial(self, targets: Tensor) -> Tensor:
        return torch.cat([task.trivial(own) for _, task, own in self.each(None, targets)])

    def fit(self, targets: Tensor) -> None:
        for _, task, own in self.each(None, targets):
            task.fit(own)

    def standardised(self, targets: Tensor) -> Tensor:
        return torch.cat([task.standardised(own) for _, task, own in self.each(None, targets)], 1)

    def averageable(self, targets: Tensor) -> list[Tensor]:
        return [part for _, task, own in self.each(None, targets) for part in task.averageable(own)]

    @property
    def logits(self) -> list[range]:
        starts = accumulate((task.width for task in self.tasks.values()), initial=0)
        pairs = zip(self.tasks.values(), starts, strict=False)
        return [range(n + own.start, n + own.stop) for task, n in pairs for own in task.logits]

    def from_averages(self, means: Tensor) -> Tensor:
        return torch.cat([task.from_averages(own) for _, task, own in self.each(means)], 1)

    def calibrate(
        self, outputs: Tensor, targets: Tensor, intervals: bool = True
    ) -> dict[str, bool]:
        done = [task.calibrate(*own, intervals) for _, task, *own in self.each(outputs, targets)]
        return {name: all(values) for name, values in by_key(done).items()}

    @property
    def radii(self) -> Tensor:
        return torch.cat([task.radii for task in self.tasks.values()])

    def intervals(self, predictions: Tensor, radii: Tensor) -> dict[str, list[Any]]:
        shares = zip(self.each(predictions), self.each(radii), strict=True)
        return self.prefixed({n: task.intervals(own, r) for (n, task, own), (*_, r) in shares})

    def reliability(self, rows: Rows, radii: Tensor) -> dict[str, float]:
        shares = zip(self.each(rows.predictions, rows.targets), self.each(radii), strict=True)
        found = [
            task.reliability(rows._replace(predictions=own, targets=wanted), r)
            for (_, task, own, wanted), (*_, r) in shares
        ]
        return {name: torch.tensor(own).nanmean().item() for name, own in by_key(found).items()}

    def calibrated(self, outputs: Tensor) -> Tensor:
        return torch.cat([task.calibrated(own) for _, task, own in self.each(outputs)], -1)

    def forward(self, outputs: Tensor) -> Tensor:
        return torch.cat([task(own) for _, task, own in self.each(outputs)], -1)

    def average(self, predictions: Tensor) -> Tensor:
        return torch.cat([task.average(own) for _, task, own in self.each(predictions)], -1)

    def decisions(self, outputs: Tensor) -> Tensor | None:
        found = [task.decisions(own) for _, task, own in self.each(outputs)]
        made = [decisions for decisions in found if decisions is not None]
        return torch.cat(made, 1) if made else None

    def scorable(self, rows: Rows) -> Rows:
        return rows

    def notes(self, rows: Rows) -> dict[str, str]:
        return self.prefixed({n: t.notes(self.rows_of(n, rows)) for n, t in self.each()}, ": ")

    def warnings(self, train: Tensor, test: Tensor) -> list[str]:
        shares = self.each(None, train, test)
        return [f"{name}: {line}" for name, task, *own in shares for line in task.warnings(*own)]

    def strata(self, targets: Tensor) -> Tensor:
        _, task, own = next(self.each(None, targets))
        return task.strata(own)

    def describe(self, targets: Tensor) -> dict[str, str]:
        return self.prefixed({n: t.describe(own) for n, t, own in self.each(None, targets)}, ": ")

    def text(self, target: Tensor) -> str:
        return "; ".join(task.text(own) for _, task, own in self.each(None, target))

    def errors(self, predictions: Tensor, targets: Tensor) -> Tensor:
        each = [task.errors(*own) for _, task, *own in self.each(predictions, targets)]
        return torch.stack(each).amax(0)

    def error_text(self, prediction: Tensor, target: Tensor) -> list[str]:
        shares = self.each(prediction[None], target[None])
        name, task, own, true = max(shares, key=lambda share: share[1].errors(*share[2:]).item())
        return [name, *task.error_text(own[0], true[0])]

    def truths(self, targets: Tensor) -> dict[str, list[Any]]:
        return self.prefixed({n: t.truths(own) for n, t, own in self.each(None, targets)})

    def answers(self, predictions: Tensor) -> dict[str, list[Any]]:
        return self.prefixed({n: t.answers(own) for n, t, own in self.each(predictions)})

    def pictured(self, predictions: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        _, task, *own = next(self.each(predictions, targets))
        return task.pictured(*own)

    def table(self, predictions: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return self.prefixed({n: t.table(*own) for n, t, *own in self.each(predictions, targets)})

    @staticmethod
    def prefixed(by_target: dict[str, dict[str, Any]], joint: str = "_") -> dict[str, Any]:
        return {f"{n}{joint}{k}": v for n, own in by_target.items() for k, v in own.items()}

    def spec(self) -> dict[str, Any]:
        return super().spec() | {"tasks": {name: task.spec() for name, task in self.tasks.items()}}


def by_key(mappings: list[dict[str, Any]]) -> dict[str, list[Any]]:
    return {key: [m[key] for m in mappings if key in m] for own in mappings for key in own}


def mean_of(name: str, metrics: list[Metric]) -> Metric:
    """The mean of those metrics that are defined on the rows."""
    titles = " and ".join(dict.fromkeys(metric.title for metric in metrics))
    return Metric(
        name,
        f"mean {titles}",
        style="percent" if {metric.style for metric in metrics} == {"percent"} else "decimals",
        low=None if any(metric.low is None for metric in metrics) else 0,
        compute=lambda rows: defined_mean([metric.compute(rows) for metric in metrics]),
    )


def defined_mean(scores: list[Tensor]) -> Tensor:
    """Not `nanmean`, through which a NaN would reach the gradient."""
    return torch.stack([score for score in scores if not score.isnan()] or scores).mean()
