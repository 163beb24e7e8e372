"""The formats by name."""

from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa

from pipeline.config.sources import VIDEO_SUFFIXES
from pipeline.export.boxes import write_aicity, write_mot
from pipeline.export.crops import write_crops
from pipeline.query.scope import read_scope
from pipeline.store.engine import Store
from pipeline.values.wording import did_you_mean
from reid.errors import InputError


def _write_video(connection: sa.Connection, out: Path) -> int:
    from pipeline.export.video import write_video  # its libraries take longer to import than most exports to write

    return write_video(connection, out, read_scope(connection, {}))


WRITERS: dict[str, Callable[[sa.Connection, Path], int]] = {
    "aicity": write_aicity,
    "mot": write_mot,
    "crops": write_crops,
    "video": _write_video,
}


def export_results(store: Store, format: str, out: str | Path) -> int:
    """Write a file (`aicity`, or `video` to a name ending in .mp4) or a folder. Returns the rows, pictures or frames.

    If only some recordings can be read, `video` is made of those, and then raises `MissingFootageError`.
    """
    if format not in WRITERS:
        raise InputError(f"unknown format {format!r}. {did_you_mean(format, WRITERS)}")
    out = Path(out).expanduser()
    if store.path and out.exists() and out.samefile(store.path):
        raise InputError(f"{out} is the database itself. Give --out another name")
    if format != "video" and out.suffix.lower() in VIDEO_SUFFIXES:  # it may well be a recording
        raise InputError(f"{out} is a name for a video. Use --format video, or give --out another name")
    with store.reading() as connection:
        return WRITERS[format](connection, out)
