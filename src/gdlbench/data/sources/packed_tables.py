"""Tables that are not plain text, turned into the text that they would have as CSV files."""

import gzip
import zipfile
import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError

from gdlbench.data.limits import FILE_BYTES, at_most, check_size, member_sizes
from gdlbench.errors import InputError
from gdlbench.text import decode

PACKED = (".gz", ".xlsx", ".parquet")
CELLS = 200_000_000


def unpacked_text(path: Path) -> str:
    check_size(path)
    read = {".gz": from_gzip, ".xlsx": from_workbook, ".parquet": from_parquet}
    try:
        return read[path.suffix.lower()](path)
    except ImportError:
        raise InputError(f'Reading {path} needs an extra: pip install ".[tables]"') from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ParseError) as error:
        raise ValueError(f"it is damaged, or is no {path.suffix} file ({error})") from None


def from_gzip(path: Path) -> str:
    with gzip.open(path) as file:
        data = file.read(FILE_BYTES + 1)
    at_most(len(data), FILE_BYTES, "bytes or more when unpacked")
    return decode(data)


def from_workbook(path: Path) -> str:
    from pandas import read_excel

    at_most(sum(member_sizes(path)), FILE_BYTES, "bytes unpacked")
    sheets = read_excel(path, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    filled = {name: sheet for name, sheet in sheets.items() if sheet.size}
    if len(filled) > 1:
        raise ValueError(f"it has the sheets {', '.join(filled)}. Save one of them by itself")
    return "".join(sheet.to_csv(header=False, index=False) for sheet in filled.values())


def from_parquet(path: Path) -> str:
    from pandas import read_parquet
    from pyarrow.parquet import read_metadata

    shape = read_metadata(path)
    at_most(shape.num_rows * shape.num_columns, CELLS, "cells")
    frame = read_parquet(path, dtype_backend="numpy_nullable")  # or a blank would make 1 into 1.0
    if not any(frame.index.names) and frame.index.dtype.kind in "iu":  # mere row numbers
        return frame.to_csv(index=False)
    return frame.to_csv(index_label=[name or "index" for name in frame.index.names])
