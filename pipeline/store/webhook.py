"""How far the webhook has got in the log of events."""

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.events import latest_event


def webhook_position(connection: sa.Connection) -> int:
    """The id of the last event dealt with. A site's first webhook starts from now, and that is stored."""
    position: int | None = connection.scalar(sa.select(s.webhook.c.event_id))
    if position is None:
        position = latest_event(connection)
        connection.execute(sa.insert(s.webhook).values(event_id=position))
    return position


def move_webhook(connection: sa.Connection, position: int) -> None:
    """Call it only once the receiver has accepted every wanted event up to this id."""
    connection.execute(sa.update(s.webhook).values(event_id=position))
