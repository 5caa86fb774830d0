"""The IDX format of MNIST and its kin."""

import gzip
import struct
import zlib
from pathlib import Path

import numpy as np

from gdlbench.errors import InputError


def read_idx(path: Path) -> np.ndarray:
    try:
        data = gzip.decompress(path.read_bytes())
        shape = struct.unpack_from(f">{data[3]}I", data, 4)
        return np.frombuffer(data, np.uint8, offset=4 + 4 * len(shape)).reshape(shape)
    except (OSError, EOFError, ValueError, IndexError, struct.error, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Delete it to download it anew.") from None
