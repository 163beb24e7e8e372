"""People's word on which tracklets are one vehicle, and of what class. It outranks ours, now and after any rematch."""

from datetime import UTC, datetime
from types import EllipsisType

import sqlalchemy as sa

from pipeline.matching.chains import groups
from pipeline.matching.spans import clash
from pipeline.store import schema as s
from pipeline.store.assembly import assemble_vehicles, span_of
from pipeline.store.engine import Store
from pipeline.store.events import add_events
from pipeline.store.rows import insert_all, rows_with
from pipeline.store.runs import known_classes
from reid.errors import InputError, did_you_mean

_VERDICTS = {True: "one vehicle", False: "two vehicles", None: None}


class ConflictError(InputError):
    """The ruling that is stored is not the one that the caller saw."""


def correct_match(
    store: Store, first: int, second: int, same: bool | None, *, expected: bool | EllipsisType | None = ...
) -> tuple[int, int]:
    """Rule that two tracklets are, or are not, one vehicle; None withdraws the ruling. Returns their vehicles.

    `expected` is the ruling that the caller saw, or None for none. If someone has changed that, nothing is done.
    """
    if first == second:
        raise InputError(f"give two different tracklets, not {first} twice")
    low, high = sorted((first, second))
    with store.writing() as connection:
        _check_stored(connection, first, second)
        this = s.corrections.c.tracklet_id == low, s.corrections.c.other_id == high
        before = connection.scalar(sa.delete(s.corrections).where(*this).returning(s.corrections.c.same))
        if expected is not ...:
            _check_expected(_VERDICTS[before], _VERDICTS[expected])
        if same is not None:
            ruling = {"tracklet_id": low, "other_id": high, "same": same, "made_at": datetime.now(UTC)}
            insert_all(connection, s.corrections, [ruling])
            _check_possible(connection, low)
        owners = assemble_vehicles(connection, [first, second])
        if same != before:
            add_events(connection, "ruling", [(owners[high], high, low)])
    return owners[first], owners[second]


def correct_class(
    store: Store, tracklet: int, vehicle_class: str | None, *, expected: str | EllipsisType | None = ...
) -> int:
    """Rule on the class of whichever vehicle has this tracklet; None withdraws the ruling. Returns the vehicle.

    Of several rulings on a vehicle's tracklets, the latest holds. `expected` is as in `correct_match`.
    """
    table = s.class_corrections
    with store.writing() as connection:
        _check_stored(connection, tracklet)
        this = table.c.tracklet_id == tracklet
        before = connection.scalar(sa.delete(table).where(this).returning(table.c.vehicle_class))
        if expected is not ...:
            _check_expected(before, expected)
        if vehicle_class is not None:
            name = _class_name(connection, vehicle_class)
            ruling = {"tracklet_id": tracklet, "vehicle_class": name, "made_at": datetime.now(UTC)}
            insert_all(connection, table, [ruling])
        vehicle = assemble_vehicles(connection, [tracklet])[tracklet]
        if vehicle_class or before:
            add_events(connection, "ruling", [(vehicle, tracklet, None)])
    return vehicle


def _check_stored(connection: sa.Connection, *tracklets: int) -> None:
    for id in tracklets:
        if not 0 < id < 2**63 or not connection.scalar(sa.select(s.tracklets.c.id).where(s.tracklets.c.id == id)):
            raise InputError(f"there is no tracklet {id}. A vehicle's trajectory lists the ids of its tracklets")


def _check_expected(stored: str | None, expected: str | None) -> None:
    if stored != expected:
        what = f"someone has already ruled on this: {stored}" if stored else "someone has withdrawn that ruling"
        raise ConflictError(f"{what}. Nothing was changed")


def _class_name(connection: sa.Connection, typed: str) -> str:
    known = known_classes(connection)
    for name in known:
        if name.casefold() == typed.strip().casefold():
            return name
    raise InputError(f"the detector has no class {typed!r}. {did_you_mean(typed, known)}")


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
