"""What a shape file holds: a cloud, or a mesh from which a cloud is drawn."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from gdlbench.data.hashing import hash_rows, mix
from gdlbench.domains.sets.columns import axis_names, is_feature, numbers_rows, usual_names

MAX_POINTS = 50_000_000


@dataclass(frozen=True, eq=False)
class Shape:
    #: [points, 3 + extras], in float64.
    points: np.ndarray
    #: The names of the columns after x, y and z.
    extras: tuple[str, ...] = ()
    #: [triangles, 3] for a mesh.
    triangles: np.ndarray | None = None
    #: The columns that number the rows or hold the answer, and so were left out.
    unused: tuple[str, ...] = ()


def from_columns(columns: dict[str, np.ndarray], axes: Sequence[str] = ()) -> Shape:
    """A cloud from named columns. Points in a plane get z = 0."""
    axes = axes or axis_names(columns)
    if len(axes) < 2:
        raise ValueError(f"it needs x, y and z, but has {', '.join(columns) or 'nothing'}")
    others = [name for name in columns if name not in axes]
    extras = [name for name in others if is_feature(name, columns[name])]
    flat = [np.zeros(len(columns[axes[0]]))] * (3 - len(axes))
    points = np.column_stack([*(columns[n] for n in axes), *flat, *(columns[n] for n in extras)])
    unused = tuple(name for name in others if name and name not in extras)
    return Shape(points.astype(float), tuple(usual_names(extras)), unused=unused)


def from_array(array: np.ndarray) -> Shape:
    """A cloud from unnamed columns: the coordinates first, but for any that number the rows."""
    spare = max(0, array.shape[1] - 3)
    counters = [n for n, column in enumerate(array.T) if spare and numbers_rows(column)][:spare]
    array = np.delete(array, counters, 1).astype(float)
    width = array.shape[1]
    extras = tuple(f"column {number} of {width}" for number in range(4, width + 1))
    unused = tuple(f"column {place + 1}" for place in counters)
    return Shape(np.pad(array, ((0, 0), (0, max(0, 3 - width)))), extras, unused=unused)


def from_faces(vertices: np.ndarray, faces: Iterable[np.ndarray]) -> Shape:
    """A mesh from arrays of convex faces, [faces, corners] each, cut into fans of triangles."""
    fans = [
        np.stack([block[:, :1].repeat(block.shape[1] - 2, 1), block[:, 1:-1], block[:, 2:]], 2)
        for block in faces
        if block.shape[1] > 2
    ]
    triangles = np.vstack([np.zeros((0, 3), int), *(f.reshape(-1, 3).astype(int) for f in fans)])
    if ((triangles < 0) | (triangles >= len(vertices))).any():
        raise ValueError(f"a face names a vertex beyond its {len(vertices):,}")
    return Shape(vertices.astype(float), triangles=triangles)


def by_corners(faces: Iterable[Sequence[int] | np.ndarray]) -> list[np.ndarray]:
    """Faces of mixed sizes, as an array for each size."""
    blocks = defaultdict(list)
    for face in faces:
        blocks[len(face)].append(face)
    return [np.array(block) for block in blocks.values()]


def sample_surface(vertices: np.ndarray, triangles: np.ndarray, count: int) -> np.ndarray:
    """Points spread uniformly by area. The same triangles, in any order, give the same points."""
    keys = hash_rows(torch.from_numpy(vertices))[torch.from_numpy(triangles)]
    triangles = np.take_along_axis(triangles, keys.argsort(1).numpy(), 1)
    corners = vertices[triangles[mix(keys).sum(1).argsort().numpy()]]
    corners = corners[np.isfinite(corners).all((1, 2))]
    sides = corners[:, 1:] - corners[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    if not areas.sum() > 0:
        raise ValueError("the mesh has no area")
    random = np.random.default_rng(0)
    chosen = random.choice(len(areas), count, p=areas / areas.sum())
    weights = random.dirichlet(np.ones(3), count)
    return np.einsum("pc,pcx->px", weights, corners[chosen])
