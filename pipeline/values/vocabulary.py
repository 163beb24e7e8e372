"""The words that describe a tracklet, and what happens to it."""

from typing import Literal, TypeAlias

CLASSES = ("car", "van", "truck", "bus", "motorcycle")
COCO_VEHICLES = frozenset(CLASSES) - {"van"}  # a detector with just these has them refined into all five
COLOURS = ("black", "blue", "green", "grey", "orange", "purple", "red", "white", "yellow")
DIRECTIONS = ("right", "down-right", "down", "down-left", "left", "up-left", "up", "up-right")  # clockwise

EventKind: TypeAlias = Literal["sighting", "crossing", "match", "merge", "erasure", "ruling", "rematch"]
