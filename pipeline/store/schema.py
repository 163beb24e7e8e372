"""The tables. A change here needs a migration in `migrations/versions`, and a test compares the two."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite would drop a time's offset without converting it."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


Id = sa.BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only INTEGER keys by itself

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _tracklet(name: str = "tracklet_id", **options: Any) -> Column[Any]:
    return Column(name, Id, ForeignKey("tracklets.id", ondelete="CASCADE"), nullable=False, **options)


cameras = Table(
    "cameras",
    metadata,
    Column("id", Text, primary_key=True),
    _required("source", Text),  # never with a password
    Column("latitude", Double),
    Column("longitude", Double),
    _required("clock_offset", Double),
    Column("region", sa.JSON(none_as_null=True)),  # corners, as fractions of the frame
    Column("first_id", Text),  # if it has been renamed
)

cursors = Table(
    "cursors",
    metadata,
    Column("camera_id", Text, ForeignKey("cameras.id"), primary_key=True),
    Column("key", Text, primary_key=True),  # empty for the tracker; else the tracklet whose crops these are
    _required("at", UtcTime),
    _required("state", LargeBinary),
)

backgrounds = Table(
    "backgrounds",
    metadata,
    Column("camera_id", Text, ForeignKey("cameras.id"), primary_key=True),
    _required("at", UtcTime),  # of the earliest frame in it
    _required("jpeg", LargeBinary),
)

health = Table(
    "health",
    metadata,
    Column("camera_id", Text, ForeignKey("cameras.id"), primary_key=True),
    _required("updated_at", UtcTime),
    _required("state", Text),
    Column("fps", Double),
    Column("lag_seconds", Double),
    _required("dropped_frames", Integer),
    _required("outages", Integer),
    Column("last_seen", UtcTime),
    Column("problem", Text),
)

outages = Table(
    "outages",
    metadata,
    Column("camera_id", Text, ForeignKey("cameras.id"), primary_key=True),
    Column("started_at", UtcTime, primary_key=True),
    Column("ended_at", UtcTime),  # NULL while it lasts
    _required("kind", Text),
    _required("cause", Text),
)

links = Table(
    "links",
    metadata,
    Column("from_camera", Text, ForeignKey("cameras.id"), primary_key=True),
    Column("to_camera", Text, ForeignKey("cameras.id"), primary_key=True),
    _required("min_seconds", Double),
    _required("max_seconds", Double),
)

lines = Table(
    "lines",
    metadata,
    Column("id", Id, primary_key=True),  # a line that is moved gets a new one
    Column("camera_id", Text, ForeignKey("cameras.id"), nullable=False),
    _required("name", Text),
    _required("x1", Double),  # fractions of the frame
    _required("y1", Double),
    _required("x2", Double),
    _required("y2", Double),
    sa.UniqueConstraint("camera_id", "name"),
    sqlite_autoincrement=True,
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    _required("started_at", UtcTime),
    Column("finished_at", UtcTime),
    _required("version", Text),
    _required("detector", Text),
    Column("detector_source", Text),  # the name or absolute path that loads it again
    _required("detector_precision", Text),
    _required("classes", sa.JSON),
    _required("reid", Text),
    Column("reid_source", Text),
    Column("reid_preprocessing", sa.JSON(none_as_null=True)),  # as given in the settings, for an ONNX model
    _required("reid_fingerprint", Text),
    _required("reid_precision", Text),
    _required("backend", Text),
    _required("min_probability", Double),
    Column("timezone", Text),
    Column("spool", Text),  # the folder in which updates wait while the database is away
    Column("report", sa.JSON),
    sqlite_autoincrement=True,
)

clips = Table(
    "clips",
    metadata,
    Column("id", Id, primary_key=True),
    Column("camera_id", Text, ForeignKey("cameras.id"), nullable=False),
    _required("key", Text),
    _required("name", Text),
    _required("started_at", UtcTime),
    _required("start_origin", Text),
    _required("seconds", Double),  # observed so far
    _required("erased_seconds", Double, server_default="0"),  # from its start: pruned, so no longer observed
    _required("frames", Integer),
    _required("finished", Boolean),
    _required("damaged_packets", Integer),
    _required("dropped_frames", Integer),
    Column("problem", Text),
    # What the next run needs in order to tell what has become of a recording.
    Column("declared_seconds", Double),
    Column("opening", Text),
    Column("first_picture", Text),
    Column("last_picture", Text),
    Column("settings", Text),
    _required("has_erasures", Boolean, server_default=sa.false()),
    sa.UniqueConstraint("camera_id", "key"),
    Index(None, "camera_id", "started_at"),
    sqlite_autoincrement=True,
)

vehicles = Table(
    "vehicles",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # the lowest id among its tracklets
    _required("vehicle_class", Text),
    Column("colour", Text),
    _required("first_seen", UtcTime),
    _required("last_seen", UtcTime, index=True),
    Column("first_camera", Text, ForeignKey("cameras.id"), nullable=False),
    Column("last_camera", Text, ForeignKey("cameras.id"), nullable=False),
    _required("tracklets", Integer),
    _required("cameras", Integer),
    _required("camera_mask", sa.BigInteger()),  # lets a list pass over vehicles without reading their tracklets
    Index("ix_vehicles_listing", "first_seen", "id", "last_seen", "vehicle_class", "colour", "cameras", "camera_mask"),
)

tracklets = Table(
    "tracklets",
    metadata,
    Column("id", Id, primary_key=True),
    _required("key", Text, unique=True),
    _required("sequence", Integer),
    Column("run_id", Id, ForeignKey("runs.id"), nullable=False),
    Column("camera_id", Text, ForeignKey("cameras.id"), nullable=False),
    Column("clip_id", Id, ForeignKey("clips.id"), nullable=False, index=True),  # in which it began
    # Set in the transaction that adds the tracklet, once it has an id.
    Column("vehicle_id", Id, ForeignKey("vehicles.id", deferrable=True, initially="DEFERRED")),
    _required("entered_at", UtcTime, index=True),
    _required("left_at", UtcTime),
    _required("reported_at", UtcTime, index=True),
    _required("final", Boolean),
    _required("settled", Boolean),
    _required("vehicle_class", Text),
    Column("colour", Text),
    Column("direction", Text),
    _required("quality", Double),
    _required("poses", LargeBinary),  # entry then exit, as 12 little-endian float32
    Index(None, "camera_id", "entered_at"),
    Index("ix_tracklets_journey", "vehicle_id", "entered_at", "camera_id", "left_at", "direction"),
    Index("ix_tracklets_open", "camera_id", sqlite_where=sa.text("final = 0"), postgresql_where=sa.text("NOT final")),
    Index("ix_tracklets_unsettled", "id", sqlite_where=sa.text("settled = 0"), postgresql_where=sa.text("NOT settled")),
    sqlite_autoincrement=True,
)

boxes = Table(
    "boxes",
    metadata,
    _tracklet(primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("clip_id", Id),
    _required("frame", Integer),
    _required("seconds", Double),  # since the tracklet entered
    _required("x", Double),
    _required("y", Double),
    _required("width", Double),
    _required("height", Double),
    _required("confidence", Double),
    sqlite_with_rowid=False,
)

crossings = Table(
    "crossings",
    metadata,
    _tracklet(primary_key=True),
    Column("line_id", Id, ForeignKey("lines.id", ondelete="CASCADE"), primary_key=True),
    Column("seconds", Double, primary_key=True),  # since the tracklet entered, so it moves with the camera's clock
    Column("direction", Text, primary_key=True),
    _required("position", Double, server_default="0"),  # along the line, from 0 to 1
    _required("breadth", Double, server_default="0"),  # of the box along the line, in the same measure
    Index(None, "line_id", "tracklet_id"),
    sqlite_with_rowid=False,
)

crops = Table(
    "crops",
    metadata,
    _tracklet(primary_key=True),
    Column("position", Integer, primary_key=True),  # 0 is the best
    _required("seconds", Double),
    _required("quality", Double),
    _required("jpeg", LargeBinary),
)

embeddings = Table(
    "embeddings",
    metadata,
    Column("id", Id, primary_key=True),  # a new or changed vector gets a higher one, which the search index follows
    _tracklet(unique=True),
    _required("model", Text, index=True),  # a run's reid_fingerprint
    _required("vector", LargeBinary),  # little-endian float16, unit length
    sqlite_autoincrement=True,
)


def _proposals(name: str, second: Column[Any]) -> Table:
    """Pairs of tracklets that the matcher has weighed, the later one first."""
    verdict = _required("probability", Double), _required("accepted", Boolean), _required("evidence", sa.JSON)
    return Table(name, metadata, _tracklet(primary_key=True), second, *verdict)


candidates = _proposals("candidates", _tracklet("predecessor_id", index=True))
fusions = _proposals("fusions", _tracklet("other_id", primary_key=True, index=True))
overruled = _proposals("overruled", _tracklet("predecessor_id", primary_key=True, index=True))

overlaps = Table(
    "overlaps",
    metadata,
    Column("camera_id", Text, ForeignKey("cameras.id"), primary_key=True),
    Column("other_camera_id", Text, ForeignKey("cameras.id"), primary_key=True),  # the later by name
    _required("offset_seconds", Double),
    _required("vehicles", Integer),
    _required("learned_at", UtcTime),
    _required("mapping", sa.JSON),
)

clock_errors = Table(
    "clock_errors",
    metadata,
    Column("camera_id", Text, ForeignKey("cameras.id"), primary_key=True),
    _required("clock_offset", Double),  # to set, so it includes the one that was set
    _required("shown_by", Text),
    _required("witnesses", sa.JSON),
)

matches = Table(
    "matches",
    metadata,
    _tracklet(primary_key=True),
    _tracklet("predecessor_id", unique=True),
    _required("travel_seconds", Double),
    _required("probability", Double),
    _required("evidence", sa.JSON),
    _required("corrected", Boolean),
)

corrections = Table(
    "corrections",
    metadata,
    _tracklet(primary_key=True),
    _tracklet("other_id", primary_key=True, index=True),  # the higher id
    _required("same", Boolean),
    _required("made_at", UtcTime),
)

class_corrections = Table(
    "class_corrections",
    metadata,
    _tracklet(primary_key=True),
    _required("vehicle_class", Text),
    _required("made_at", UtcTime),
)

erased = Table(
    "erased",
    metadata,
    Column("key", Text, primary_key=True),  # of a tracklet that must not be stored again
    Column("clip_id", Id, index=True),  # the key is forgotten with this clip; NULL keeps it for good
    sqlite_with_rowid=False,
)

events = Table(
    "events",
    metadata,
    Column("id", Id, primary_key=True),  # writers take turns, so ids are in order of commit
    _required("kind", Text),
    _required("at", UtcTime),
    # No foreign keys: an event outlives the vehicle that it retires.
    Column("vehicle_id", Id),
    Column("tracklet_id", Id),
    Column("other_id", Id),
    sqlite_autoincrement=True,
)

crossing_events = Table(
    "crossing_events",
    metadata,
    Column("event_id", Id, primary_key=True, autoincrement=False),
    _tracklet(index=True),  # so what the event said goes with the tracklet
    _required("line", Text),
    _required("direction", Text),
    _required("seconds", Double),  # since the tracklet entered
)

unannounced = Table(
    "unannounced",
    metadata,
    _tracklet(primary_key=True, autoincrement=False),  # its crossings get their events once it is settled
)

webhook = Table(
    "webhook",
    metadata,
    Column("event_id", Id, primary_key=True, autoincrement=False),  # one row: the last event dealt with
)

trajectories = sa.table(
    "trajectories",
    sa.column("vehicle_id", Id),
    sa.column("camera_id", Text),
    sa.column("entered_at", UtcTime),
    sa.column("left_at", UtcTime),
    sa.column("dwell_seconds", Double),
    sa.column("previous_camera_id", Text),
    sa.column("travel_seconds", Double),
    sa.column("probability", Double),
    sa.column("vehicle_class", Text),
    sa.column("colour", Text),
    sa.column("direction", Text),
    sa.column("in_view", Boolean),
    sa.column("settled", Boolean),
    sa.column("tracklet_id", Id),
)
"""A view, defined in the migrations."""
