"""Pictures of made-up vehicles from any side, on real roads, as a traffic camera would give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import moderngl
import numpy as np
from numpy.random import Generator

from benchmarks.reid_weights.fittings import MAX_DECALS, Vehicle
from benchmarks.reid_weights.meshes import Array, joined
from reid.runtime import Image

DRAWN_SIDE, SIDE = 144, 96  # pixels; drawing larger smooths the edges
ELEVATION_DEGREES = 5, 22, 65  # the least, the commonest and the most: from a long lens to a camera overhead
ALONG_ROAD_DEGREES, POLE_DEGREES = 22, (5, 18, 40)  # the spread of a view along the road, and its elevations as above
_VERTEX_SHADER = """#version 330
uniform mat4 projection;
in vec3 in_point, in_normal; in vec2 in_uv; in float in_surface;
out vec3 point, normal; out vec2 uv; flat out int surface;
void main() {
    point = in_point; normal = in_normal; uv = in_uv; surface = int(in_surface);
    gl_Position = projection * vec4(in_point, 1);
}"""


@dataclass(frozen=True)
class Light:
    """Linear RGB. A level, white surface gives back about 1."""

    to_sun: Array
    sun: Array
    sky: Array
    road: Array


class Renderer:
    """Needs EGL, but no GPU and no screen."""

    def __init__(self, atlas: Array, roads: Sequence[Image], along_road: float = 0.0) -> None:
        """`along_road` is the share of views that are from a pole ahead or behind. The others are from anywhere."""
        library: Any = moderngl  # its stubs are wrong about the context's options
        self._context = library.create_standalone_context(backend="egl")
        self._context.enable(moderngl.DEPTH_TEST)
        fragment = Path(__file__).with_name("vehicle.frag").read_text(encoding="utf-8")
        self._program = self._context.program(vertex_shader=_VERTEX_SHADER, fragment_shader=fragment)
        self._context.texture(atlas.shape[:2], 4, atlas.tobytes()).use()
        self._canvas = self._context.simple_framebuffer((DRAWN_SIDE, DRAWN_SIDE), dtype="f4")
        self._canvas.use()
        self._roads, self._along_road = roads, along_road
        self._neighbour = np.zeros((SIDE, SIDE, 4), np.float32)

    def views(self, vehicle: Vehicle, count: int, random: Generator) -> list[Image]:
        """Each from another side, in another light, through another camera."""
        mesh = joined(vehicle.parts)
        vertices = np.column_stack([mesh.points, mesh.normals, mesh.uv, mesh.surfaces]).astype("f4")
        buffers = [self._context.buffer(values.tobytes()) for values in (vertices, mesh.faces.astype("i4"))]
        layout = (buffers[0], "3f 3f 2f 1f", "in_point", "in_normal", "in_uv", "in_surface")
        drawing = self._context.vertex_array(self._program, [layout], buffers[1])
        decals = np.zeros((MAX_DECALS, 3, 4))
        decals[: len(vehicle.decals)] = np.reshape(vehicle.decals, (-1, 3, 4))
        self._program["decal_count"] = len(vehicle.decals)
        self._set(palette=vehicle.palette, decals=decals)
        outline = mesh.points[:: 1 + len(mesh.points) // 600]
        pictures = []
        for _ in range(count):
            light = _random_light(random)
            eye, projection = _random_camera(outline, self._along_road, random)
            skyline = random.uniform([0.02, 0, 0, 0], [0.35, 7, 7, 0.8])
            self._set(projection=projection.T, eye=eye, skyline=skyline, glare=random.lognormal([0.35], 0.5))
            self._set(to_sun=light.to_sun, sun=light.sun, sky=light.sky, ground=light.road)
            self._canvas.clear()
            drawing.render()
            drawn = np.frombuffer(self._canvas.read(components=4, dtype="f4"), np.float32)
            body = cv2.resize(drawn.reshape(DRAWN_SIDE, DRAWN_SIDE, 4), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            scene = self._road(light, random) * _shadow(outline, projection, light)
            pictures.append(_photographed(self._among_others(scene, np.nan_to_num(body), random), light, random))
        self._neighbour = np.nan_to_num(body)
        for resource in (drawing, *buffers):
            resource.release()
        return pictures

    def _set(self, **uniforms: Array) -> None:
        for name, values in uniforms.items():
            self._program[name].write(np.asarray(values, "f4").tobytes())

    def _road(self, light: Light, random: Generator) -> Array:
        """A piece of real road, relit. At times part of it is a verge, a painted lane or a line."""
        patch = self._roads[int(random.integers(len(self._roads)))][:, :: random.choice([1, -1])]
        road = (cv2.resize(patch, (SIDE, SIDE)).astype(np.float32) / 255 + 0.02) ** 2
        road *= (light.road / cv2.mean(road)[:3]).astype(np.float32)
        for thickness, chance in ((random.integers(20, 70), 0.3), (random.integers(1, 5), 0.4)):
            if random.random() < chance:
                gain = random.lognormal(0, 0.4) * random.lognormal(0, 0.22, 3) if thickness > 5 else np.full(3, 3.0)
                band = np.ones_like(road)
                start, end = random.integers(-SIDE, 2 * SIDE, (2, 2)).tolist()
                road *= cv2.line(band, start, end, gain.tolist(), int(thickness))
        return np.asarray(road)

    def _among_others(self, scene: Array, body: Array, random: Generator) -> Array:
        layers = [body]
        if random.random() < 0.2:  # another vehicle, behind if it is higher in the picture
            angle = random.uniform(0, 2 * np.pi)
            shift = np.array([np.cos(angle), np.sin(angle)]) * random.uniform(0.65, 0.9) * SIDE
            other = cv2.warpAffine(self._neighbour, np.column_stack([np.eye(2), shift]), (SIDE, SIDE))
            layers.insert(int(shift[1] > 0), other)
        for layer in layers:
            scene = scene * (1 - layer[..., 3:]) + layer[..., :3]
        if random.random() < 0.08:  # a post
            left = random.integers(SIDE)
            scene[random.integers(SIDE // 2) :, left : left + random.integers(2, 8)] = random.uniform(0.02, 0.4)
        return scene


def _direction(azimuth: float, elevation_degrees: float) -> Array:
    up = np.radians(elevation_degrees)
    return np.array([np.cos(azimuth) * np.cos(up), np.sin(up), np.sin(azimuth) * np.cos(up)])


def _random_light(random: Generator) -> Light:
    to_sun = _direction(random.uniform(0, 2 * np.pi), random.uniform(15, 65))
    sunny = random.uniform(0.3, 0.75) if random.random() < 0.45 else random.uniform(0, 0.15)
    blue = random.uniform(0, 0.3)
    sun = sunny / max(to_sun[1], 0.5) * np.array([1.08, 1, 0.88])
    sky = (1 - sunny) * np.array([1 - blue, 1, 1 + 1.3 * blue])
    asphalt = random.lognormal(np.log(0.14), 0.28) * random.lognormal(0, 0.03, 3)
    return Light(to_sun, sun, sky, asphalt * (sky + sun * to_sun[1]))


def _random_camera(outline: Array, along_road: float, random: Generator) -> tuple[Array, Array]:
    """Where it stands, and the projection that frames the vehicle as a detector's box would."""
    if along_road and random.random() < along_road:
        azimuth = np.radians(random.normal(random.choice([0, 180]), ALONG_ROAD_DEGREES))
        back = _direction(azimuth, random.triangular(*POLE_DEGREES))
    else:
        back = _direction(random.uniform(0, 2 * np.pi), random.triangular(*ELEVATION_DEGREES))
    distance = np.ptp(outline[:, 0]) * random.uniform(1.8, 7)
    eye = back * distance + [0, outline[:, 1].mean(), 0]
    level = np.array([back[2], 0, -back[0]]) / np.hypot(back[0], back[2])
    roll = np.radians(random.normal(0, random.choice([3, 14])))  # wide lenses tilt what is near their edges
    right = np.cos(roll) * level + np.sin(roll) * np.cross(back, level)
    axes = np.array([right, -np.cross(back, right), -back])  # across, down and away
    view = np.column_stack([axes, -axes @ eye])
    seen = outline @ view[:, :3].T + view[:, 3]
    flat = seen[:, :2] / seen[:, 2:]
    low, high = flat.min(axis=0), flat.max(axis=0)
    low, high = np.array([low, high]) + (high - low) * random.normal(0.025, 0.03, (2, 2)) * [[-1], [1]]
    picture = (2 * view[:2] - np.outer(low + high, view[2])) / (high - low)[:, None]
    depth = view[2] - [0, 0, 0, 0.5 * distance]  # clips only what is nearer than a quarter of the distance
    return eye, np.vstack([picture, depth, view[2]])


