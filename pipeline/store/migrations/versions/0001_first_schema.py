"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIME = sa.DateTime(timezone=True)

DWELL_SECONDS = {
    "sqlite": "round((julianday(t.left_at) - julianday(t.entered_at)) * 86400, 3)",
    "postgresql": "round(extract(epoch FROM t.left_at - t.entered_at), 3)::float8",
}
TRAJECTORIES = """
CREATE VIEW trajectories AS
SELECT t.vehicle_id, t.camera_id, t.entered_at, t.left_at, {dwell} AS dwell_seconds,
       previous.camera_id AS previous_camera_id, m.travel_seconds, m.probability,
       t.vehicle_class, t.colour, t.direction, NOT t.final AS in_view, t.settled, t.id AS tracklet_id
FROM tracklets AS t
LEFT JOIN matches AS m ON m.tracklet_id = t.id
LEFT JOIN tracklets AS previous ON previous.id = m.predecessor_id
"""


def upgrade() -> None:
    op.create_table(
        "cameras",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.Column("clock_offset", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_cameras"),
    )
    op.create_table(
        "erased",
        sa.Column("key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_erased"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "events",
        sa.Column("id", ID, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("vehicle_id", ID, nullable=True),
        sa.Column("tracklet_id", ID, nullable=True),
        sa.Column("other_id", ID, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runs",
        sa.Column("id", ID, nullable=False),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("finished_at", TIME, nullable=True),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("detector", sa.Text(), nullable=False),
        sa.Column("detector_source", sa.Text(), nullable=True),
        sa.Column("detector_precision", sa.Text(), nullable=False),
        sa.Column("classes", sa.JSON(), nullable=False),
        sa.Column("reid", sa.Text(), nullable=False),
        sa.Column("reid_source", sa.Text(), nullable=True),
        sa.Column("reid_preprocessing", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("reid_fingerprint", sa.Text(), nullable=False),
        sa.Column("reid_precision", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("min_probability", sa.Double(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=True),
        sa.Column("spool", sa.Text(), nullable=True),
        sa.Column("report", sa.JSON(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "clips",
        sa.Column("id", ID, nullable=False),
        sa.Column("camera_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("start_origin", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("erased_seconds", sa.Double(), server_default="0", nullable=False),
        sa.Column("frames", sa.Integer(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.Column("damaged_packets", sa.Integer(), nullable=False),
        sa.Column("dropped_frames", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_clips_camera_id"),
        sa.PrimaryKeyConstraint("id", name="pk_clips"),
        sa.UniqueConstraint("camera_id", "key", name="uq_clips_camera_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_clips_camera_id_started_at", "clips", ["camera_id", "started_at"])
    op.create_table(
        "cursors",
        sa.Column("camera_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_cursors_camera_id"),
        sa.PrimaryKeyConstraint("camera_id", "key", name="pk_cursors"),
    )
    op.create_table(
        "health",
        sa.Column("camera_id", sa.Text(), nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("fps", sa.Double(), nullable=True),
        sa.Column("lag_seconds", sa.Double(), nullable=True),
        sa.Column("dropped_frames", sa.Integer(), nullable=False),
        sa.Column("outages", sa.Integer(), nullable=False),
        sa.Column("last_seen", TIME, nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_health_camera_id"),
        sa.PrimaryKeyConstraint("camera_id", name="pk_health"),
    )
    op.create_table(
        "links",
        sa.Column("from_camera", sa.Text(), nullable=False),
        sa.Column("to_camera", sa.Text(), nullable=False),
        sa.Column("min_seconds", sa.Double(), nullable=False),
        sa.Column("max_seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["from_camera"], ["cameras.id"], name="fk_links_from_camera"),
        sa.ForeignKeyConstraint(["to_camera"], ["cameras.id"], name="fk_links_to_camera"),
        sa.PrimaryKeyConstraint("from_camera", "to_camera", name="pk_links"),
    )
    op.create_table(
        "outages",
        sa.Column("camera_id", sa.Text(), nullable=False),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("ended_at", TIME, nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_outages_camera_id"),
        sa.PrimaryKeyConstraint("camera_id", "started_at", name="pk_outages"),
    )
    op.create_table(
        "vehicles",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("vehicle_class", sa.Text(), nullable=False),
        sa.Column("colour", sa.Text(), nullable=True),
        sa.Column("first_seen", TIME, nullable=False),
        sa.Column("last_seen", TIME, nullable=False),
        sa.Column("first_camera", sa.Text(), nullable=False),
        sa.Column("last_camera", sa.Text(), nullable=False),
        sa.Column("tracklets", sa.Integer(), nullable=False),
        sa.Column("cameras", sa.Integer(), nullable=False),
        sa.Column("camera_mask", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["first_camera"], ["cameras.id"], name="fk_vehicles_first_camera"),
        sa.ForeignKeyConstraint(["last_camera"], ["cameras.id"], name="fk_vehicles_last_camera"),
        sa.PrimaryKeyConstraint("id", name="pk_vehicles"),
    )
    op.create_index("ix_vehicles_last_seen", "vehicles", ["last_seen"])
    op.create_index(
        "ix_vehicles_listing",
        "vehicles",
        ["first_seen", "id", "last_seen", "vehicle_class", "colour", "cameras", "camera_mask"],
    )
    op.create_table(
        "tracklets",
        sa.Column("id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("run_id", ID, nullable=False),
        sa.Column("camera_id", sa.Text(), nullable=False),
        sa.Column("clip_id", ID, nullable=False),
        sa.Column("vehicle_id", ID, nullable=True),
        sa.Column("entered_at", TIME, nullable=False),
        sa.Column("left_at", TIME, nullable=False),
        sa.Column("reported_at", TIME, nullable=False),
        sa.Column("final", sa.Boolean(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("vehicle_class", sa.Text(), nullable=False),
        sa.Column("colour", sa.Text(), nullable=True),
        sa.Column("direction", sa.Text(), nullable=True),
        sa.Column("quality", sa.Double(), nullable=False),
        sa.Column("poses", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_tracklets_camera_id"),
        sa.ForeignKeyConstraint(["clip_id"], ["clips.id"], name="fk_tracklets_clip_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_tracklets_run_id"),
        sa.ForeignKeyConstraint(
            ["vehicle_id"], ["vehicles.id"], name="fk_tracklets_vehicle_id", initially="DEFERRED", deferrable=True
        ),
        sa.PrimaryKeyConstraint("id", name="pk_tracklets"),
        sa.UniqueConstraint("key", name="uq_tracklets_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tracklets_camera_id_entered_at", "tracklets", ["camera_id", "entered_at"])
    op.create_index("ix_tracklets_clip_id", "tracklets", ["clip_id"])
    op.create_index("ix_tracklets_entered_at", "tracklets", ["entered_at"])
    op.create_index(
        "ix_tracklets_journey", "tracklets", ["vehicle_id", "entered_at", "camera_id", "left_at", "direction"]
    )
    op.create_index(
        "ix_tracklets_open",
        "tracklets",
        ["camera_id"],
        sqlite_where=sa.text("final = 0"),
        postgresql_where=sa.text("NOT final"),
    )
    op.create_index("ix_tracklets_reported_at", "tracklets", ["reported_at"])
    op.create_index(
        "ix_tracklets_unsettled",
        "tracklets",
        ["id"],
        sqlite_where=sa.text("settled = 0"),
        postgresql_where=sa.text("NOT settled"),
    )
    op.create_table(
        "boxes",
        sa.Column("tracklet_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("clip_id", ID, nullable=False),
        sa.Column("frame", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("x", sa.Double(), nullable=False),
        sa.Column("y", sa.Double(), nullable=False),
        sa.Column("width", sa.Double(), nullable=False),
        sa.Column("height", sa.Double(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["tracklet_id"], ["tracklets.id"], name="fk_boxes_tracklet_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("tracklet_id", "position", name="pk_boxes"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "candidates",
        sa.Column("tracklet_id", ID, nullable=False),
        sa.Column("predecessor_id", ID, nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["predecessor_id"], ["tracklets.id"], name="fk_candidates_predecessor_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["tracklet_id"], ["tracklets.id"], name="fk_candidates_tracklet_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tracklet_id", name="pk_candidates"),
    )
    op.create_index("ix_candidates_predecessor_id", "candidates", ["predecessor_id"])
    op.create_table(
        "corrections",
        sa.Column("tracklet_id", ID, nullable=False),
        sa.Column("other_id", ID, nullable=False),
        sa.Column("same", sa.Boolean(), nullable=False),
        sa.Column("made_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["other_id"], ["tracklets.id"], name="fk_corrections_other_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["tracklet_id"], ["tracklets.id"], name="fk_corrections_tracklet_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tracklet_id", "other_id", name="pk_corrections"),
    )
    op.create_index("ix_corrections_other_id", "corrections", ["other_id"])
    op.create_table(
        "crops",
        sa.Column("tracklet_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("quality", sa.Double(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["tracklet_id"], ["tracklets.id"], name="fk_crops_tracklet_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("tracklet_id", "position", name="pk_crops"),
    )
    op.create_table(
        "embeddings",
        sa.Column("id", ID, nullable=False),
        sa.Column("tracklet_id", ID, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tracklet_id"], ["tracklets.id"], name="fk_embeddings_tracklet_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_embeddings"),
        sa.UniqueConstraint("tracklet_id", name="uq_embeddings_tracklet_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_embeddings_model", "embeddings", ["model"])
    op.create_table(
        "matches",
        sa.Column("tracklet_id", ID, nullable=False),
        sa.Column("predecessor_id", ID, nullable=False),
        sa.Column("travel_seconds", sa.Double(), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["predecessor_id"], ["tracklets.id"], name="fk_matches_predecessor_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["tracklet_id"], ["tracklets.id"], name="fk_matches_tracklet_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("tracklet_id", name="pk_matches"),
        sa.UniqueConstraint("predecessor_id", name="uq_matches_predecessor_id"),
    )
    op.execute(TRAJECTORIES.format(dwell=DWELL_SECONDS[op.get_bind().dialect.name]))
