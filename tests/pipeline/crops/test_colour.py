import numpy as np
import pytest

from pipeline.crops.colour import has_colour, vehicle_colour
from pipeline.crops.selection import offer
from pipeline.values.updates import Observation
from pipeline.values.vocabulary import COLOURS

PAINT = {
    "black": (25, 25, 28),
    "blue": (30, 70, 170),
    "green": (40, 130, 60),
    "grey": (140, 140, 142),
    "orange": (230, 120, 20),
    "purple": (120, 50, 160),
    "red": (180, 30, 35),
    "white": (240, 240, 238),
    "yellow": (225, 205, 40),
}
LIGHTS = {"sun": (1, 1, 1), "blue shade": (0.58, 0.66, 0.82), "evening": (1, 0.88, 0.74)}


def street(paint):
    """A car with a dark window and wheels, on a grey road beside a lawn."""
    frame = np.full((200, 300, 3), 110.0)
    frame[:, :30] = 60, 130, 50
    frame[80:132, 120:190] = paint
    frame[86:100, 130:180] = frame[132:140, 120:190] = 35
    return frame


def colour_in(frame):
    frame = frame.astype(np.uint8)
    seen = Observation(0, "clip", 1, 120, 80, 70, 60, 0.9)
    return vehicle_colour(offer([], seen, 60, lambda: frame, lambda: has_colour(frame[::4, ::4])))


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("colour", COLOURS)
def test_paint_is_named_the_same_in_any_light(colour, light):
    assert colour_in(street(PAINT[colour]) * LIGHTS[light]) == colour


@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0.85, 1)])
def test_colour_is_unknown_under_infrared_even_with_its_purple_tint(tint):
    assert colour_in(street(PAINT["white"]).mean(axis=2, keepdims=True) * tint) is None
