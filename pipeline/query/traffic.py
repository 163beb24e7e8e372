"""Moving vehicles, read in bulk for counts and flows."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import sqlalchemy as sa

from pipeline.query.passages import SPAN, Passage, join_passages
from pipeline.store import schema as s


def moving_vehicles(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool]
) -> Iterator[tuple[int, str, list[Passage]]]:
    """The id, class and all moving passages of each vehicle that meets `conditions`. Standing is not traffic."""
    v, t = s.vehicles.c, s.tracklets.c
    query = sa.select(v.id, v.vehicle_class, *SPAN).join(s.tracklets).where(*conditions)
    query = query.order_by(v.first_seen, v.id, t.entered_at)
    batches = connection.execute(query, execution_options={"yield_per": 5000}).partitions()
    for (id, vehicle_class), rows in groupby((row for batch in batches for row in batch), itemgetter(0, 1)):
        if moving := [passage for passage in join_passages([row[2:] for row in rows]) if passage.direction]:
            yield id, vehicle_class, moving
