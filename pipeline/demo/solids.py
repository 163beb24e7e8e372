"""Shapes made of triangles. Lengths are metres: x runs along the street, y across it and z up."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import ConvexHull

Array: TypeAlias = NDArray[np.float64]
Colour: TypeAlias = tuple[int, int, int]
Span: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Mesh:
    """Triangles in the order in which they are painted: `a + b` paints `b` over `a`."""

    corners: Array  # (N, 3, 3)
    normals: Array  # (N, 3), outwards
    colours: Array  # (N, 3), RGB

    def __add__(self, other: "Mesh") -> "Mesh":
        return Mesh(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def moved(self, x: float, y: float) -> Self:
        return replace(self, corners=np.add(self.corners, (x, y, 0)))

    def mirrored(self, x: int = 1, y: int = 1) -> Self:
        """Flipped along each axis that is given as -1."""
        return replace(self, corners=self.corners * (x, y, 1), normals=self.normals * (x, y, 1))

    def paired(self) -> "Mesh":
        """With its twin on the other side of the centre line."""
        return self + self.mirrored(y=-1)


def solid(points: ArrayLike, colour: Colour) -> Mesh:
    """The smallest convex shape around `points`."""
    hull = ConvexHull(points)
    return Mesh(hull.points[hull.simplices], hull.equations[:, :3], np.tile(colour, (len(hull.simplices), 1)))


def block(x: Span, y: Span, z: Span, colour: Colour) -> Mesh:
    return solid(list(product(x, y, z)), colour)


def patch(outline: ArrayLike, facing: ArrayLike, colour: Colour) -> Mesh:
    """A flat convex polygon to paint on a solid, seen only from the side that `facing` points to."""
    first, *rest = np.asarray(outline, float)
    normal = np.cross(rest[0] - first, rest[1] - first)
    normal *= np.sign(normal @ facing) / np.linalg.norm(normal)
    fan = np.array([(first, rest[i], rest[i + 1]) for i in range(len(rest) - 1)])
    return Mesh(fan, np.tile(normal, (len(fan), 1)), np.tile(colour, (len(fan), 1)))


def pane(wall: ArrayLike, across: Span, up: Span, facing: ArrayLike, colour: Colour) -> Mesh:
    """A part of `wall`, in fractions of it. The wall's corners are its two lower ones, then the two above those."""
    spots = zip((*across, *across[::-1]), np.repeat(up, 2), strict=True)
    return patch([np.outer([1 - v, v], [1 - u, u]).ravel() @ np.asarray(wall) for u, v in spots], facing, colour)


def circle(radius: float, sides: int = 16) -> Array:
    """(sides, 2) points around the origin."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])
