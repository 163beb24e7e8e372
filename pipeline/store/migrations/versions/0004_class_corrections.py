"""People's rulings on vehicles' classes."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "class_corrections",
        sa.Column("tracklet_id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("vehicle_class", sa.Text(), nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["tracklet_id"], ["tracklets.id"], name="fk_class_corrections_tracklet_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tracklet_id", name="pk_class_corrections"),
    )
