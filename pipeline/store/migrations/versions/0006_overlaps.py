"""Overlapping cameras, the tracklets that they fuse, wrong clocks, and matches that a person overruled."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "overlaps",
        _camera("overlaps", "camera_id"),
        _camera("overlaps", "other_camera_id"),
        sa.Column("offset_seconds", sa.Double(), nullable=False),
        sa.Column("vehicles", sa.Integer(), nullable=False),
        sa.Column("learned_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("mapping", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("camera_id", "other_camera_id", name="pk_overlaps"),
    )
    op.create_table(
        "clock_errors",
        _camera("clock_errors", "camera_id"),
        sa.Column("clock_offset", sa.Double(), nullable=False),
        sa.Column("shown_by", sa.Text(), nullable=False),
        sa.Column("witnesses", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("camera_id", name="pk_clock_errors"),
    )
    _create_pairs("fusions", "other_id")
    _create_pairs("overruled", "predecessor_id")


def _camera(table: str, column: str) -> sa.Column[Any]:
    return sa.Column(column, sa.Text(), sa.ForeignKey("cameras.id", name=f"fk_{table}_{column}"), nullable=False)


def _create_pairs(table: str, second: str) -> None:
    op.create_table(
        table,
        *(
            sa.Column(
                end, ID, sa.ForeignKey("tracklets.id", name=f"fk_{table}_{end}", ondelete="CASCADE"), nullable=False
            )
            for end in ("tracklet_id", second)
        ),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("tracklet_id", second, name=f"pk_{table}"),
    )
    op.create_index(f"ix_{table}_{second}", table, [second])
