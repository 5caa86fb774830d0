"""Choosing a shape's points by its form, and not by its file's order, units, origin or rounding.

Each point or triangle gets a random key from its place on a coarse grid. Rounding seldom moves one
to another cell, and when it does, the others keep their keys.
"""

import numpy as np
import torch

from gdlbench.data import hashing

#: Irrational, since made things have their corners at round fractions and in line with the axes.
GRID_OFFSET = (3 - 5**0.5) / 2
SLANT = 1, 2**-0.5, np.pi / 7


def mix(keys: np.ndarray) -> np.ndarray:
    return hashing.mix(torch.from_numpy(keys)).numpy()


def uniform(keys: np.ndarray) -> np.ndarray:
    return (keys & 0xFFFFFFFF) / 2**32


def on_grid(axes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For points as [3, points], each one's cell on a grid that suits `count` things on a surface,
    and its height along a slanted line."""
    axes = axes - axes.min(1, keepdims=True)
    axes *= 2 ** (count.bit_length() // 2) / (axes.max() or 1)
    x, y, z = (axes + GRID_OFFSET).astype(np.int64)
    heights = axes[0] * SLANT[0] + axes[1] * SLANT[1] + axes[2] * SLANT[2]
    return mix(x << 42 | y << 21 | z), heights


def random_keys(cells: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows, and a random-looking key for each: from its cell, and its rank there in `order`."""
    rank = np.arange(len(order))
    both = np.sort(cells[order] << 32 | rank)
    cells = both >> 32
    first = np.maximum.accumulate(np.where(cells != np.roll(cells, 1), rank, 0))
    return order[both & 0xFFFFFFFF], mix(cells << 32 | rank - first)


def scrambled(points: np.ndarray) -> np.ndarray:
    """The rows of [points, 3 + extras] in a random-looking order, whose start thins the cloud."""
    cells, heights = on_grid(np.array(points[:, :3].T, float, order="C"), len(points))
    if points.shape[1] > 3:  # further channels only settle ties between equal coordinates
        blend = (points[:, 3:] * np.exp(1 / np.arange(3, points.shape[1]))).sum(1)
        order = np.lexsort((blend, heights))
    else:
        order = heights.argsort()
    rows, keys = random_keys(cells, order)
    return rows[keys.argsort()]


def scrambled_by_bits(points: np.ndarray) -> np.ndarray:
    """As `scrambled`, but by exact coordinates: what the runs of release 0.1 were trained on."""
    rows = np.arange(len(points))
    if points.shape[1] > 3:
        points = points[rows := hashing.hash_rows(torch.from_numpy(points)).argsort().numpy()]
    keys, order = hashing.hash_rows(torch.from_numpy(points[:, :3])).sort(stable=True)
    copy = torch.arange(len(keys)) - torch.searchsorted(keys, keys)
    return rows[order[hashing.mix(keys + copy).argsort()].numpy()]


def sample_surface(vertices: np.ndarray, triangles: np.ndarray, count: int) -> np.ndarray:
    """`count` points, of which any first few are spread uniformly by area."""
    corners = np.ascontiguousarray(triangles.T)
    used = np.bincount(corners.ravel(), minlength=len(vertices)) > 0
    # A vertex of no triangle must not stretch the grid.
    axes = np.where(used, vertices.T, vertices[used.argmax(), :, None]).copy()
    first, second, third = (axes.take(corner, 1) for corner in corners)
    (a, b, c), (x, y, z) = second - first, third - first
    areas = np.sqrt((b * z - c * y) ** 2 + (c * x - a * z) ** 2 + (a * y - b * x) ** 2)
    if not areas.any():
        raise ValueError("the mesh has no area")
    cells, heights = on_grid(axes, len(triangles))
    rows, keys = random_keys(cells.take(corners).sum(0), heights.take(corners).sum(0).argsort())
    # Each triangle yields points at a rate of its area, from a random start. The earliest win.
    rates, starts = areas[rows] * ((1.25 * count + 100) / areas.sum()), uniform(keys)
    yields = np.ceil(rates - starts).astype(int)
    source = np.arange(len(rows)).repeat(yields)
    repeat = np.arange(len(source)) - (yields.cumsum() - yields)[source]
    earliest = ((repeat + starts[source]) / rates[source]).argsort()[:count]
    source, repeat = source[earliest], repeat[earliest]
    chosen = triangles.take(rows[source], 0)
    chosen = np.take_along_axis(chosen, heights[chosen].argsort(1), 1)
    draws = mix(keys[source] + repeat)
    reach, side = np.sqrt(uniform(draws)), uniform(draws >> 32)
    weights = np.stack([1 - reach, reach * side, reach * (1 - side)], 1)
    return np.einsum("pc,pcx->px", weights, vertices.take(chosen, 0))