def _shadow(outline: Array, projection: Array, light: Light) -> Array:
    """The share of the light that is left on the road: (SIDE, SIDE, 3)."""
    left = np.ones((SIDE, SIDE, 3), np.float32)
    in_shade = light.sky / (light.sky + light.sun * light.to_sun[1])
    for towards, share, softness in ((light.to_sun, in_shade, 3), (np.array([0, 1, 0]), np.full(3, 0.2), 9)):
        fallen = outline - outline[:, 1:2] * towards / towards[1]
        seen = fallen @ projection[:, :3].T + projection[:, 3]
        corners = cv2.convexHull(((seen[:, :2] / seen[:, 3:].clip(min=0.5) + 1) * SIDE / 2).astype(np.int32))
        shade = cv2.fillConvexPoly(np.ones_like(left), corners, share.tolist())
        left *= cv2.blur(shade, (softness, softness))
    return left


def _photographed(scene: Array, light: Light, random: Generator) -> Image:
    """Exposure, white balance, haze, glare and focus act on the vehicle and the road alike."""
    exposure = random.lognormal(np.log(0.19), 0.45) / np.sqrt(0.14 * light.road.mean())
    warmth = random.normal(0, 0.16)
    balance = np.exp(warmth * np.array([1, 0, -1]) + random.normal(0, 0.05, 3))
    scene = scene * (exposure * balance).astype(np.float32)
    if random.random() < 0.5:
        haze = random.uniform(0, 0.4)
        airlight = random.uniform(0.1, 0.4) * balance * np.exp(random.uniform(0, 0.35) * np.array([-1, 0, 1]))
        scene = (1 - haze) * scene + (haze * airlight).astype(np.float32)
    scene += random.uniform(0, 0.4) * cv2.blur((scene - 1).clip(0, 3), (9, 9))
    if random.random() < 0.6:
        across, down = random.uniform(0.3, 2.4) * random.lognormal(0, 0.25, 2)
        scene = cv2.GaussianBlur(scene, (0, 0), sigmaX=across, sigmaY=down)
    picture = 255 * cv2.pow(scene.clip(1e-4, 1), random.uniform(0.4, 0.58))
    if random.random() < 0.5:  # cameras sharpen, which leaves haloes
        picture += random.uniform(0, 1.2) * (picture - cv2.GaussianBlur(picture, (0, 0), random.uniform(1, 3)))
    return np.asarray(picture.clip(0, 255), np.uint8)
