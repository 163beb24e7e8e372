"""Finding links that no single trip could show: long ones, and those on which appearance says little."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from pipeline.matching.arrays import NOBODY, Floats, Ints, totals
from pipeline.matching.delay_peak import find_peak, likeness_ratios
from pipeline.matching.memory import Memory
from pipeline.matching.priors import Priors
from pipeline.matching.streams import HEADINGS, find_streams, same_side
from pipeline.matching.table import SURE

FEWEST, MOST_ARRIVALS, MOST_DEPARTURES = 5, 240, 600  # tracklets of a stream
ORIGINS = 4  # cameras that are tried at each of a camera's turns
HEAD_START = 2  # tries, for an origin that is declared or near
WELL_EXPLAINED = 0.3  # a stream with this share of sure matches is left to single trips
IN_VAIN = 5  # searches in a row, after which a link is dropped: over weeks, chance alone would fill the site with links


@dataclass(frozen=True)
class FoundLink:
    """From one stream to another."""

    route: int
    exit_heading: float
    entry_heading: float
    share: float
    """Of all the origin's departures that had the chance."""
    seconds: float
    spread: float


class LinkSearch:
    """Keeps the links that were found, until a new search of the same route finds others, or several find none."""

    def __init__(self, priors: Priors) -> None:
        self._priors = priors
        self._found: dict[int, list[FoundLink]] = {}
        self._tries: Counter[int] = Counter()
        self._in_vain: Counter[int] = Counter()

    @property
    def found(self) -> list[FoundLink]:
        return [link for links in self._found.values() for link in links]

    def search(self, memory: Memory, destinations: list[int], horizons: Floats, places: Ints) -> list[int]:
        """Look for links into these cameras. Cameras of one place are passed over. Returns the routes that are new."""
        rows, count, new = memory.rows, memory.cameras, []
        exits = find_streams(rows.camera, rows.exit_heading, rows.departs, count)
        entries = find_streams(rows.camera, rows.entry_heading, rows.arrives, count)
        arriving = rows.arrives & rows.has_vector
        in_stream, sure = (totals(entries, some, entries) for some in (arriving, arriving & (rows.probability > SURE)))
        arriving &= sure < WELL_EXPLAINED * in_stream
        leaving = rows.departs & rows.has_vector & rows.final
        busy = np.bincount(rows.camera[leaving], minlength=count) >= FEWEST
        came_from, went_to = rows.likely_ends()
        for here in destinations:
            apart = (places != places[here]) | (np.bincount(places)[places] == 1)
            came = np.flatnonzero(arriving & (rows.camera == here))
            for origin in self._origins(here, np.flatnonzero(busy & apart)) if len(came) >= FEWEST else ():
                # What other roads explain is left out, so that each link that is found makes the next one plainer.
                left = np.flatnonzero(leaving & (rows.camera == origin))
                departures = _by_stream(left[np.isin(went_to[left], (NOBODY, here))], exits, MOST_DEPARTURES)
                arrivals = _by_stream(came[np.isin(came_from[came], (NOBODY, origin))], entries, MOST_ARRIVALS)
                route = origin * count + here
                self._tries[route] += 1
                if links := list(self._links(memory, route, departures, arrivals, horizons[origin])):
                    new += [] if route in self._found else [route]
                    self._found[route], self._in_vain[route] = links, 0
                elif any(_is_among(link, departures, arrivals) for link in self._found.get(route, ())):
                    self._in_vain[route] += 1
        return new

    def drop_unconfirmed(self) -> None:
        """Let go of the links that later traffic does not show."""
        self._found = {route: links for route, links in self._found.items() if self._in_vain[route] < IN_VAIN}

    def _origins(self, here: int, cameras: Ints) -> list[int]:
        """Those tried least; among them the declared and the near, and then the neighbours by name."""
        routes = cameras * self._priors.cameras + here
        tries = np.array([self._tries[route] for route in routes.tolist()])
        tries = tries - HEAD_START * np.isin(routes, self._priors.roads[0])
        return list(map(int, cameras[np.lexsort((np.abs(cameras - here), tries))[:ORIGINS]]))

    def _links(
        self, memory: Memory, route: int, departures: dict[int, Ints], arrivals: dict[int, Ints], horizon: float
    ) -> Iterator[FoundLink]:
        rows, (origin, destination) = memory.rows, divmod(route, memory.cameras)
        all_left = rows.end[rows.departs & (rows.camera == origin)]
        least, most = self._priors.limits(route, horizon)
        least = 0 if origin == destination else least
        declared = route in self._priors.declared_seconds
        vectors = {stream: memory.vectors(later) for stream, later in arrivals.items()}
        for exit_stream, earlier in departures.items():
            before = memory.vectors(earlier)
            for entry_stream, later in arrivals.items():
                alike = origin == destination or bool(same_side(_heading(exit_stream), _heading(entry_stream)))
                distinct = later[:, None] != earlier
                ratios = likeness_ratios(vectors[entry_stream] @ before.T, distinct, alike)
                came = rows.start[later]
                if peak := find_peak(came, rows.end[earlier], ratios, least, most, declared):
                    due = all_left + peak.seconds
                    chances = int(np.sum((due >= came[0] - peak.spread) & (due <= came[-1] + peak.spread)))
                    share = min(peak.trips / max(chances, 1), 1)
                    yield FoundLink(
                        route, _heading(exit_stream), _heading(entry_stream), share, peak.seconds, peak.spread
                    )


def _is_among(link: FoundLink, exits: Iterable[int], entries: Iterable[int]) -> bool:
    """Whether a search of these streams could have found it."""
    ends = (link.exit_heading, exits), (link.entry_heading, entries)
    return all(any(same_side(heading, _heading(stream)) for stream in streams) for heading, streams in ends)


def _heading(stream: int) -> float:
    return 2 * np.pi * (stream % HEADINGS) / HEADINGS


def _by_stream(indices: Ints, streams: Ints, most: int) -> dict[int, Ints]:
    """The latest of each stream that has enough."""
    groups = {stream: indices[streams[indices] == stream] for stream in np.unique(streams[indices]).tolist()}
    return {stream: some[-most:] for stream, some in groups.items() if len(some) >= FEWEST}
