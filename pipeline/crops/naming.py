"""A tracklet's class and colour, from the Re-ID model's heads and the detector's votes."""

import math
from collections.abc import Mapping, Sequence

from detectors import Detector
from pipeline.crops.colour import vehicle_colour
from pipeline.crops.embedding import Appearance
from pipeline.values.updates import Crop
from pipeline.values.vocabulary import COCO_VEHICLES, COLOURS

NOT_A_VEHICLE = "other"
# The share of a COCO detector's votes that each class gets, rounded from YOLO11n on three London cameras.
# Motorcycles were too few to count: detectors seldom confuse them with anything else.
_VOTES_GIVEN_CLASS = {
    "car": {"car": 0.98, "truck": 0.01, "bus": 0.01, "motorcycle": 1e-5},
    "van": {"car": 0.69, "truck": 0.18, "bus": 0.13, "motorcycle": 1e-5},
    "truck": {"car": 0.21, "truck": 0.41, "bus": 0.38, "motorcycle": 1e-5},
    "bus": {"car": 0.07, "truck": 0.06, "bus": 0.87, "motorcycle": 1e-5},
    "motorcycle": {"car": 0.05, "truck": 0.005, "bus": 0.005, "motorcycle": 0.94},
}
# Leaving out each training camera in turn, weights of 0.3 to 1 did alike, and a higher factor traded cars for vans.
VOTES_WEIGHT = 0.6  # the detector and the head see the same pixels, and often err together
NOT_A_CAR = 2.0  # the factor for each other class: on a new camera, the head takes a doubtful vehicle for a car
SURELY_NO_VEHICLE = 0.8  # the head's probability. Losing a vehicle is worse than counting a sign.
SURE_DETECTION = 0.85  # a confidence that no false box reached on those cameras
LEGIBLE_COLOUR = 0.4  # the head's probability, below which the colour is unknown


def is_refined(detector: Detector) -> bool:
    """Only COCO's four classes are. A custom detector's stay its own, even if they have the same names."""
    return detector.coco and set(detector.classes) == COCO_VEHICLES


def class_of(votes: Mapping[str, float], appearance: Appearance, refined: bool) -> str:
    """The class c with the highest log(P_head(c) / prior(c)) + weight * sum over d of share(d) * log P(vote d | c).

    `votes` is the summed confidence for each class that the track was detected as. Unless `refined`, it decides alone.
    """
    known = [name for name in _VOTES_GIVEN_CLASS if name in appearance.classes]
    if not refined or len(known) < len(_VOTES_GIVEN_CLASS) or not votes.keys() <= COCO_VEHICLES:
        return max(votes, key=votes.__getitem__)
    total = sum(votes.values())

    def score(name: str) -> float:
        from_votes = sum(weight / total * math.log(_VOTES_GIVEN_CLASS[name][vote]) for vote, weight in votes.items())
        from_head = math.log(appearance.classes[name] * (1 if name == "car" else NOT_A_CAR) + 1e-9)
        return from_head + VOTES_WEIGHT * from_votes

    return max(known, key=score)


def is_vehicle(best_confidence: float, appearance: Appearance, refined: bool) -> bool:
    """False for glare, signs and the like. A custom detector may look for things that the head has never seen."""
    doubted = appearance.classes.get(NOT_A_VEHICLE, 0) >= SURELY_NO_VEHICLE and best_confidence < SURE_DETECTION
    return not (doubted and refined)


def colour_of(crops: Sequence[Crop], appearance: Appearance) -> str | None:
    """None if it cannot be seen: under infrared, or behind headlights. Without a head, the pixels' hues decide."""
    if not appearance.colours:
        return vehicle_colour(crops)
    name = max(appearance.colours, key=appearance.colours.__getitem__)
    legible = name in COLOURS and appearance.colours[name] >= LEGIBLE_COLOUR and any(crop.light for crop in crops)
    return name if legible else None
