"""The text formats of tracking benchmarks."""

from pathlib import Path

import sqlalchemy as sa

from pipeline.export.frames import camera_ids, rows_by_frame
from pipeline.values.escaping import file_name
from reid.runtime.files import replacing


def write_aicity(connection: sa.Connection, out: Path) -> int:
    """One file of `camera vehicle frame x y w h -1 -1`. Returns the number of rows."""
    written = 0
    with replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for camera in camera_ids(connection):
            for rows in rows_by_frame(connection, camera):
                written += len(rows)
                file.writelines(
                    f"{camera} {vehicle:.0f} {frame:.0f} {x:.1f} {y:.1f} {width:.1f} {height:.1f} -1 -1\n"
                    for frame, vehicle, x, y, width, height, _ in rows.tolist()
                )
    return written


def write_mot(connection: sa.Connection, out: Path) -> int:
    """A file for each camera, of `frame,vehicle,x,y,w,h,confidence,-1,-1,-1`. Returns the number of rows."""
    written = 0
    for camera in camera_ids(connection):
        with replacing(out / f"{file_name(camera)}.txt") as scratch, scratch.open("w", newline="\n") as file:
            for rows in rows_by_frame(connection, camera):
                written += len(rows)
                file.writelines(
                    f"{frame:.0f},{vehicle:.0f},{x:.1f},{y:.1f},{width:.1f},{height:.1f},{confidence:.2f},-1,-1,-1\n"
                    for frame, vehicle, x, y, width, height, confidence in rows.tolist()
                )
    return written
