"""The log of changes as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from datetime import UTC, tzinfo
from typing import Annotated, Literal, TypeAlias

import sqlalchemy as sa
from fastapi import APIRouter, Header, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Field

from pipeline.query.events import Event, LostEventsError, event_condition, next_events
from pipeline.query.formats import to_json
from pipeline.store.events import latest_event
from pipeline.values.times import parse_zone
from pipeline.web.parameters import MAX_ID, Db, Filtered

POLL_SECONDS = 0.3  # the writer is another process; a look that finds nothing costs about a millisecond
KEEPALIVE_SECONDS = 15  # proxies close a connection that is silent for a minute

_Read: TypeAlias = Callable[[int], tuple[list[Event], int]]


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


class EventQuery(Filtered):
    """`since` and `until` go by the footage's time."""

    format: Literal["json"] = "json"
    after: int | None = Field(None, ge=0, le=MAX_ID)
    """An event's id, or 0. By default, now."""
    follow: bool = True
    """Keep the connection open for new events."""
    kind: list[str] = Field([])
    line: list[str] = Field([])


router = APIRouter()


@router.get("/events", response_class=EventStream)
def events(
    store: Db,
    request: Request,
    query: Annotated[EventQuery, Query()],
    resume: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, le=MAX_ID)] = None,
) -> EventStream:
    """Each change in order of commit. `Last-Event-ID` overrides `after`."""
    with store.reading() as connection:
        wanted = event_condition(connection, query.kind, query.line, query.filters())
        start = next(id for id in (resume, query.after, latest_event(connection)) if id is not None)
        try:
            next_events(connection, start, wanted, limit=0)
        except LostEventsError as error:
            raise HTTPException(410, str(error)) from None

    def read(after: int) -> tuple[list[Event], int]:
        with store.reading() as connection:
            return next_events(connection, after, wanted)

    zone = parse_zone(query.timezone) if query.timezone else UTC
    messages = _follow(read, start, query.follow, zone, request.app.state.stopping)
    return EventStream(messages, headers={"X-Accel-Buffering": "no"})


async def _follow(
    read: _Read, after: int, follow: bool, zone: tzinfo, stopping: Callable[[], bool]
) -> AsyncIterator[str]:
    yield f"retry: 2000\nid: {after}\n\n"  # so that a client that is cut off before the first event misses nothing
    last_sent = time.monotonic()
    while not stopping():
        try:
            batch, after = await run_in_threadpool(read, after)
        except (sa.exc.OperationalError, LostEventsError):  # the client is told why when it connects again
            return
        if batch:
            last_sent = time.monotonic()
            yield "".join(f"id: {event.id}\nevent: {event.kind}\ndata: {to_json(event, zone)}\n\n" for event in batch)
            continue
        if not follow:
            return
        if time.monotonic() - last_sent > KEEPALIVE_SECONDS:
            last_sent = time.monotonic()
            yield f"id: {after}\n\n"  # it also moves the client past the events that its filters left out
        await asyncio.sleep(POLL_SECONDS)
