"""Records on a map."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pipeline.query.flows import Flow
from pipeline.query.locations import Location, Places
from pipeline.query.survey.crossings import LineCount
from pipeline.query.survey.movements import Movement
from pipeline.query.survey.occupancy import Occupancy
from pipeline.query.survey.stays import Stay
from pipeline.query.vehicles import Vehicle
from reid.errors import InputError


def to_features(records: Iterable[Any], locations: Places) -> Iterator[dict[str, Any]]:
    """A line for a journey, a flow, a movement or a stay, and a point for what happened at one camera.

    A journey's line skips cameras with no location. A record that cannot be placed stays, with a null geometry.
    """
    if not any(locations.cameras.values()):
        raise InputError("GeoJSON needs locations. Give the cameras a `location: [latitude, longitude]` and run again")
    for record in records:
        places = _places(record, locations)
        points = [[place.longitude, place.latitude] for place, _ in groupby(filter(None, places))]
        geometry: dict[str, Any] | None = None
        if points:
            shape, coordinates = ("LineString", points) if points[1:] else ("Point", points[0])
            geometry = {"type": shape, "coordinates": coordinates}
        properties = {name: value for name, value in vars(record).items() if name != "visits"}
        yield {"type": "Feature", "geometry": geometry, "properties": properties}


def _places(record: Any, locations: Places) -> list[Location | None]:
    cameras, lines = locations
    match record:
        case Vehicle():
            return [cameras.get(camera) for camera in record.route]
        case Flow() | Movement():
            named = lines if isinstance(record, Movement) else cameras
            ends = [named.get(record.origin), named.get(record.destination or record.origin)]
            return ends if all(ends) else []
        case LineCount():
            return [lines.get(record.line)]
        case Stay():
            return [lines.get(gate, cameras.get(gate)) for gate in (record.entry, record.exit) if gate]
        case Occupancy():
            return []
    return [cameras.get(record.camera)]
