"""Counting lines, and the words for the two ways over one."""

from typing import Literal, NamedTuple, TypeAlias

Way: TypeAlias = Literal["up", "down", "left", "right"]
"""The side of a line on which a vehicle ends up, as the picture shows it."""


class Line(NamedTuple):
    """A counting line in one camera. Its ends are fractions of the frame's width and height."""

    camera: str
    name: str
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def normal(self) -> tuple[float, float]:
        """At right angles to the line and as long as it, pointing the first of its `ways`."""
        return self.y1 - self.y2, self.x2 - self.x1

    @property
    def ways(self) -> tuple[Way, Way]:
        """To the right of one who walks from the first end to the second, and then to their left."""
        across, down = self.x2 - self.x1, self.y2 - self.y1
        if abs(across) >= abs(down):
            return ("down", "up") if across > 0 else ("up", "down")
        return ("left", "right") if down > 0 else ("right", "left")
