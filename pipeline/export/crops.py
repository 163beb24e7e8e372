"""Stored crops as a folder that `reid.train` reads."""

import csv
from pathlib import Path

import sqlalchemy as sa
from scipy.cluster.hierarchy import DisjointSet

from pipeline.store import schema as s
from pipeline.values.escaping import csv_cell
from reid.errors import InputError
from reid.runtime.files import replacing

CERTAIN = 0.95  # the probability from which two tracklets of overlapping cameras are taken for a true pair


def write_crops(connection: sa.Connection, out: Path) -> int:
    """`<vehicle>/<tracklet>_<n>.jpg`, with n in order of time, and `crops.csv`. Returns the number of pictures."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder. Old crops among the new would mislabel vehicles")
    order = sa.func.row_number().over(partition_by=s.crops.c.tracklet_id, order_by=s.crops.c.seconds)
    columns = s.tracklets.c["vehicle_id", "camera_id", "id", "entered_at", "left_at", "direction"]
    query = sa.select(*columns, order, s.crops.c.jpeg)
    groups, written = _certain_groups(connection), 0
    with replacing(out) as folder:
        folder.mkdir()
        with (folder / "crops.csv").open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(["file", "vehicle", "camera", "tracklet", "start", "end", "certain"])
            rows = connection.execute(query.join(s.crops).execution_options(yield_per=1000))
            for vehicle, camera, tracklet, start, end, direction, number, jpeg in map(list, rows):
                name = f"{vehicle}/{tracklet}_{number}.jpg"
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_bytes(jpeg)
                certain = groups.get(tracklet, tracklet if direction else "")
                table.writerow([name, vehicle, csv_cell(camera), tracklet, start.timestamp(), end.timestamp(), certain])
                written += 1
    return written


def _certain_groups(connection: sa.Connection) -> dict[int, int]:
    """For tracklets that geometry or a person has shown to be one vehicle, the lowest id among them.

    Matches by appearance are left out: a model that learned from them would only grow surer of its mistakes.
    """
    fusions, corrections = s.fusions.c, s.corrections.c
    pairs = sa.union_all(
        sa.select(fusions.tracklet_id, fusions.other_id).where(fusions.accepted, fusions.probability >= CERTAIN),
        sa.select(corrections.tracklet_id, corrections.other_id).where(corrections.same),
    )
    first, second = s.tracklets.alias(), s.tracklets.alias()
    pair = pairs.subquery()
    # A person may since have parted them, in which case they are no longer one vehicle.
    standing = sa.select(first.c.id, second.c.id).where(
        first.c.id == pair.c.tracklet_id, second.c.id == pair.c.other_id, first.c.vehicle_id == second.c.vehicle_id
    )
    groups = DisjointSet()
    for one, other in connection.execute(standing):
        groups.add(one)
        groups.add(other)
        groups.merge(one, other)
    return {tracklet: lowest for group in groups.subsets() for lowest in [min(group)] for tracklet in group}
