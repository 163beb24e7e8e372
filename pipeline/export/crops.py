"""Stored crops as a folder that `reid.train` reads."""

import csv
from pathlib import Path

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.values.escaping import csv_cell
from reid.errors import InputError
from reid.runtime.files import replacing


def write_crops(connection: sa.Connection, out: Path) -> int:
    """`<vehicle>/<tracklet>_<n>.jpg`, with n in order of time, and `crops.csv`. Returns the number of pictures."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder. Old crops among the new would mislabel vehicles")
    order = sa.func.row_number().over(partition_by=s.crops.c.tracklet_id, order_by=s.crops.c.seconds)
    query = sa.select(*s.tracklets.c["vehicle_id", "camera_id", "id", "entered_at", "left_at"], order, s.crops.c.jpeg)
    written = 0
    with replacing(out) as folder:
        folder.mkdir()
        with (folder / "crops.csv").open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(["file", "vehicle", "camera", "tracklet", "start", "end"])
            rows = connection.execute(query.join(s.crops).execution_options(yield_per=1000))
            for vehicle, camera, tracklet, start, end, number, jpeg in map(list, rows):
                name = f"{vehicle}/{tracklet}_{number}.jpg"
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_bytes(jpeg)
                table.writerow([name, vehicle, csv_cell(camera), tracklet, start.timestamp(), end.timestamp()])
                written += 1
    return written
