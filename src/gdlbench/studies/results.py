"""What a study returns. It reads the same in a terminal and in a notebook. Imports no torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gdlbench.config.overrides import Override
from gdlbench.formatting import shown, table
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.schema import ComparedModel, Comparison, Reproduction, Tuning
from gdlbench.studies.frontend import Errors
from gdlbench.tasks.metrics import ACCURACY, MetricInfo
from gdlbench.text import command_line, printable

if TYPE_CHECKING:
    from pandas import DataFrame

#: A line of text, or a table as the cells of each row by their column.
Block = str | list[dict[str, str]]


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(ABC):
    path: Path
    #: Of the `jobs`, those that failed, by name.
    errors: Errors = field(default_factory=dict)
    jobs: int
    #: Where the report and the loggers' records are.
    notes: list[str] = field(default_factory=list)

    @abstractmethod
    def _records(self) -> list[dict[str, Any]]: ...

    @abstractmethod
    def _blocks(self) -> Iterator[Block]: ...

    @property
    def table(self) -> "DataFrame":
        """The main table, with numbers as numbers."""
        from pandas import DataFrame

        return DataFrame(self._records())

    def __repr__(self) -> str:
        return "\n".join(
            printable(block)
            if isinstance(block, str)
            else table([[*block[0]], *([*row.values()] for row in block)]) + "\n"
            for block in (*self._blocks(), *self.notes)
        )

    def _repr_html_(self) -> str:
        from pandas import DataFrame

        body = "".join(
            f"<p>{escape(block)}</p>"
            if isinstance(block, str)
            else DataFrame(block).to_html(index=False, escape=True)
            for block in (*self._blocks(), *self.notes)
        )
        # Without these classes, a notebook reads the text between two $ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


@dataclass(frozen=True, kw_only=True, repr=False)
class Compared(Result):
    #: The contents of comparison.json.
    findings: Comparison

    @property
    def best(self) -> dict[str, dict[str, Any]]:
        """For each model, the most typical of the settings that its folds chose."""
        return {row.model: values(row.settings) for row in self.findings.rows}

    def _records(self) -> list[dict[str, Any]]:
        columns = ("model", "score", "low", "high", "parameters", "seconds", "lr", "epochs", "fits")
        return [{key: getattr(row, key) for key in columns} for row in self.findings.rows]

    def _blocks(self) -> Iterator[Block]:
        found, metric = self.findings, self.findings.metric_info
        yield f"{found.data}, {found.protocol}; intervals: {found.interval}"
        yield [model_cells(row, metric) for row in found.rows]
        yield from found.verdict
        yield from (
            f"{name} is left out: {why.rstrip('.')}." for name, why in found.left_out.items()
        )
        yield from found.tuning_notes
        for curve in found.curves:
            columns = sorted({point[0] for points in curve.series.values() for point in points})
            yield f"\n{curve.title}"
            yield [
                {curve.axis: name}
                | {f"{x:,}": "" for x in columns}
                | {f"{x:,}": metric.with_interval(*estimate) for x, *estimate in points}
                for name, points in curve.series.items()
            ]
            yield from curve.notes


def model_cells(row: ComparedModel, metric: MetricInfo) -> dict[str, str]:
    cells = {
        "model": row.model,
        "parameters": f"{row.parameters:,}" if row.parameters else "-",
        "lr": str(row.lr or "-"),
        "epochs": str(row.epochs or "-"),
        "seconds per fit": f"{row.seconds:,.4g}",
        "fits": str(row.fits),
        f"test {metric.title}": metric.text(row.score),
        "interval": metric.interval_text(row.low, row.high),
    }
    if row.optimistic:
        cells["optimistic (epoch picked on test data)"] = metric.with_deviation(row.optimistic)
    return cells


@dataclass(frozen=True, kw_only=True, repr=False)
class Tuned(Result):
    #: The contents of tuning.json.
    findings: Tuning
    #: What `train` takes to train with the best settings.
    overrides: list[str]

    @property
    def best(self) -> dict[str, Any]:
        """The settings of the most typical of the folds' winners."""
        return values(self.findings.settings)

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"fold": w.fold, "trial": w.trial, **values(w.settings), "validation": w.validation}
            for w in self.findings.winners
        ]

    def _blocks(self) -> Iterator[Block]:
        found, metric = self.findings, self.findings.metric_info
        trials = ", ".join(f"{count} {state}" for state, count in found.trials.items())
        yield f"{found.data}, {found.protocol}; trials: {trials}"
        yield [
            {key: str(cell) for key, cell in row.items()}
            | {"validation": metric.text(row["validation"])}
            for row in self._records()
        ]
        whose = "each fold with its own winner" if len(found.winners) > 1 else "the winner"
        yield (
            f"Test {metric.title} of {whose}: {metric.text(found.score)} "
            f"({metric.interval_text(found.low, found.high)}; {found.interval})"
        )
        yield " ".join(["Settings:", *(f"{key}={value}" for key, value in found.settings.items())])
        if len(found.winners) > 1:
            yield "These are the most typical winner's. Report the score above, not theirs alone."
        words = ["--config-dir", shown(self.path), f"experiment={found.experiment}"]
        yield f"To train with them: {command_line(['gdlbench', 'train', *words])}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Reproduced(Result):
    #: The contents of reproduction.json.
    findings: Reproduction

    def _records(self) -> list[dict[str, Any]]:
        records = []
        for experiment in self.findings.experiments:
            for entry in experiment.runs:
                run = RunFolder.open(self.path / entry.folder)
                low, high = run.results["intervals"]["test"][ACCURACY.key]
                audit = run.json("audit.json")["groups"][run.config.domain.groups[0]]
                records.append(
                    {"data": experiment.data, "model": entry.model}
                    | {"score": run.results["test"][ACCURACY.key], "low": low, "high": high}
                    | {"parameters": run.results["parameters"], "poster": entry.poster_accuracy}
                    | {"transformed": audit["moved"][ACCURACY.key]}
                )
        return records

    def _blocks(self) -> Iterator[Block]:
        yield self.findings.label
        yield [
            {
                "data": row["data"],
                "model": row["model"],
                "parameters": f"{row['parameters']:,}",
                "test accuracy (95% interval)": ACCURACY.with_interval(
                    row["score"], row["low"], row["high"]
                ),
                "the poster's": ACCURACY.text(row["poster"]),
                "first fit, transformed": ACCURACY.text(row["transformed"]),
            }
            for row in self._records()
        ]
        for experiment in self.findings.experiments:
            if experiment.many_splits:
                yield f"{experiment.data}: {experiment.many_splits.verdict}"


def values(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A search keeps its choices as they were typed."""
    return {key: Override(key, str(text)).value for key, text in settings.items()}
