"""The formats by name."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import sqlalchemy as sa

from pipeline.config.sources import VIDEO_SUFFIXES
from pipeline.export.boxes import write_aicity, write_mot
from pipeline.export.crops import write_crops
from pipeline.query.scope import Filters, read_scope
from pipeline.store.engine import Store
from pipeline.store.vehicles import current_vehicle
from reid.errors import InputError, did_you_mean

WHOLE_DATABASE: dict[str, Callable[[sa.Connection, Path], int]] = {
    "aicity": write_aicity,
    "mot": write_mot,
    "crops": write_crops,
}
FORMATS = *WHOLE_DATABASE, "video", "report"


def export_results(
    store: Store,
    format: str,
    out: str | Path,
    *,
    vehicle: int | None = None,
    counts: str | Path | None = None,
    title: str | None = None,
    **filters: Unpack[Filters],
) -> int:
    """Write a file (`aicity`, `report`, `video` to a .mp4) or a folder. Returns the rows, pictures, frames or sheets.

    `video` and `report` take filters, and `video` a `vehicle`. If only some recordings can be read, it is made of
    those, and then raises `MissingFootageError`. The `report` is headed `title`, and is measured against `counts`, a
    CSV of someone's own.
    """
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}. {did_you_mean(format, FORMATS)}")
    out = Path(out).expanduser()
    if store.path and out.exists() and out.samefile(store.path):
        raise InputError(f"{out} is the database itself. Give --out another name")
    if format != "video" and out.suffix.lower() in VIDEO_SUFFIXES:  # it may well be a recording
        raise InputError(f"{out} is a name for a video. Use --format video, or give --out another name")
    if format != "report" and (counts or title):
        raise InputError("only a report takes counts or a title. Leave them out, or use --format report")
    if format == "report" and vehicle is not None:
        raise InputError("a report is of all vehicles. Leave out the vehicle, or use --format video")
    with store.reading() as connection:
        if format == "report":
            from pipeline.export.report.workbook import write_report

            return write_report(connection, out, filters, Path(counts).expanduser() if counts else None, title)
        scope = read_scope(connection, filters)
        if vehicle is not None:
            scope = replace(scope, vehicles=(current_vehicle(connection, vehicle),))
        if format == "video":
            from pipeline.export.video import write_video  # its libraries take longer to import than the rest to write

            return write_video(connection, out, scope)
        if vehicle is not None or any(filters.values()):
            raise InputError(f"{format} is always of the whole database. Leave out the filters, or use --format video")
        return WHOLE_DATABASE[format](connection, out)
