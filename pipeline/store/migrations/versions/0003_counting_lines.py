"""Counting lines, their crossings, and each camera's region."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("cameras", sa.Column("region", sa.JSON(), nullable=True))
    op.create_table(
        "lines",
        sa.Column("id", ID, nullable=False),
        sa.Column("camera_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("x1", sa.Double(), nullable=False),
        sa.Column("y1", sa.Double(), nullable=False),
        sa.Column("x2", sa.Double(), nullable=False),
        sa.Column("y2", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_lines_camera_id"),
        sa.PrimaryKeyConstraint("id", name="pk_lines"),
        sa.UniqueConstraint("camera_id", "name", name="uq_lines_camera_id_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "crossings",
        sa.Column("tracklet_id", ID, nullable=False),
        sa.Column("line_id", ID, nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["line_id"], ["lines.id"], name="fk_crossings_line_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["tracklet_id"], ["tracklets.id"], name="fk_crossings_tracklet_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("tracklet_id", "line_id", "seconds", "direction", name="pk_crossings"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_crossings_line_id_tracklet_id", "crossings", ["line_id", "tracklet_id"])
