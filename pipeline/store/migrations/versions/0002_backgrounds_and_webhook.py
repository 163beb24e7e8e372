"""Each camera's background, the details of crossing events, and the webhook's place in the log."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "backgrounds",
        sa.Column("camera_id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_backgrounds_camera_id"),
        sa.PrimaryKeyConstraint("camera_id", name="pk_backgrounds"),
    )
    op.create_table(
        "crossing_events",
        sa.Column("event_id", ID, autoincrement=False, nullable=False),
        sa.Column("tracklet_id", ID, nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tracklet_id"], ["tracklets.id"], name="fk_crossing_events_tracklet_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("event_id", name="pk_crossing_events"),
    )
    op.create_index("ix_crossing_events_tracklet_id", "crossing_events", ["tracklet_id"])
    op.create_table(
        "webhook",
        sa.Column("event_id", ID, autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("event_id", name="pk_webhook"),
    )
