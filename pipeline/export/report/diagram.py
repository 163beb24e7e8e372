"""The turning diagram: a junction's arms, each with an arrow for every way on from it."""

import io
import math
import re
import string
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, Polygon
from matplotlib.path import Path

from pipeline.export.report.sheet import GREY, INK, PALE

MAX_ARMS = 6  # with more, the arrows of neighbouring arms run into each other
INCHES, DPI = 6.4, 150

_WAYS = r"in|out|entry|exit|inbound|outbound"
_COMPASS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}


@dataclass(frozen=True)
class Junction:
    """Lines such as north-in and north-out are one arm, north."""

    bearings: dict[str, float]
    """Of each arm, in radians clockwise from the top."""
    by_compass: bool
    """Whether the arms' names gave their bearings. If not, they are spread evenly."""
    turns: Counter[tuple[str, str]]
    """By arm. Movements that begin over a line out, or end over a line in, are no turns."""

    @property
    def is_square(self) -> bool:
        """Whether every arm lies along an edge of the picture, which leaves room for level labels."""
        return all(round(math.degrees(bearing)) % 90 == 0 for bearing in self.bearings.values())

    @property
    def letters(self) -> dict[str, str]:
        return dict(zip(self.bearings, string.ascii_uppercase, strict=False))


def junction_of(movements: Mapping[tuple[str, str], int]) -> Junction:
    """From the vehicles between each two lines."""
    turns: Counter[tuple[str, str]] = Counter()
    for (origin, destination), vehicles in movements.items():
        (first, first_way), (last, last_way) = _arm(origin), _arm(destination)
        if first_way not in ("out", "exit", "outbound") and last_way not in ("in", "entry", "inbound"):
            turns[first, last] += vehicles
    arms = sorted({arm for turn in turns for arm in turn})
    named = {arm: bearing for arm in arms if (bearing := _bearing(arm)) is not None}
    if len(set(named.values())) == len(arms):
        return Junction(dict(sorted(named.items(), key=lambda item: item[1])), True, turns)
    first_bearing = 1.5 * math.pi if len(arms) == 2 else 0  # a plain road lies across the page
    return Junction({arm: first_bearing + math.tau * n / len(arms) for n, arm in enumerate(arms)}, False, turns)


def _arm(line: str) -> tuple[str, str | None]:
    named = re.fullmatch(rf"(?i)(?P<arm>.+?)[-_ .]+(?P<way>{_WAYS})", line)
    named = named or re.fullmatch(rf"(?i)(?P<way>{_WAYS})[-_ .]+(?P<arm>.+)", line)
    return (named["arm"], named["way"].lower()) if named else (line, None)


def _bearing(arm: str) -> float | None:
    words = re.findall("north|east|south|west", arm.lower())
    if re.fullmatch("(?i)[ns]?[ew]?", arm):
        words = [word for word in _COMPASS if word[0] in arm.lower()]
    x, y = (sum(_COMPASS[word][axis] for word in words) for axis in (0, 1))
    return math.atan2(x, y) % math.tau if x or y else None


def draw_junction(junction: Junction) -> io.BytesIO:
    """A PNG. The arrows lie on the middle of each arm, so that it suits both sides of driving."""
    figure = Figure((INCHES, INCHES), dpi=DPI)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, 1), ylim=(-1, 1), aspect="equal")
    axes.set_axis_off()
    most_ways = max(Counter(origin for origin, _ in junction.turns).values())
    lane = 0.125 if junction.is_square else 0.075  # between an arm's arrows, in halves of the picture
    half_width = lane * (max(most_ways, 2) + 0.9) / 2
    axes.add_patch(Circle((0, 0), half_width, color=PALE, zorder=0))
    for arm, bearing in junction.bearings.items():
        outward, left = _axes_of(bearing)
        corners = [
            outward * reach + left * side * half_width for reach, side in ((0, 1), (0.76, 1), (0.76, -1), (0, -1))
        ]
        axes.add_patch(Polygon(corners, color=PALE, zorder=0))
        _draw_turns(axes, junction, arm, lane)
        _label(axes, junction, arm)
    if junction.by_compass:
        axes.annotate(
            "N", (0.9, 0.95), (0.9, 0.8), ha="center", color=GREY, arrowprops={"arrowstyle": "->", "color": GREY}
        )
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture


def _axes_of(bearing: float) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors: out along an arm, and to the left of a vehicle that comes in along it."""
    return np.array([math.sin(bearing), math.cos(bearing)]), np.array([math.cos(bearing), -math.sin(bearing)])


def _draw_turns(axes: Axes, junction: Junction, arm: str, lane: float) -> None:
    bearings, busiest = junction.bearings, max(*junction.turns.values(), 1)
    outward, left = _axes_of(bearings[arm])
    # From the sharpest left turn round to the sharpest right. A U-turn comes last.
    ways = [to for origin, to in junction.turns if origin == arm]
    ways.sort(key=lambda to: (bearings[to] - bearings[arm]) % math.tau or math.tau)
    for place, to in enumerate(ways):
        aside = left * lane * ((len(ways) - 1) / 2 - place)
        tail, bend = outward * 0.54 + aside, outward * 0.41 + aside
        if to == arm:
            bend = bend - outward * 0.03
            points = [tail, bend, bend - left * 0.06, tail - left * 0.06 - outward * 0.05]
        else:
            points = [tail, bend, bend, bend + _axes_of(bearings[to])[0] * lane * 0.75]
        vehicles = junction.turns[arm, to]
        curve = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])
        width = 0.8 + 3.2 * vehicles / busiest
        axes.add_patch(
            FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=11, lw=width, color=INK, joinstyle="miter")
        )
        x, y = outward * 0.65 + aside
        label = axes.text(x, y, f"{vehicles:,}\nto {junction.letters[to]}", ha="center", va="center", color=INK)
        label.set_fontsize(10 if junction.is_square and busiest < 1000 else 7.5)
        if not junction.is_square:  # along the arm, and never upside down
            label.set(text=label.get_text().replace("\n", " "), rotation=90 - math.degrees(bearings[arm]) % 180)


def _label(axes: Axes, junction: Junction, arm: str) -> None:
    """A name that the font cannot show is left to the key beside the picture."""
    glyphs = font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap()
    name = (
        textwrap.fill(arm, 12, max_lines=2, placeholder="...") if all(ord(letter) in glyphs for letter in arm) else ""
    )
    x, y = _axes_of(junction.bearings[arm])[0] * (0.88 if junction.is_square else 0.92)
    text = f"{junction.letters[arm]}\n{name}".strip()
    axes.text(x, y, text, ha="center", va="center", size=9.5, weight="bold", family="DejaVu Sans", parse_math=False)
