"""What a shape file holds: a cloud, or a mesh from which a cloud is drawn."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gdlbench.domains.sets.readers.columns import (
    AXES,
    COLOURS,
    are_named,
    axis_names,
    colour_factor,
    is_feature,
    numbers_rows,
    usual_names,
)

MAX_POINTS = 50_000_000


@dataclass(frozen=True, eq=False)
class Shape:
    #: [points, 3 + extras], in the precision of the file.
    points: np.ndarray
    #: The names of the columns after x, y and z.
    extras: tuple[str, ...] = ()
    #: [triangles, 3] for a mesh.
    triangles: np.ndarray | None = None
    #: The columns that number the rows or hold text or the answer, and so were left out.
    unused: tuple[str, ...] = ()
    #: What brings red, green and blue to the scale of bytes.
    colour_factor: float = 1
    #: All that its file has for each point, under the file's names in lower case and without units.
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    #: Each of those names as the file writes it.
    spellings: dict[str, str] = field(default_factory=dict)

    @property
    def coordinates(self) -> dict[str, np.ndarray]:
        return dict(zip(AXES, self.points.T, strict=False))

    def source_of(self, extra: str) -> str:
        """The name among `columns` of an unnamed extra, and else the extra's own."""
        if are_named([extra]):
            return extra
        return [name for name in self.columns if name not in self.unused][
            3 + self.extras.index(extra)
        ]


def spelt_as(shape: Shape, names: Iterable[str]) -> Shape:
    return replace(shape, spellings={name.lower(): name for name in names})


def from_columns(columns: dict[str, np.ndarray], axes: Sequence[str] = ()) -> Shape:
    """A cloud from named columns. Points in a plane get z = 0."""
    axes = axes or axis_names(columns)
    if len(axes) < 2:
        raise ValueError(f"it needs x, y and z, but has {', '.join(columns) or 'nothing'}")
    others = [name for name in columns if name not in axes]
    extras = [name for name in others if is_feature(name, columns[name])]
    flat = [np.zeros_like(columns[axes[0]])] * (3 - len(axes))
    points = np.column_stack([*(columns[n] for n in axes), *flat, *(columns[n] for n in extras)])
    unused = tuple(name for name in others if name and name not in extras)
    names = dict(zip(usual_names(extras), extras, strict=True))
    factor = colour_factor([columns[names[name]] for name in COLOURS if name in names])
    return Shape(points, tuple(names), unused=unused, colour_factor=factor, columns=columns)


def from_array(array: np.ndarray) -> Shape:
    """A cloud from unnamed columns: the coordinates first, but for any that number the rows."""
    columns = {f"column {number}": column for number, column in enumerate(array.T, 1)}
    spare = max(0, array.shape[1] - 3)
    counters = [n for n, column in enumerate(array.T) if spare and numbers_rows(column)][:spare]
    array = np.delete(array, counters, 1)
    width = array.shape[1]
    extras = tuple(f"column {number} of {width}" for number in range(4, width + 1))
    unused = tuple(f"column {place + 1}" for place in counters)
    return Shape(
        np.pad(array, ((0, 0), (0, max(0, 3 - width)))), extras, unused=unused, columns=columns
    )


def from_faces(vertices: np.ndarray, faces: Iterable[np.ndarray]) -> Shape:
    """A mesh from arrays of faces, [faces, corners] each."""
    vertices, triangles = vertices.astype(float), [np.zeros((0, 3), int)]
    for block in faces:
        if block.shape[1] < 3:  # an edge has no area
            continue
        if block.size and not 0 <= block.min() <= block.max() < len(vertices):
            raise ValueError(f"a face names a vertex beyond its {len(vertices):,}")
        triangles += triangulated(vertices, block.astype(int))
    return Shape(vertices, triangles=np.vstack(triangles))


def triangulated(vertices: np.ndarray, faces: np.ndarray) -> list[np.ndarray]:
    """Fans, as exporters cut faces. A concave face, on which a fan folds over, is ear-clipped."""
    if faces.shape[1] == 3:
        return [faces]
    from mapbox_earcut import triangulate_float64

    fans = faces.take([[0, n, n + 1] for n in range(1, faces.shape[1] - 1)], 1)
    spokes = vertices[faces[:, 1:]] - vertices[faces[:, :1]]
    areas = np.cross(spokes[:, :-1], spokes[:, 1:])
    normals = areas.sum(1)
    along, length = np.einsum("ftx,fx->ft", areas, normals), np.linalg.norm(normals, axis=1)
    # A face that is far from flat has no inside, so its fan is as good as any other cut.
    flat = np.abs(along).sum(1) > 0.9 * length * np.linalg.norm(areas, axis=2).sum(1)
    folded = flat & (along.min(1) < -1e-4 * length**2)
    triangles = [fans[~folded].reshape(-1, 3)]
    for face, normal in zip(faces[folded], normals[folded], strict=True):
        outline = np.delete(vertices[face], np.abs(normal).argmax(), 1).copy()
        ears = triangulate_float64(outline, np.array([len(face)], np.uint32))
        triangles.append(face[ears].reshape(-1, 3))
    return triangles


def by_corners(faces: Iterable[Sequence[int] | np.ndarray]) -> list[np.ndarray]:
    """Faces of mixed sizes, as an array for each size."""
    blocks = defaultdict(list)
    for face in faces:
        blocks[len(face)].append(face)
    return [np.array(block) for block in blocks.values()]
