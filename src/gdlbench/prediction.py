"""A run's predictions for new inputs, as a table or as files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise, starmap
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gdlbench.data.disk_backed import DiskBackedList
from gdlbench.data.reader import Entry, Inputs, Reader
from gdlbench.data.sources.packed_tables import PACKED
from gdlbench.ensemble import CHUNK, Ensemble, Prepared
from gdlbench.errors import InputError
from gdlbench.outputs import Outputs, home_of
from gdlbench.runs.folder import RunFolder
from gdlbench.tasks.familiarity import flags
from gdlbench.text import csv_text, with_prefixes

Row = dict[str, Any]


@dataclass(frozen=True)
class Predictions:
    header: list[str]
    #: A cell that has no value is None.
    rows: list[list[Any]]
    #: Each input that could not be scored, and why.
    failures: list[str]
    inputs: int
    #: What the reader dropped or warns of, by heading.
    warnings: dict[str, str]
    #: The files that the tables among the inputs list.
    listed: list[Path]
    #: Whether the predictions went to files of the inputs' own format, in place of the rows.
    is_written: bool = False

    def csv(self) -> str:
        return csv_text(
            [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row]
            for row in [self.header, *self.rows]
        )


class Answer(NamedTuple):
    predictions: Tensor
    #: The columns that need no reader, with a value for each row of the predictions.
    columns: dict[str, list[Any]]


def predicted(model: Ensemble, reader: Reader, prepared: Sequence[Prepared]) -> list[Answer | str]:
    """For each sample, its one row or a row for each point; or why the model cannot take it."""
    if not prepared:
        return []
    try:
        signal = model.batch(reader, prepared)
        found, strangeness = model.judged(signal)
    except InputError as error:  # as from a flat model, for a graph that is too large
        if len(prepared) == 1:
            return [str(error).rstrip(".")]
        return [answer for one in prepared for answer in predicted(model, reader, [one])]
    counts = [1] * len(signal)
    columns = {} if reader.lays_points_anew else model.task.intervals(found, model.radii)
    if model.task.place == "point":
        counts = signal.point_counts().tolist()
    else:
        columns = model.task.answers(found) | columns | {"out_of_domain": flags(strangeness)}
    failed = found.isnan().any(1).tolist()
    return [
        "the model's output is not a number"
        if any(failed[rows])
        else Answer(found[rows], {name: column[rows] for name, column in columns.items()})
        for rows in starmap(slice, pairwise(accumulate(counts, initial=0)))
    ]


def rows_of(columns: Mapping[str, Sequence[Any]]) -> list[Row]:
    return [
        dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=False)
    ]


def predictions(
    run: RunFolder,
    sources: Sequence[Any],
    *,
    column: str | None = None,
    edges: Path | str | None = None,
    output: Path | None = None,
) -> Predictions:
    """A row for each input, in order, or for each of its points.

    If the reader has a format of its own, and `output` is no CSV file, they are written there.
    """
    model = Ensemble(run)
    reader, task, files = model.reader_for(sources), model.task, None
    if edges:
        if not getattr(reader, "edges", None):
            raise InputError("--edges is for a run that was trained on tables of nodes and edges.")
        reader = reader.model_copy(update={"edges": str(edges), "table": None})
    if reader.in_batches:  # in float32, the last digits of an answer would depend on its batch
        model.double()
    on_points = task.place == "point"
    is_whole = on_points and reader.lays_points_anew
    if output and output.suffix.lower() in PACKED:
        raise InputError(f"--output {output}: the table is written as CSV, so name a .csv file.")
    if output and reader.output_suffixes and (output.suffix.lower() != ".csv" or output.is_dir()):
        files = Outputs(output, reader, [*map(Path, sources), *run.sources])
    elif output and output.is_dir():
        raise InputError(f"--output {output} is a folder. Name a file.")
    scored: list[tuple[dict[str, str], Row]] = []
    failures, count, listed = list[str](), 0, list[Path]()
    warnings, read = dict[str, str](), DiskBackedList()

    def outcomes(inputs: Inputs) -> Iterator[tuple[Entry, Any, Answer | str]]:
        stream = model.prepared(reader, inputs)
        while chunk := list(islice(stream, 1 if is_whole else CHUNK)):
            found = iter(predicted(model, reader, [r for _, r in chunk if isinstance(r, tuple)]))
            for entry, ready in chunk:
                if isinstance(ready, str):
                    yield entry, None, ready
                else:
                    if ready.read is not None:
                        read.append(ready.read)
                    yield entry, ready.read, next(found)

    with files or nullcontext():
        for inputs in model.inputs(reader, sources, column):
            count, listed, home = (
                count + len(inputs.entries),
                listed + inputs.files,
                home_of(inputs.entries),
            )
            for heading, text in inputs.warnings.items():
                warnings[heading] = f"{warnings[heading]}; {text}" if heading in warnings else text
            if files:
                files.protect(inputs.files)
            for entry, sample, answer in outcomes(inputs):
                cells = entry.cells if inputs.column else {"input": entry.name} | entry.cells
                if isinstance(answer, str):
                    failures.append(f"{entry.name}: {answer}")
                    scored.append((cells, {"error": answer}))
                elif files:
                    files.write(entry, home, sample, task, answer.predictions)
                else:
                    own = reader.tabulate(sample, task, answer.predictions) if on_points else {}
                    scored += [(cells, row) for row in rows_of({**own, **answer.columns})]
    places = (name for _, row in scored if "error" not in row for name in row)
    ours = [*(dict.fromkeys(places) or task.answers(torch.zeros(0, task.width))), "error"]
    theirs = list(dict.fromkeys(name for cells, _ in scored for name in cells))
    header = [*with_prefixes(theirs, ours), *ours]
    rows = [[*map(cells.get, theirs), *map(row.get, ours)] for cells, row in scored]
    if len(read):
        warnings |= reader.findings(read).warnings
    return Predictions(header, rows, failures, count, warnings, listed, bool(files))
