"""The options of the questions. The command line and the HTTP API are both built from these."""

from dataclasses import dataclass
from typing import Any

from pipeline.values.defaults import DEFAULT_MAX_STAY

REQUIRED: Any = ...


@dataclass(frozen=True)
class Option:
    """One keyword argument of a question's Python function."""

    keyword: str
    kind: Any
    help: str
    default: Any = None
    metavar: str | None = None
    names: tuple[str, ...] = ()
    """In a URL, the first of these, and on the command line any. By default, the keyword."""
    minimum: int | None = None
    maximum: int | None = None
    opposite: str | None = None
    """The flag that sets it to false, if that differs from leaving it out."""

    @property
    def name(self) -> str:
        return self.names[0] if self.names else self.keyword


_Text, _Names = str | None, list[str] | None

SINCE = Option("since", _Text, "Such as '2026-03-02 08:00', 08:00, today or '2h ago'.", metavar="TIME")
UNTIL = Option("until", _Text, "Not included, except that a day with no time means all of that day.", metavar="TIME")
TIMEZONE = Option("timezone", _Text, "Such as Europe/London. By default the site's, or else UTC.", metavar="ZONE")
FILTERS = (
    SINCE,
    UNTIL,
    Option("cameras", _Names, "Repeat it, or use commas.", metavar="ID", names=("camera",)),
    Option("classes", _Names, "Such as car, truck or bus.", metavar="NAME", names=("class",)),
    Option("colours", _Names, "Such as red.", metavar="NAME", names=("colour", "color")),
    TIMEZONE,
)

VEHICLES = (
    Option("route", _Names, "Passed A, and later B.", metavar="A,B"),
    Option("min_cameras", int, "Seen by at least this many cameras.", 1, "N", minimum=1),
    Option("moved", bool | None, "Only those that moved, or only those that stood still.", opposite="still"),
)
LOOKALIKES = Option("limit", int, "How many vehicles to list.", 10, "N", minimum=1)
PHOTOGRAPH = (
    Option("crop", bool, "The picture is one vehicle already: look for none in it.", False),
    Option("box", _Text, "Search for this part of the picture, in pixels.", metavar="X1,Y1,X2,Y2"),
)

INTERVAL = Option("interval", _Text, "Such as 15m, 1h or 1d. By default, the whole period is one.", metavar="LENGTH")
BY_CLASS = Option("by_class", bool, "A row for each class.", False)
HOPS = Option("hops", bool, "From each camera to the next, rather than from the first to the last.", False)
TRIPS = (
    Option("origin", str, "The camera that they set out from.", REQUIRED, "ID"),
    Option("destination", _Text, "Without one, the vehicles that were not seen again.", metavar="ID"),
    Option("limit", int | None, "By default, all.", metavar="N", minimum=1),
)
LINES = Option("lines", _Names, "Only these lines. Repeat it, or use commas.", metavar="NAME", names=("line",))
GATES = (
    Option("entry", list[str], "A line or a camera, or one way past it, as in gate:down.", REQUIRED, "NAME"),
    Option("exit", list[str], "Like the entry. Repeat either for several.", REQUIRED, "NAME"),
    Option("max_stay", str, "A vehicle that is inside for longer is overdue.", DEFAULT_MAX_STAY, "LENGTH"),
)
OPEN_ONLY = Option("open_only", bool, "Only the vehicles that have not come out.", False, names=("open",))
