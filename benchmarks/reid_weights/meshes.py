"""Triangle meshes of vehicles, in metres, with y up and the nose towards +x: read from files, or built from numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import trimesh
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

TILE = 256  # pixels on a side of one texture in the atlas
TILES_ACROSS = 8


class Surface(IntEnum):
    """Indexes a vehicle's palette. `TEXTURED` shows the atlas, repainted where its alpha says so."""

    TEXTURED, PAINT, CARGO, GLASS, RUBBER, METAL, LOAD = range(7)


@dataclass(frozen=True)
class Mesh:
    points: Array  # (N, 3)
    normals: Array  # (N, 3)
    uv: Array  # (N, 2), in the atlas
    surfaces: Array  # (N,)
    faces: Array  # (M, 3)

    @property
    def size(self) -> Array:
        """Length, height and width."""
        return np.asarray(np.ptp(self.points, axis=0))


def joined(meshes: Sequence[Mesh]) -> Mesh:
    offsets = np.cumsum([0, *(len(mesh.points) for mesh in meshes[:-1])])
    columns = zip(*((mesh.points, mesh.normals, mesh.uv, mesh.surfaces) for mesh in meshes), strict=True)
    points, normals, uv, surfaces = map(np.concatenate, columns)
    faces = np.concatenate([mesh.faces + offset for mesh, offset in zip(meshes, offsets, strict=True)])
    return Mesh(points, normals, uv, surfaces, faces)


def skin(rings: Array, surface: Surface) -> Mesh:
    """A smooth, closed surface over `rings` (rings, points in each, 3)."""
    ends = [np.broadcast_to(ring.mean(axis=0), ring.shape) for ring in (rings[0], rings[-1])]
    grid = np.stack([ends[0], rings[0], *rings, rings[-1], ends[1]])  # the doubled rings keep the end faces flat
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    beside = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=2).reshape(-1, 4)
    points, faces = grid.reshape(-1, 3), np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])
    areas = np.cross(points[faces[:, 1]] - points[faces[:, 0]], points[faces[:, 2]] - points[faces[:, 0]])
    normals = np.zeros_like(points)
    np.add.at(normals, faces, areas[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    return Mesh(points, normals, np.zeros((len(points), 2)), np.full(len(points), surface), faces)


def hull(outline: ArrayLike, width: float, floor: float, belt: float, lean: float, surface: Surface) -> Mesh:
    """A body whose top follows `outline` (x, y) from tail to nose. Above `belt`, its sides slope in by `lean`."""
    corners = np.asarray(outline, float)
    steps = np.array([0.0, 0.12, 0.88])[:, None, None]  # a ring near each corner rounds it
    profile = (corners[:-1] + steps * np.diff(corners, axis=0)).transpose(1, 0, 2).reshape(-1, 2)
    x, top = np.vstack([profile, corners[-1:]]).T
    from_end = np.minimum(x - x[0], x[-1] - x)
    half = width / 2 - lean * 0.7 * np.exp(-from_end / 0.3)
    waist, bottom = np.minimum(belt, top - 0.12), np.full_like(x, floor)
    eaves = half - lean * (top - waist)
    heights = [bottom, (bottom + waist) / 2, waist, top - 0.1, top - 0.03, top]
    halves = [half - 0.04, half, half - 0.02, eaves, eaves - 0.08, eaves * 0.5]
    y, z = np.array([*heights, *heights[::-1]]).T, np.array([*halves, *(-side for side in halves[::-1])]).T
    return skin(np.stack([np.broadcast_to(x[:, None], y.shape), y, z], axis=2), surface)


def box(low: ArrayLike, high: ArrayLike, surface: Surface) -> Mesh:
    (back, bottom, left), (front, top, right) = np.asarray(low), np.asarray(high)
    section = np.repeat([(bottom, right), (top, right), (top, left), (bottom, left)], 2, axis=0)  # doubled: sharp edges
    return skin(np.array([[(x, y, z) for y, z in section] for x in (back, front)]), surface)


def barrel(centre: ArrayLike, radius: float, length: float, axis: int, surface: Surface) -> Mesh:
    """A cylinder along x (axis 0) or z (axis 2)."""
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    rings = np.zeros((2, len(angles), 3))
    rings[..., 1], rings[..., 2 - axis] = radius * np.sin(angles), radius * np.cos(angles)
    rings[..., axis] = np.array([[-length / 2], [length / 2]])
    return skin(rings + np.asarray(centre), surface)


def read_models(folder: Path) -> tuple[dict[str, Mesh], Array]:
    """The GLB files by name, and one RGBA atlas of their textures."""
    atlas = np.zeros((TILES_ACROSS * TILE, TILES_ACROSS * TILE, 4), np.uint8)
    tiles: dict[bytes, int] = {}
    models = {}
    for path in sorted(folder.glob("*.glb")):
        parts = []
        for name, part in trimesh.load_scene(path).geometry.items():
            uv, surface = np.zeros((len(part.vertices), 2)), Surface.GLASS
            if picture := part.visual.material.baseColorTexture:
                texture = np.array(picture.convert("RGBA").resize((TILE, TILE)))[::-1]
                uv, surface = np.asarray(part.visual.uv), Surface.TEXTURED
                uv = (uv - np.floor(np.median(uv, axis=0))).clip(0.002, 0.998)
                texture[..., 3] = 0
                if name.startswith("body"):
                    texture = _without_paint(texture, _paint_of(part, texture, uv))
                row, column = divmod(tiles.setdefault(texture.tobytes(), len(tiles)), TILES_ACROSS)
                atlas[row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE] = texture
                uv = (uv + np.array([column, row])) / TILES_ACROSS
            parts.append(Mesh(part.vertices, part.vertex_normals, uv, np.full(len(uv), surface), part.faces))
        models[path.stem] = joined(parts)
    return models, atlas


def _paint_of(body: Any, texture: Array, uv: Array) -> Array:
    """The RGB that covers most of the flanks and the bonnet."""
    height = body.triangles_center[:, 1] / body.bounds[1, 1]
    shown = (height > 0.35) & (height < 0.7) & (np.abs(body.face_normals[:, 2]) > 0.6)
    shown &= np.abs(body.triangles_center[:, 2]) > 0.35 * body.extents[2]
    column, row = (uv[body.faces[shown]].mean(axis=1) * TILE).astype(int).T
    colours = texture[row, column, :3]
    weights = np.broadcast_to(body.area_faces[shown, None], colours.shape)
    return np.asarray(np.quantile(colours, 0.7, axis=0, weights=weights, method="inverted_cdf"), float)


def _without_paint(texture: Array, paint: Array) -> Array:
    """Where the texture has the paint's hue, alpha is set and only the shading is left."""
    rgb = texture[..., :3].astype(float)
    brightness = rgb.max(axis=2, keepdims=True) + 1
    same_hue = np.abs(rgb / brightness - paint / (paint.max() + 1)).max(axis=2, keepdims=True) < 0.25
    shade = (brightness / paint.max()).clip(max=1)
    painted = same_hue & (shade > 0.3)
    return np.concatenate([np.where(painted, 255 * shade**0.35, rgb), 255 * painted], axis=2).astype(np.uint8)
