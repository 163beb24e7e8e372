"""People's word on which tracklets are one vehicle. It outranks the matcher's, now and after any rematch."""

from datetime import UTC, datetime

import sqlalchemy as sa

from pipeline.matching.chains import clash, groups
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.journeys import assemble_vehicles, span_of
from pipeline.store.rows import insert_all, rows_with
from reid.errors import InputError


def correct_match(store: Store, first: int, second: int, same: bool | None) -> tuple[int, int]:
    """Rule that two tracklets are, or are not, one vehicle; None withdraws the ruling. Returns their vehicles."""
    if first == second:
        raise InputError(f"give two different tracklets, not {first} twice")
    low, high = sorted((first, second))
    with store.writing() as connection:
        for id in (first, second):
            if not 0 < id < 2**63 or not connection.scalar(sa.select(s.tracklets.c.id).where(s.tracklets.c.id == id)):
                raise InputError(f"there is no tracklet {id}. A vehicle's trajectory lists the ids of its tracklets")
        this = s.corrections.c.tracklet_id == low, s.corrections.c.other_id == high
        connection.execute(sa.delete(s.corrections).where(*this))
        if same is not None:
            ruling = {"tracklet_id": low, "other_id": high, "same": same, "made_at": datetime.now(UTC)}
            insert_all(connection, s.corrections, [ruling])
            _check_possible(connection, low)
        owners = assemble_vehicles(connection, [first, second])
    return owners[first], owners[second]


def _check_possible(connection: sa.Connection, tracklet: int) -> None:
    rulings = connection.execute(sa.select(*s.corrections.c["tracklet_id", "other_id", "same"])).all()
    group = next((ids for ids in groups((a, b) for a, b, same in rulings if same) if tracklet in ids), set())
    for a, b, same in rulings:
        if not same and {a, b} <= group:
            raise InputError(
                f"tracklets {a} and {b} would be marked both as one vehicle and as two. Withdraw an earlier correction"
            )
    if both := clash(map(span_of, rows_with(connection, sa.select(s.tracklets), s.tracklets.c.id, group))):
        raise InputError(
            f"tracklets {both[0].id} and {both[1].id} were in view of {both[0].camera} together, so they differ"
        )
