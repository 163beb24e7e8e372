"""What a site can be told. Field names are the keys of the cameras file."""

import math
import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pipeline.config.webhook import Webhook
from pipeline.values.address import has_variables, is_address, stream_url
from pipeline.values.defaults import DEFAULT_DB, DEFAULT_MIN_PROBABILITY
from pipeline.values.lines import Line
from pipeline.values.times import parse_time, parse_zone
from reid.errors import did_you_mean
from reid.preprocessing import Preprocessing
from reid.settings import MistakeError, Settings

MAX_CAMERAS = 10_000
MAX_TRAVEL_SECONDS = 86_400
MAX_LINES = 100  # in one camera
SHORTEST_LINE = 0.001  # of the frame: about a pixel


def _printable(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f\x85\u2028\u2029]", text):
        raise ValueError("it holds a control character. In double quotes \\n and \\t are escapes: use single quotes")
    return text


def _fraction(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"{value:g} is not a fraction of the frame. Divide pixels by the width or the height")
    return value


def _two_ends(ends: Any) -> Any:
    pairs = isinstance(ends, list | tuple) and [isinstance(end, list | tuple) and len(end) == 2 for end in ends]
    if pairs != [True, True]:
        raise ValueError("a line is its two ends, as fractions of the frame, such as [[0.2, 0.5], [0.6, 0.9]]")
    return ends


def _apart(ends: tuple["Point", "Point"]) -> tuple["Point", "Point"]:
    if math.dist(*ends) < SHORTEST_LINE:
        raise ValueError("both ends of the line are at one point. Draw it across the road")
    return ends


def _named(lines: Any) -> Any:
    if not isinstance(lines, dict):
        raise ValueError("give each line a name and no dash, as in `north-in: [[0.2, 0.5], [0.6, 0.9]]`")
    return lines


def _trimmed(name: str) -> str:
    if name != name.strip():
        raise ValueError("a line's name cannot begin or end with a space")
    return name


Text = Annotated[str, Field(min_length=1), AfterValidator(_printable)]
Point = tuple[Annotated[float, AfterValidator(_fraction)], Annotated[float, AfterValidator(_fraction)]]
LineName = Annotated[Text, Field(max_length=100), AfterValidator(_trimmed)]
Ends = Annotated[tuple[Point, Point], BeforeValidator(_two_ends), AfterValidator(_apart)]
Lines = Annotated[dict[LineName, Ends], Field(max_length=MAX_LINES), BeforeValidator(_named)]
Travel = Annotated[float, Field(ge=-MAX_TRAVEL_SECONDS, le=MAX_TRAVEL_SECONDS)]


class Camera(Settings):
    """One fixed camera."""

    id: Annotated[Text, Field(max_length=200)]
    source: Annotated[Text, Field(max_length=4096)] = Field(repr=False)
    """A file, glob, folder of clips or frames, URL or device. A URL may hold a password."""
    start: datetime | None = None
    """When the first frame was recorded. Otherwise it comes from the file's name or metadata."""
    clock_offset: float = Field(0, ge=-1e9, le=1e9)
    """Seconds to add to this camera's times."""
    username: Text | None = None
    password: SecretStr | None = None
    certificate: Text | None = None
    """A PEM file to trust instead of the system's authorities: the camera's own certificate, or its authority's."""
    transport: Literal["tcp", "udp"] = "tcp"
    location: tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]] | None = None
    """Latitude and longitude."""
    region: Annotated[tuple[Point, ...], Field(min_length=3, max_length=1000)] | None = None
    """Where to look: a polygon, in fractions of the frame's width and height."""
    lines: Lines = {}  # noqa: RUF012 (pydantic copies it)
    """Counting lines by name. One name in several cameras is one place."""
    fps: float | None = Field(None, gt=0, le=1000)
    """The rate at which a recording was made, for a folder of frames or a file whose timestamps are wrong."""
    examine_fps: float = Field(5, ge=1, le=60)
    """Frames a second to look at, at a linear cost. Unless it is given, the traffic halves or doubles it."""
    detector_size: int | None = Field(None, ge=64, le=4096)
    """Pixels on the longer side of what the detector sees. Otherwise each part gets the scale of its vehicles."""

    def __hash__(self) -> int:
        return hash(self.id)  # pydantic's own would fail on `lines`

    @property
    def needs_environment(self) -> bool:
        """Whether its address or login holds a `${NAME}`."""
        return is_address(self.source) and has_variables(f"{self.source} {self.username} {self._password()}")

    def stream_url(self) -> str:
        """The address to open, with the login. Never show it."""
        return stream_url(self.source, self.username, self._password())

    def _password(self) -> str | None:
        return self.password.get_secret_value() if self.password else None

    @field_validator("start", mode="before")
    @classmethod
    def _read_start(cls, given: Any, info: ValidationInfo) -> Any:
        zone = (info.context or {}).get("timezone")
        return parse_time(given, zone) if isinstance(given, str | datetime) else given

    @field_validator("region")
    @classmethod
    def _has_area(cls, points: tuple[Point, ...] | None) -> tuple[Point, ...] | None:
        if points:
            doubled = sum(a[0] * b[1] - a[1] * b[0] for a, b in zip(points, points[1:] + points[:1], strict=True))
            if abs(doubled) < 1e-4:
                raise ValueError("the polygon encloses nothing. List its corners in order around the edge")
        return points


