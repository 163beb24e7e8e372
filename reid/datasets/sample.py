"""One labelled image."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Sample:
    path: Path
    vehicle: str
    camera: str | None = None
    track: str | None = None
    """Shared by the images of one pass of a vehicle through one view."""
    span: tuple[float, float] | None = None
    """The track's first and last moment in Unix seconds. Only labels that a tracker made have one."""
    vehicle_class: str = ""
    colour: str = ""
    """Empty if not labelled, as is the class."""
