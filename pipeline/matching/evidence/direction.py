"""Direction: does this road's traffic leave and enter by these streams?

It corrects `route`, which knows only cameras:

    score = log(leaves_so * enters_so * unexplained by camera / unexplained by stream * turns_back)

`leaves_so` is the stream's share of the route's departures, over its share of all the camera's; `enters_so` likewise.
So what goes in at a junction is expected to come out. `turns_back` is low for a vehicle that goes straight back to the
camera that it came from, unless others on the route have.
"""

import numpy as np

from pipeline.matching.arrays import NOBODY, Floats, Ints, Mask, find
from pipeline.matching.link_model import others_like
from pipeline.matching.question import Question
from pipeline.matching.streams import HEADINGS
from pipeline.matching.table import LIKELY, Trips

PRIOR_STREAMS = 3  # that a camera is taken to have, each with one vehicle
STOP_SECONDS = 60.0  # after so long in view, going back is no surprise
U_TURNS, PRIOR_U_TURNS = 0.05, 3.0  # how likely one is against any other trip; and as how many that counts


def score(question: Question) -> Floats:
    """As at the top."""
    model, trips, rows = question.model, question.trips, question.model.rows
    by_exit = question.trips_like(lambda some: model.streams(some) // HEADINGS)
    by_entry = question.trips_like(lambda some: some.route * HEADINGS + model.entry_stream[some.later] % HEADINGS)

    def preference(on_stream: Floats, streams: Ints, counted: Mask, own: Ints) -> Floats:
        share = (others_like(streams, counted, own) + 1) / (others_like(rows.camera, counted, own) + PRIOR_STREAMS)
        return np.asarray((on_stream / share + 1) / (question.on_route + 1))

    leaves_so = preference(by_exit, model.exit_stream, rows.departs, trips.earlier)
    enters_so = preference(by_entry, model.entry_stream, rows.arrives, trips.later)
    unexplained = question.unexplained_by_camera / question.unexplained_by_stream
    return np.asarray(np.log(leaves_so * enters_so * unexplained * _turns_back(question)))


def _turns_back(question: Question) -> Floats:
    model, trips, rows = question.model, question.trips, question.model.rows
    before = find(rows.id, rows.predecessor)
    came_from = np.where((before != NOBODY) & (rows.probability > LIKELY) & ~rows.rejoins, rows.camera[before], NOBODY)
    came_from[(came_from == rows.camera) | (rows.end - rows.start > STOP_SECONDS)] = NOBODY

    def is_u_turn(some: Trips) -> Mask:
        return np.asarray(came_from[some.earlier] == rows.camera[some.later])

    others = question.trips_like(lambda some: some.route, is_u_turn(model.taught))
    return np.where(is_u_turn(trips), (others + U_TURNS * PRIOR_U_TURNS) / (others + PRIOR_U_TURNS), 1)
