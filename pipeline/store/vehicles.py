"""How a stored vehicle is found.

A vehicle's id is the lowest id among its tracklets. So it changes only when the vehicle does, and an id that was
retired leads to its successor by way of the tracklet that has it.
"""

import zlib
from collections.abc import Iterable

import sqlalchemy as sa

from pipeline.store import schema as s
from reid.errors import InputError


def current_vehicle(connection: sa.Connection, id: int) -> int:
    """The vehicle with this id, or the one that it has since become part of."""
    if 0 < id < 2**63:
        for key, owner in ((s.vehicles.c.id, s.vehicles.c.id), (s.tracklets.c.id, s.tracklets.c.vehicle_id)):
            if found := connection.scalar(sa.select(owner).where(key == id)):
                return int(found)
        # Its first tracklet may have been pruned, and its id with it.
        merged = sa.select(s.events.c.vehicle_id).where(s.events.c.kind == "merge", s.events.c.other_id == id)
        if (heir := connection.scalar(merged.order_by(s.events.c.id.desc()).limit(1))) and heir > id:
            return current_vehicle(connection, heir)
    raise InputError(f"there is no vehicle {id}. List them with: python -m pipeline.query vehicles")


def camera_mask(cameras: Iterable[str]) -> int:
    """One of 63 bits for each camera. Two may share a bit, so it can only rule a camera out. It is stored as it is."""
    return sum({1 << zlib.crc32(camera.encode()) % 63 for camera in cameras})
