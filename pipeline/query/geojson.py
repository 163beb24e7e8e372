"""Records on a map."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from pipeline.query.flows import Flow
from pipeline.query.locations import Location
from pipeline.query.vehicles import Vehicle
from reid.errors import InputError


def to_features(records: Iterable[Any], locations: Mapping[str, Location | None]) -> Iterator[dict[str, Any]]:
    """A line for a journey or a flow, and a point for what happened at one camera.

    A journey's line skips cameras with no location. A record that cannot be placed stays, with a null geometry.
    """
    if not any(locations.values()):
        raise InputError("GeoJSON needs locations. Give the cameras a `location: [latitude, longitude]` and run again")
    for record in records:
        if isinstance(record, Vehicle):
            places = [locations.get(camera) for camera in record.route]
        elif isinstance(record, Flow):
            places = [locations.get(record.origin), locations.get(record.destination or record.origin)]
            places = places if all(places) else []
        else:
            places = [locations.get(record.camera)]
        points = [[place.longitude, place.latitude] for place, _ in groupby(filter(None, places))]
        geometry: dict[str, Any] | None = None
        if points:
            shape, coordinates = ("LineString", points) if points[1:] else ("Point", points[0])
            geometry = {"type": shape, "coordinates": coordinates}
        properties = {name: value for name, value in vars(record).items() if name != "visits"}
        yield {"type": "Feature", "geometry": geometry, "properties": properties}
