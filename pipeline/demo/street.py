"""What stands still: the road, its pavements, and the houses and trees across from a camera."""

import cv2
import numpy as np

from pipeline.demo.lens import Lens
from pipeline.demo.solids import Array, Mesh, block, circle, pane, solid
from reid.runtime import Image

KERB, PAVEMENT = 4.2, 7.4  # metres from the centre line
WALLS = (196, 112, 88), (238, 222, 192), (170, 92, 76), (206, 214, 218), (226, 184, 128), (150, 172, 168)
SHOPS = (36, 96, 84), (150, 44, 48), (42, 70, 120), (60, 60, 66), (206, 150, 50)


def empty_street(lens: Lens, houses: float, random: np.random.Generator) -> Image:
    """`houses` is the share of plots that are built on."""
    image = _ground(*lens.ground(), lens.target[0] + random.uniform(-5, 8), random)
    start, far_side = lens.position[0], -int(np.sign(lens.position[1]))
    plots = np.arange(start + 84, start, -7)  # far to near, so that nearer things hide farther ones
    built = random.random(len(plots)) < houses
    things = [_tree(random).moved(x + random.uniform(1, 6), 17) for x in plots]
    for x, is_built in zip(plots, built, strict=True):
        things.append(_house(random).moved(x, PAVEMENT) if is_built else _tree(random).moved(x + 3.5, 10.5))
    things += [(_lamp() if i % 3 == 0 else _tree(random)).moved(x, KERB + 1.1) for i, x in enumerate(plots)]
    kerb = block((0, 0.97), (KERB, KERB + 0.22), (0, 0.13), (214, 212, 206)).paired()
    for x in np.arange(start + 80, start, -1):
        lens.paint(image, kerb.moved(x, 0))
    for step in (lens.cast_shadow, lens.paint):
        for thing in things:
            step(image, thing.mirrored(y=far_side))
    return image


def _ground(x: Array, y: Array, crossing: float, random: np.random.Generator) -> Image:
    across, along = abs(y), abs(x - crossing)
    surfaces = [
        ((across > PAVEMENT), (112, 152, 82)),
        ((across > KERB) & ((x % 0.8 < 0.03) | (y % 0.8 < 0.03)), (160, 154, 146)),
        ((across > KERB), (190, 184, 174)),
        ((along < 1.5) & (across < KERB - 0.5) & ((y + 0.25) % 1 < 0.5), (226, 226, 220)),
        ((along > 3) & (across < 0.07) & (x % 5 < 2.6), (226, 226, 220)),
        ((along > 3) & (abs(across - KERB + 0.35) < 0.05), (222, 190, 84)),
        ((across <= KERB), (100, 102, 108)),
    ]
    where, colours = zip(*surfaces, strict=True)
    noise = random.normal(0, 1, (256, 256)).astype(np.float32)
    wear = np.ones(x.shape, np.float32)
    for metres, depth in ((3.0, 0.025), (0.5, 0.012), (0.05, 0.025)):
        spots = [(axis / metres % 255).astype(np.float32) for axis in (x, y)]
        wear += depth * cv2.remap(noise, spots[0], spots[1], cv2.INTER_LINEAR)
    image: Image = (np.array(colours, np.uint8)[np.argmax(where, axis=0)] * wear[..., None]).clip(0, 255).astype("u1")
    return image


def _house(random: np.random.Generator) -> Mesh:
    """A shop with two floors above it, 7 m wide, facing -y."""
    shop, street = SHOPS[random.integers(len(SHOPS))], (0, -1, 0)
    mesh = block((0, 7), (0, 8), (0, 9), WALLS[random.integers(len(WALLS))])
    front = [(x, 0, z) for z in (0, 9) for x in (0, 7)]
    mesh += pane(front, (0.05, 0.95), (0, 0.34), street, shop) + pane(front, (0, 1), (0.34, 0.36), street, WALLS[1])
    for across, low in (((0.09, 0.36), 0.06), ((0.38, 0.65), 0.06), ((0.73, 0.89), 0.01)):
        mesh += pane(front, across, (low, 0.26), street, (120, 150, 170))
    for left in (0.1, 0.41, 0.72):
        for low in (0.43, 0.72):
            mesh += pane(front, (left, left + 0.18), (low, low + 0.19), street, (250, 248, 240))
            mesh += pane(front, (left + 0.015, left + 0.165), (low + 0.015, low + 0.175), street, (84, 110, 132))
    return mesh


def _tree(random: np.random.Generator) -> Mesh:
    mesh = solid([(x, y, z) for x, y in circle(0.14, 7) for z in (0, 3)], (112, 84, 62))
    for height in (2.9, 3.1, 3.3, 3.9):
        leaves = random.normal(size=(60, 3))
        leaves *= random.uniform(0.8, 1.1) / np.linalg.norm(leaves, axis=1, keepdims=True)
        green = int(random.integers(135, 175))
        mesh += solid(np.add(leaves, (*random.uniform(-0.6, 0.6, 2), height)), (green - 62, green, 66))
    return mesh


def _lamp() -> Mesh:
    post = solid([(x, y, z) for x, y in circle(0.06, 6) for z in (0, 4.4)], (58, 64, 70))
    return post + block((-0.15, 0.15), (-0.15, 0.15), (4.4, 4.8), (255, 244, 208))
