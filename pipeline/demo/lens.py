"""A pinhole camera that paints meshes, with sunlight and shadows."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pipeline.demo.solids import Array, Mesh
from reid.runtime import Image

SUN = np.array([-0.5, -0.1, 0.86])  # a unit vector, from behind the cameras
SIZE = 960, 540
OVERSAMPLING = 2  # pictures are painted this much larger, and shrunk to smooth their edges
FOCAL_PIXELS = 1150 * OVERSAMPLING
_CENTRE = np.multiply(SIZE, OVERSAMPLING / 2)
_NEAREST_METRES = 0.5


@dataclass(frozen=True)
class Lens:
    position: tuple[float, float, float]
    target: tuple[float, float, float]

    @cached_property
    def _axes(self) -> Array:
        """Rows: right, down, ahead."""
        ahead = np.subtract(self.target, self.position)
        right = np.cross(ahead, (0, 0, 1))
        axes = np.array([right, np.cross(ahead, right), ahead])
        return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))

    def project(self, points: Array) -> Array:
        """(..., 3) to (..., 2) oversampled pixels. What is behind the lens lands far outside the picture."""
        seen = (points - self.position) @ self._axes.T
        return np.asarray(_CENTRE + FOCAL_PIXELS * seen[..., :2] / seen[..., 2:].clip(min=_NEAREST_METRES))

    def ground(self) -> tuple[Array, Array]:
        """The x and the y of the ground that each oversampled pixel shows."""
        right, down = ((np.arange(2 * half) - half) / FOCAL_PIXELS for half in _CENTRE)
        x, y, z = (right * a + down[:, None] * b + c for a, b, c in self._axes.T)
        reach = self.position[2] / (-z).clip(min=1e-3)
        return self.position[0] + reach * x, self.position[1] + reach * y

    def paint(self, image: Image, mesh: Mesh) -> None:
        """Paint the triangles that face the lens."""
        towards = self.position - mesh.corners[:, 0]
        shown = (mesh.normals * towards).sum(axis=1) > 0
        light = 0.74 + 0.28 * (mesh.normals @ SUN).clip(min=-0.3)
        glint = 30 * (mesh.normals @ (SUN - self._axes[2]) / 2).clip(min=0) ** 4
        colours = mesh.colours * light[:, None] + glint[:, None]
        corners = self.project(mesh.corners[shown]).round().astype(np.int32)
        for triangle, colour in zip(corners, colours[shown].tolist(), strict=True):
            cv2.fillConvexPoly(image, triangle, colour)

    def cast_shadow(self, image: Image, mesh: Mesh) -> None:
        """Darken the ground in the shadow of `mesh`, taken as convex."""
        points = mesh.corners.reshape(-1, 3)
        outline = cv2.convexHull(self.project(points - SUN * points[:, 2:] / SUN[2]).astype(np.int32))
        left, top = (outline.min(axis=(0, 1)) - 8).clip(min=0)
        right, bottom = (outline.max(axis=(0, 1)) + 8).clip(min=0)
        if (area := image[top:bottom, left:right]).size:
            shade = cv2.fillConvexPoly(np.full_like(area, 255), outline - (left, top), (135, 142, 162))
            area[:] = cv2.multiply(area, cv2.blur(shade, (9, 9)), scale=1 / 255)
