"""Route: how many vehicles take this road in this time, against those that appear from nowhere?

    flow  = (trips on the route * density of this travel time + the priors' part) / departures that had the chance
    score = log(flow / (arrivals a second at the destination * unexplained))

`flow` is the arrivals a second that this one departure leads to. A link that was found by its peak sets its floor.
On a site whose cameras prove to share little traffic, undeclared roads are expected to have little too.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from pipeline.matching.arrays import Floats, student_pdf
from pipeline.matching.candidates import Batch, Search
from pipeline.matching.link_model import PRIOR_VEHICLES, LinkModel
from pipeline.matching.priors import RETURNS
from pipeline.matching.question import Question
from pipeline.matching.streams import same_side
from pipeline.matching.table import Trips

OPEN_MIND = 0.03  # the priors never count as less than this share of the departures, so a new road can still be found
MOST_ALIKE, MOST_PUNCTUAL = 10, 8  # candidates from all the known roads into a camera; and from each in the timetable


def propose(model: LinkModel, batches: Iterable[Batch]) -> Iterator[Search]:
    """The most alike on the known roads. Where appearance is weak, also the most punctual."""
    rows, count = model.rows, model.priors.cameras
    roads: dict[int, dict[int, float]] = defaultdict(dict)  # by destination and origin, the longest time
    for route, seconds in model.roads():
        origin, destination = divmod(route, count)
        roads[destination][origin] = max(seconds, roads[destination].get(origin, 0))
    departs, timetable, nobody = rows.departs, model.timetable(), np.empty(0, int)
    for batch in batches:
        for here, arrivals in batch.later_by_camera.items():
            pools = ((batch.earlier_by_camera.get(origin, nobody), longest) for origin, longest in roads[here].items())
            pool = np.concatenate([nobody, *(some[rows.end[some] > batch.start - longest] for some, longest in pools)])
            yield Search(arrivals, pool[departs[pool]], MOST_ALIKE)
        for route, seconds in timetable.items():
            arrivals = batch.later_by_camera.get(route % count, nobody)
            if len(arrivals) and (pool := batch.earlier_by_camera.get(route // count, nobody)).size:
                pool = pool[departs[pool]]
                lateness = np.abs(rows.start[arrivals, None] - rows.end[pool] - seconds)
                most_punctual = np.argsort(lateness, axis=1, kind="stable")[:, :MOST_PUNCTUAL]
                yield Search(arrivals, pool[most_punctual], MOST_PUNCTUAL)


def score(question: Question) -> Floats:
    """As at the top."""
    model, trips = question.model, question.trips
    prior_share, prior_density = model.priors.expectation(trips.route, trips.seconds)
    prior_share *= np.where(np.isin(trips.route, model.overlapping), RETURNS, 1)  # it would have left the place
    prior_share *= np.where(np.isin(trips.route, list(model.priors.declared_seconds)), 1, question.carrying_on)
    chances = model.chances(trips)
    doubt = np.maximum(PRIOR_VEHICLES, OPEN_MIND * chances)
    taken = question.on_route * ~np.isin(trips.route, model.by_timing_alone())
    by_traffic, by_priors = taken * question.travel_times.parts.sum(axis=1), doubt * prior_share * prior_density
    flow = (by_traffic + by_priors) / (np.maximum(chances, taken) + doubt)
    flow = np.maximum(flow, _found_flow(model, trips))
    return np.asarray(np.log(flow / question.arrival_rate / question.unexplained_by_camera + 1e-30))


def _found_flow(model: LinkModel, trips: Trips) -> Floats:
    rows, flow = model.rows, np.zeros(len(trips))
    for link in model.found:
        on = np.flatnonzero(trips.route == link.route)
        on = on[same_side(rows.exit_heading[trips.earlier[on]], link.exit_heading)]
        on = on[same_side(rows.entry_heading[trips.later[on]], link.entry_heading)]
        flow[on] = np.maximum(flow[on], link.share * student_pdf(trips.seconds[on] - link.seconds, link.spread))
    return flow
