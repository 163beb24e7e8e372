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


TINTS = {
    "none": lambda grey: grey,
    "gain": lambda grey: grey * (1, 0.85, 1),
    "even": lambda grey: grey + np.array([4, -8, 6]),
    "strong and even": lambda grey: grey + np.array([-12, 14, -5]),
    "in the middle tones": lambda grey: 255 * (grey / 255) ** (0.9, 1.1, 0.85),
}


@pytest.mark.parametrize("tint", TINTS)
def test_colour_is_unknown_under_infrared_whatever_its_tint_and_caption(tint):
    grey = street(PAINT["white"]).mean(axis=2, keepdims=True).repeat(3, axis=2)
    grey[150:170] = np.linspace(0, 255, 300)[:, None]
    frame = TINTS[tint](grey).clip(0, 255)
    frame[4:14, 10:90] = PAINT["yellow"]
    assert colour_in(frame) is None


def test_one_coloured_car_on_a_grey_road_is_not_taken_for_a_tint():
    frame = np.full((200, 300, 3), 110.0)
    frame[80:140, 120:190] = PAINT["red"]
    assert colour_in(frame) == "red"
