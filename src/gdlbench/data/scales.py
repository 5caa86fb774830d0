"""Which channels are measurements, and how to store those without losing their differences."""

import numpy as np

#: Float32 holds a measurement as it is if its span lies between 1 / `WIDEST` and `WIDEST`, and it
#: lies within `FARTHEST` spans of zero.
WIDEST, FARTHEST = 1e5, 1e3


def offset_and_unit(low: float, high: float) -> list[float]:
    """For a measurement whose differences float32 would lose, such as a timestamp.

    A fit standardises each measurement on its own training data, so these decide nothing else.
    """
    low, span = float(low), float(high - low)
    ordinary = 1 / WIDEST <= span <= WIDEST and abs(low) <= FARTHEST * span
    return [0.0, 1.0] if (ordinary if span else abs(low) <= WIDEST) else [low, span or 1.0]


def measured_columns(rows: np.ndarray) -> list[int]:
    """Those of [rows, channels] that are not one-hot."""
    return np.flatnonzero(((rows != 0) & (rows != 1)).any(0)).tolist()


def is_sparse(rows: np.ndarray) -> bool:
    """Such features, as counts of words are, would lose their zeros if they were standardised."""
    return bool(np.count_nonzero(rows) <= rows.size / 10)
