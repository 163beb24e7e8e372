"""Where on its line each crossing was."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for name in ("position", "breadth"):
        op.add_column("crossings", sa.Column(name, sa.Double(), nullable=False, server_default="0"))
