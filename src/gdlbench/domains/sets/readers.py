"""One shape file to an array of points, in float64."""

import re
from pathlib import Path

import numpy as np

from gdlbench.errors import InputError

OFF_HEADER = re.compile(r"\s*(?:ST)?C?N?OFF\s*(\d+)\s+(\d+)[^\n]*\n")


def sample_surface(vertices: np.ndarray, triangles: np.ndarray, count: int) -> np.ndarray:
    """Points spread uniformly by area. The same mesh always gives the same points."""
    corners = vertices[triangles]
    sides = corners[:, 1:] - corners[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    if not areas.sum() > 0:
        raise ValueError("the mesh has no area")
    random = np.random.default_rng(0)
    chosen = random.choice(len(areas), count, p=areas / areas.sum())
    weights = random.dirichlet(np.ones(3), count)
    return np.einsum("pc,pcx->px", weights, corners[chosen])


def read_off(path: Path, count: int) -> np.ndarray:
    text = re.sub(r"#.*", "", path.read_text(encoding="utf-8-sig", errors="replace"))
    if not (header := OFF_HEADER.match(text)):
        raise ValueError("it does not start with an OFF header")
    vertex_count, face_count = map(int, header.groups())
    lines = list(filter(str.strip, text[header.end() :].split("\n")))
    if len(lines) < vertex_count + face_count or not vertex_count:
        raise ValueError(f"it promises {vertex_count} vertices and {face_count} faces")
    vertices = np.loadtxt(lines[:vertex_count], usecols=(0, 1, 2), ndmin=2)
    if not face_count:
        return vertices
    faces = np.array(lines[vertex_count : vertex_count + face_count], dtype=object)
    corners = np.loadtxt(faces, usecols=0, dtype=int, ndmin=1)
    fans = []
    for sides in np.unique(corners[corners > 2]):
        polygons = np.loadtxt(
            faces[corners == sides], usecols=range(1, sides + 1), dtype=int, ndmin=2
        )
        fans += [polygons[:, [0, corner, corner + 1]] for corner in range(1, sides - 1)]
    return sample_surface(vertices, np.concatenate(fans), count)


def read_pcd(path: Path, count: int) -> np.ndarray:
    from pypcd4 import PointCloud

    cloud = PointCloud.from_path(path)
    if cloud.pc_data.size != cloud.metadata.points:
        raise ValueError(f"it promises {cloud.metadata.points} points")
    return cloud.numpy(("x", "y", "z")).astype(np.float64)


READERS = {".off": read_off, ".pcd": read_pcd}


def read_shape(path: Path, count: int) -> np.ndarray:
    """A cloud's own points, or `count` points on a mesh."""
    try:
        points = READERS[path.suffix.lower()](path, count)
    except (ValueError, IndexError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    return points[np.isfinite(points).all(1)]
