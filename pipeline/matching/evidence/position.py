"""Position: is this the rest of a track that broke off in the same camera, judged by where it resumes?

resumes = BREAKS * density of the gap * density of the place, size and speed at which it resumes
score   = log(resumes / (arrivals a second * density of the places at which new vehicles appear))
"""

from collections.abc import Iterable, Iterator

import numpy as np

from pipeline.matching.arrays import Floats
from pipeline.matching.candidates import Batch, Search
from pipeline.matching.link_model import LinkModel, others_like
from pipeline.matching.question import Question
from pipeline.matching.streams import same_side
from pipeline.values.defaults import REJOIN_SECONDS

BREAKS, BREAKS_AT_EDGE = 0.3, 0.015  # the chance that a tracklet is taken up again: inside the picture, and leaving it
UNMENDED = 0.2  # the share of those breaks that overlapping views do not bridge
TURNS_ROUND = 0.1  # that the rest runs back across the picture; far off, speeds alone cannot tell the two lanes apart
LEAVING_SECONDS = 0.5  # a vehicle that would cross the edge within this has simply left
GAP_SECONDS = 3.0  # the usual break; longer ones thin out slowly, for vehicles that wait behind others
PLACE_SPREAD, DRIFT = 0.4, 0.3  # in box sizes; and as a share of the way that it should have gone unseen
SIZE_SPREAD, SIZE_VARIANCE_A_SECOND = 0.35, 0.02  # of the log of a box's side
SPEED_SPREAD = 1.5  # box sizes a second
ENTRANCES = 0.15  # the share of the picture in which new tracklets begin, unless they show a busier spot
CELLS, PRIOR_ENTRIES = 12, 5.0  # a side, in which entries are counted; and how many others are assumed
LEAST_SIZE = 1e-3  # of the picture, for a box that the edge has cut to nothing
KEPT = 10  # candidates

PLACE, SIZE, SPEED = slice(0, 2), slice(2, 4), slice(4, 6)  # of a pose


def propose(model: LinkModel, batches: Iterable[Batch]) -> Iterator[Search]:
    """The most alike of those that the same camera has just lost."""
    for batch in batches:
        for camera, later in batch.later_by_camera.items():
            earlier = batch.earlier_by_camera.get(camera, later[:0])
            yield Search(later, earlier[model.rows.end[earlier] > batch.start - REJOIN_SECONDS], KEPT)


def score(question: Question) -> Floats:
    """As at the top. It means nothing for two cameras."""
    rows, trips = question.model.rows, question.trips
    lost, found = rows.exit[trips.earlier], rows.entry[trips.later]  # (trips, 6)
    gap = trips.seconds.clip(0, REJOIN_SECONDS)
    lost[:, SIZE], found[:, SIZE] = lost[:, SIZE].clip(min=LEAST_SIZE), found[:, SIZE].clip(min=LEAST_SIZE)
    size = (lost[:, SIZE] + found[:, SIZE]) / 2
    way = (lost[:, SPEED] + found[:, SPEED]) / 2 * gap[:, None]
    spread = np.hypot(PLACE_SPREAD * size, DRIFT * np.linalg.norm(way, axis=1, keepdims=True))

    off_course = _squares((found[:, PLACE] - lost[:, PLACE] - way) / spread)
    resized = _squares(np.log(found[:, SIZE] / lost[:, SIZE])) / (SIZE_SPREAD**2 + SIZE_VARIANCE_A_SECOND * gap)
    turned = _squares((found[:, SPEED] - lost[:, SPEED]) / size) / SPEED_SPREAD**2
    place = np.exp(-0.5 * (off_course + resized + turned)) / (2 * np.pi * spread.prod(axis=1))

    ahead, margin = lost[:, PLACE] + lost[:, SPEED] * LEAVING_SECONDS, lost[:, SIZE] / 2
    breaks = np.where(((ahead > margin) & (ahead < 1 - margin)).all(axis=1), BREAKS, BREAKS_AT_EDGE)
    breaks *= np.where(np.isin(trips.route, question.model.overlapping), UNMENDED, 1)
    oncoming = same_side(rows.heading[trips.earlier] + np.pi, rows.heading[trips.later])
    breaks *= np.where(oncoming & rows.moved[trips.earlier] & rows.moved[trips.later], TURNS_ROUND, 1)
    timing = GAP_SECONDS / (gap + GAP_SECONDS) ** 2
    return np.asarray(np.log(breaks * timing * place / _entrance_density(question) / question.arrival_rate + 1e-20))


def _entrance_density(question: Question) -> Floats:
    """At the far end of a road, one vehicle vanishes just where the next appears."""
    rows, later = question.model.rows, question.trips.later
    across, down = (rows.entry[:, PLACE] * CELLS).astype(int).clip(0, CELLS - 1).T
    new = rows.arrives * (1 - rows.probability * rows.rejoins)
    here = others_like((rows.camera * CELLS + down) * CELLS + across, new, later)
    return np.maximum(CELLS**2 * here / (others_like(rows.camera, new, later) + PRIOR_ENTRIES), 1 / ENTRANCES)


def _squares(pairs: Floats) -> Floats:
    return np.asarray((pairs**2).sum(axis=1))
