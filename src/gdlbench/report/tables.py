"""A table, and its text as CSV and Markdown. In both, users' text stays text."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gdlbench.tasks.metrics import MetricInfo
from gdlbench.text import csv_text


@dataclass(frozen=True)
class Cell:
    text: str
    #: What it sorts by and, unless the text says more than that, what CSV holds.
    value: float | None = None
    #: "good" or "bad", for the page to colour.
    tone: str = ""
    says_more: bool = False
    #: The ends of the interval that the text gives, for which CSV has two more columns.
    interval: Sequence[float] = ()


def score(metric: MetricInfo, value: float | None, *interval: float) -> Cell:
    text = "" if value is None else metric.with_interval(value, *interval)
    return Cell(text, value, interval=interval)


def number(value: float | str | None, spec: str = ",") -> Cell:
    if value is None or isinstance(value, str):
        return Cell(value or "")
    return Cell(format(value, spec), value)


def difference(metric: MetricInfo, value: float | None, *interval: float) -> Cell:
    if value is None:
        return Cell("")
    scale, spec, unit = (100, "+.2f", " points") if metric.style == "percent" else (1, "+.3g", "")
    text, *ends = (format(scale * own, spec) for own in (value, *interval))
    text += f"{unit} ({' to '.join(ends)})" if ends else unit
    return Cell(text, value, interval=interval)


def error_cell(error: float, tone: str = "") -> Cell:
    if not math.isfinite(error):
        return Cell("not a number", None, tone)
    return Cell(f"{error:.1e}" if error else "0", error, tone)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", " ".join(text.split()))


class Table:
    """Empty columns are dropped. The `footer` describes the columns, and is never sorted."""

    def __init__(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[Cell | str]],
        caption: str,
        footer: Sequence[Sequence[str]] = (),
    ) -> None:
        cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        kept = [n for n in range(len(header)) if not cells or any(row[n].text for row in cells)]
        self.caption = caption
        self.header = [header[n] for n in kept]
        self.rows = [[row[n] for n in kept] for row in cells]
        self.footer = [[row[n] for n in kept] for row in footer]
        self.numeric = [any(row[n].value is not None for row in cells) for n in kept]

    @property
    def texts(self) -> list[Sequence[str]]:
        return [self.header, *([cell.text for cell in row] for row in self.rows), *self.footer]

    def csv(self) -> str:
        """Numbers are bare, and each end of an interval has a column."""
        spans = [any(row[n].interval for row in self.rows) for n in range(len(self.header))]

        def plain(row: Sequence[Cell]) -> Iterator[str]:
            for cell, span in zip(row, spans, strict=True):
                yield cell.text if cell.value is None or cell.says_more else f"{cell.value:.10g}"
                if span:
                    yield from [f"{end:.10g}" for end in cell.interval] or ["", ""]

        header = []
        for title, span in zip(self.header, spans, strict=True):
            header += [title, "interval from", "to"] if span else [title]
        return csv_text([header, *map(plain, self.rows), *self.footer], newline="\r\n")

    def markdown(self) -> str:
        lines = [" | ".join(map(markdown_text, row)) for row in self.texts]
        lines.insert(1, " | ".join("---:" if right else "---" for right in self.numeric))
        return "".join(f"| {line} |\n" for line in lines) + f"\n{markdown_text(self.caption)}\n"
