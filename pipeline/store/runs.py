"""The record of runs."""

from collections.abc import Collection
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.rows import update_all
from pipeline.values.vocabulary import CLASSES, COCO_VEHICLES


def start_run(connection: sa.Connection, **values: Any) -> int:
    """Add a row to `runs`."""
    new = sa.insert(s.runs).values(started_at=datetime.now(UTC), version=version("crosscam"), **values)
    return int(connection.execute(new.returning(s.runs.c.id)).scalar_one())


def last_run(connection: sa.Connection, model: str | None = None) -> sa.Row[*tuple[Any, ...]] | None:
    """The run whose settings commands without a cameras file carry on with; or the last with a Re-ID fingerprint."""
    runs = sa.select(s.runs).where(s.runs.c.reid_fingerprint == model) if model else sa.select(s.runs)
    return connection.execute(runs.order_by(s.runs.c.id.desc()).limit(1)).first()


def known_classes(connection: sa.Connection) -> list[str]:
    """The classes that any run could give."""
    detected = connection.scalars(sa.select(s.runs.c.classes))
    return sorted({name for names in detected for name in classes_from(names)})


def classes_from(detected: Collection[str]) -> Collection[str]:
    """The classes that a run gives, if its detector has these."""
    return CLASSES if set(detected) == COCO_VEHICLES else detected


def finish_run(connection: sa.Connection, run: int, report: dict[str, Any]) -> None:
    """Mark a run as ended, with its report."""
    update_all(connection, s.runs, {run: {"finished_at": datetime.now(UTC), "spool": None, "report": report}})


def count_stored(connection: sa.Connection) -> tuple[int, int, int]:
    """Tracklets, vehicles, and vehicles that more than one camera saw."""
    v = s.vehicles.c
    totals = sa.select(sa.func.sum(v.tracklets), sa.func.count(), sa.func.count().filter(v.cameras > 1))
    tracklets, vehicles, in_several_cameras = connection.execute(totals).one()
    return int(tracklets or 0), vehicles, in_several_cameras
