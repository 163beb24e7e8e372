"""The tracklets whose crossings may still lack an event."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "unannounced",
        sa.Column("tracklet_id", ID, autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["tracklet_id"], ["tracklets.id"], name="fk_unannounced_tracklet_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tracklet_id", name="pk_unannounced"),
    )
