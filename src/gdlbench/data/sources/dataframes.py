"""Tables in memory: a pandas DataFrame or Series, or a list of SMILES or of files' names."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from gdlbench.data.reader import Inputs, Reader
from gdlbench.data.sources.listings import row_inputs

#: Its name in messages. As a path it lies in the current folder, where its files are looked for.
NAME = Path("the table")


def is_text_table(source: Any) -> bool:
    """Numbers alone are no table of samples, but an array, as a cloud's points are."""
    if hasattr(source, "iloc"):
        if source.isna().to_numpy().all():  # the reader of tables says what an empty one lacks
            return True
        source = source.to_numpy()
    if hasattr(source, "flat"):
        source = source.ravel().tolist() if source.dtype.kind in "OU" else []
    if isinstance(source, tuple):  # which may also be a sample and its label
        source = [*source[:1]]
    return isinstance(source, list) and any(isinstance(cell, str | PathLike) for cell in source)


def dataframe_inputs(
    reader: Reader, source: Any, column: str | None, others: Sequence[str], usual: str | None
) -> Inputs:
    """As `table_inputs` would give them for the table's CSV file."""
    from pandas import DataFrame

    if getattr(source, "ndim", 1) == 1:
        source = {(column := "input"): [*source]}
    frame = DataFrame(source)
    cells = frame.astype(object).where(frame.notna(), "").to_numpy()
    rows = [(line, [str(cell).strip() for cell in row]) for line, row in enumerate(cells, 1)]
    return row_inputs(reader, NAME, [*map(str, frame)], rows, column, others, usual)
