"""Erased keys name their clip, so that they can go with it."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("erased", sa.Column("clip_id", sa.BigInteger().with_variant(sa.Integer, "sqlite")))
    op.create_index("ix_erased_clip_id", "erased", ["clip_id"])