class Link(Settings):
    """A road from one camera's view to another's."""

    model_config = ConfigDict(validate_by_name=True)

    origin: Text = Field(alias="from")
    destination: Text = Field(alias="to")
    seconds: tuple[Travel, Travel]
    """The least and the most time from leaving one view to entering the next; negative if they overlap."""

    @field_validator("seconds")
    @classmethod
    def _in_order(cls, seconds: tuple[float, float]) -> tuple[float, float]:
        if seconds[0] >= seconds[1]:
            raise ValueError("give the shortest time and then a longer one, such as [8, 27]")
        return seconds


class Site(Settings):
    """A set of cameras, and the models and database that serve them."""

    cameras: tuple[Camera, ...] = Field(min_length=1, max_length=MAX_CAMERAS)
    links: tuple[Link, ...] = ()
    timezone: Annotated[ZoneInfo, BeforeValidator(parse_zone)] | None = None
    """The zone of times that are written without one."""
    db: Text = Field(DEFAULT_DB, repr=False)
    detector: Text = "yolo11n"
    classes: tuple[Text, ...] = ()
    """The detector's classes to follow, when their names do not show which are vehicles."""
    reid: Text = "mcf-light"
    reid_preprocessing: Preprocessing | None = None
    device: Text = "auto"
    ray: Text | None = None
    """The head of a Ray cluster to spread the cameras over."""
    min_probability: float = Field(DEFAULT_MIN_PROBABILITY, gt=0, le=1)
    """The lowest probability at which a match is accepted."""
    retention_days: float | None = Field(None, gt=0, le=15_000)
    """A run erases what is older."""
    webhook: Webhook | None = None

    @property
    def lines(self) -> list[Line]:
        """The counting lines of all cameras."""
        return [Line(c.id, name, *start, *end) for c in self.cameras for name, (start, end) in c.lines.items()]

    @model_validator(mode="after")
    def _lines_spelt_alike(self) -> Self:
        spellings: dict[str, str] = {}
        for index, camera in enumerate(self.cameras):
            for name in camera.lines:
                if (earlier := spellings.setdefault(name.casefold(), name)) != name:
                    message = f"another line is called {earlier!r}. Spell them alike if they are one place"
                    raise MistakeError(message, "cameras", index, "lines", name)
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ids: set[str] = set()
        for index, camera in enumerate(self.cameras):
            if camera.id in ids:
                raise MistakeError(f"two cameras are called {camera.id!r}. Rename one", "cameras", index, "id")
            ids.add(camera.id)
        pairs: set[tuple[str, str]] = set()
        for index, link in enumerate(self.links):
            for key, name in (("from", link.origin), ("to", link.destination)):
                if name not in ids:
                    raise MistakeError(f"no camera is called {name!r}. {did_you_mean(name, ids)}", "links", index, key)
            if (link.origin, link.destination) in pairs:
                raise MistakeError("this link is listed twice. Keep one, wide enough for both", "links", index)
            pairs.add((link.origin, link.destination))
        return self
