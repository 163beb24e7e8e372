"""Simulated traffic in a real database, by way of the updates that cameras would send."""

from types import SimpleNamespace

import sqlalchemy as sa

from benchmarks import feeding
from pipeline.store import schema as s
from pipeline.store.updates import save_updates

MODEL = SimpleNamespace(fingerprint="model-a", name="model-a")


def open_site(store, traffic):
    """The cameras, a run, and a clip for each camera. Returns a function that stores tracklets."""
    run = feeding.open_site(store, traffic, MODEL.fingerprint)

    def save(tracklets):
        with store.writing() as connection:
            return list(save_updates(connection, list(map(feeding.as_update, tracklets)), run, MODEL.fingerprint))

    return save


def vehicles(store):
    """Each vehicle's id, with the simulator's ids of its tracklets."""
    found = {}
    with store.reading() as connection:
        for vehicle, key in connection.execute(sa.select(s.tracklets.c["vehicle_id", "key"])):
            found.setdefault(vehicle, set()).add(int(key))
    return {vehicle: frozenset(keys) for vehicle, keys in found.items()}


def count(store, table, *conditions):
    with store.reading() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table).where(*conditions))
