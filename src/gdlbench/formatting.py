"""Tables, paths and numbers, as messages show them."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from gdlbench.text import printable


def table(rows: Sequence[Sequence[str]]) -> str:
    """Rows as aligned columns. No line is wrapped, so a path in one can be copied."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def shown(path: Path) -> str:
    """A path as the user would type it from here."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def spread_of(values: Sequence[float]) -> str:
    """Their range and their median."""
    low, middle, high = (
        f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        for value in (min(values), median(values), max(values))
    )
    return low if low == high else f"{low} to {high}, median {middle}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[str]) -> str:
    """How many there are, and the first five."""
    return f"{len(names):,} ({', '.join(names[:5])}{', …' if len(names) > 5 else ''})"
