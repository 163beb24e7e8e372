"""Clips keep what tells a grown file from a replaced one, and cameras the id that they first had."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("cameras", sa.Column("first_id", sa.Text))
    op.add_column("clips", sa.Column("declared_seconds", sa.Double))
    for name in ("opening", "first_picture", "last_picture", "settings"):
        op.add_column("clips", sa.Column(name, sa.Text))
    op.add_column("clips", sa.Column("has_erasures", sa.Boolean, nullable=False, server_default=sa.false()))
    # The keys that were erased before do not say from which clip.
    op.execute("UPDATE clips SET has_erasures = TRUE WHERE EXISTS (SELECT 1 FROM erased WHERE clip_id IS NULL)")
