"""A crossroads with known turning counts, seen by one camera."""

from tests.pipeline.lined_traffic import LinedTraffic

LINES = {
    "north-in": ((0.5, 0.2), (0.7, 0.2)),
    "north-out": ((0.3, 0.2), (0.5, 0.2)),
    "east-in": ((0.8, 0.5), (0.8, 0.7)),
    "east-out": ((0.8, 0.3), (0.8, 0.5)),
    "south-in": ((0.3, 0.8), (0.5, 0.8)),
    "south-out": ((0.5, 0.8), (0.7, 0.8)),
    "west-in": ((0.2, 0.3), (0.2, 0.5)),
    "west-out": ((0.2, 0.5), (0.2, 0.7)),
}
_ENTRIES = {"north": (0.6, 0.1), "east": (0.9, 0.6), "south": (0.4, 0.9), "west": (0.1, 0.4)}
_EXITS = {"north": (0.4, 0.1), "east": (0.9, 0.4), "south": (0.6, 0.9), "west": (0.1, 0.6)}


class Junction(LinedTraffic):
    def __init__(self, store, lines=LINES, **more):
        super().__init__(store, {"mast": lines}, **more)

    def turn(self, start, origin, destination, number=1, kind="car"):
        """Vehicles 3 s apart. With no destination, they stop in the middle."""
        places = [_ENTRIES[origin], (0.5, 0.5), *([_EXITS[destination]] if destination else [])]
        tracks = [[(start + 3 * n + step, *place) for step, place in enumerate(places)] for n in range(number)]
        self.save([self.moving("mast", *track, kind=kind) for track in tracks])
