"""Direction: does this road's traffic leave and enter by these streams?

It corrects `route`, which knows only cameras:

    score = log(leaves_so * enters_so * unexplained by camera / unexplained by stream * turns_back)

`leaves_so` is the stream's share of the route's departures, over its share of all the camera's; `enters_so` likewise.
So what goes in at a junction is expected to come out. A route with few trips borrows from the camera's other routes,
and those from the whole site, whose cameras tend to be set up alike. `turns_back` is low for a vehicle that goes
straight back to the camera that it came from, unless others on the route have.
"""

from collections.abc import Callable

import numpy as np

from pipeline.matching.arrays import NOBODY, Floats, Ints, Mask, totals
from pipeline.matching.link_model import others_like
from pipeline.matching.question import Question
from pipeline.matching.streams import HEADINGS
from pipeline.matching.table import SURE, Trips

PRIOR_TRIPS = 2.0  # that the wider estimate counts as
PRIOR_STREAMS = 3  # that a camera is taken to have, each with one vehicle
STOP_SECONDS = 60.0  # after so long in view, going back is no surprise
U_TURNS, PRIOR_U_TURNS = 0.02, 3.0  # how likely one is against any other trip; and as how many that counts


def score(question: Question) -> Floats:
    """As at the top."""
    model, rows = question.model, question.model.rows
    leaves_so = _preference(question, model.exit_stream, rows.departs, lambda some: some.earlier)
    enters_so = _preference(question, model.entry_stream, rows.arrives, lambda some: some.later)
    unexplained = question.unexplained_by_camera / question.unexplained_by_stream
    return np.asarray(np.log(leaves_so * enters_so * unexplained * _turns_back(question)))


def _preference(question: Question, streams: Ints, counted: Mask, end: Callable[[Trips], Ints]) -> Floats:
    """`leaves_so` or `enters_so`, for the rows that `end` picks from trips."""
    cameras, own = question.model.rows.camera, end(question.trips)
    share = (others_like(streams, counted, own) + 1) / (others_like(cameras, counted, own) + PRIOR_STREAMS)

    def learned(group: Callable[[Trips], Ints], prior: Floats) -> Floats:
        by_stream = question.trips_like(lambda some: group(some) * HEADINGS + streams[end(some)] % HEADINGS)
        return np.asarray((by_stream / share + PRIOR_TRIPS * prior) / (question.trips_like(group) + PRIOR_TRIPS))

    at_camera = learned(lambda some: cameras[end(some)], _on_site(question, streams, counted, end))
    return learned(lambda some: some.route, at_camera)


def _on_site(question: Question, streams: Ints, counted: Mask, end: Callable[[Trips], Ints]) -> Floats:
    """The same for all traffic that drives down the picture, or up it: its trips, over those expected by chance."""
    cameras, taught = question.model.rows.camera, end(question.model.taught)
    down = streams % HEADINGS < HEADINGS // 2
    share_down = totals(cameras, counted & down, cameras[taught]) / totals(cameras, counted, cameras[taught]).clip(1)
    trips, went_down, by_chance = (
        question.trips_like(lambda some: np.zeros_like(some.route), values) for values in (1, down[taught], share_down)
    )
    return np.where(
        down[end(question.trips)], (went_down + 1) / (by_chance + 1), (trips - went_down + 1) / (trips - by_chance + 1)
    )


def _turns_back(question: Question) -> Floats:
    model, trips, rows = question.model, question.trips, question.model.rows
    came_from, went_to = (
        np.where((cameras == rows.camera) | (rows.end - rows.start > STOP_SECONDS), NOBODY, cameras)
        for cameras in (rows.likely_ends()[0], rows.likely_ends(SURE)[1])
    )

    def is_u_turn(some: Trips) -> Mask:
        """The way back; or the way there, if the way back is sure nonetheless."""
        goes_back = came_from[some.earlier] == rows.camera[some.later]
        return np.asarray(goes_back | (went_to[some.later] == rows.camera[some.earlier]))

    others = question.trips_like(lambda some: some.route, is_u_turn(model.taught))
    return np.where(is_u_turn(trips), (others + U_TURNS * PRIOR_U_TURNS) / (others + PRIOR_U_TURNS), 1)
