"""The log of changes as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from datetime import UTC
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Header, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from pipeline.query.events import last_event_id, read_events
from pipeline.query.formats import to_json
from pipeline.store.engine import Store
from pipeline.web.parameters import MAX_ID, Db
from reid.errors import InputError

POLL_SECONDS = 0.3  # the writer is another process; a look that finds nothing costs a fraction of a millisecond
KEEPALIVE_SECONDS = 15  # proxies close a connection that is silent for a minute


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


router = APIRouter()


@router.get("/events", response_class=EventStream)
def events(
    store: Db,
    request: Request,
    after: Annotated[int | None, Query(ge=0, le=MAX_ID, description="An event's id, or 0. By default, now.")] = None,
    follow: Annotated[bool, Query(description="Keep the connection open for new events.")] = True,
    resume: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, le=MAX_ID)] = None,
) -> EventStream:
    """Each sighting, match, merge and erasure in order of commit. `Last-Event-ID` overrides `after`."""
    start = next(id for id in (resume, after, last_event_id(store)) if id is not None)
    try:
        read_events(store, start, limit=1)
    except InputError as error:
        raise HTTPException(410, str(error)) from None
    return EventStream(_follow(store, start, follow, request.app.state.stopping), headers={"X-Accel-Buffering": "no"})


async def _follow(store: Store, after: int, follow: bool, stopping: Callable[[], bool]) -> AsyncIterator[str]:
    yield f"retry: 2000\nid: {after}\n\n"  # so that a client that is cut off before the first event misses nothing
    last_sent = time.monotonic()
    while not stopping():
        try:
            batch = await run_in_threadpool(read_events, store, after)
        except (sa.exc.OperationalError, InputError):  # the client is told why when it connects again
            return
        if batch:
            after, last_sent = batch[-1].id, time.monotonic()
            yield "".join(f"id: {event.id}\nevent: {event.kind}\ndata: {to_json(event, UTC)}\n\n" for event in batch)
            continue
        if not follow:
            return
        if time.monotonic() - last_sent > KEEPALIVE_SECONDS:
            last_sent = time.monotonic()
            yield ":\n\n"
        await asyncio.sleep(POLL_SECONDS)
