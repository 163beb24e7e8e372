"""The routes that answer what `pipeline.query` answers."""

import io
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from datetime import timedelta
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response, StreamingResponse
from pydantic import Field
from starlette.types import Receive, Scope, Send

from pipeline.query.formats import write_answer
from pipeline.query.locations import place_locations
from pipeline.query.options import LOOKALIKES, PHOTOGRAPH, VEHICLES, Option
from pipeline.query.questions import QUESTIONS, Question
from pipeline.query.search.photograph import embed_photograph, format_boxes, parse_box
from pipeline.query.search.similar import Lookalike, find_similar
from pipeline.query.trajectory import Trajectory, get_trajectory
from pipeline.query.vehicles import Vehicle, stream_vehicles
from pipeline.store.engine import Store
from pipeline.store.periods import site_zone
from pipeline.values.times import utc
from pipeline.web.parameters import Db, Filtered, Formatted, taking
from reid.errors import InputError

MAX_PAGE = 10_000  # vehicles

_PAGING = (
    Option("limit", int | None, "With one, a `Link` header leads to the next page.", minimum=1, maximum=MAX_PAGE),
    Option("after", Annotated[str, Field(pattern=r"^\d{1,17}-\d{1,18}$")] | None, "From a `Link` header."),
)
_MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv",
    "csv-excel": "text/csv",
    "geojson": "application/geo+json",
}
_MICROSECOND = timedelta(microseconds=1)
_IMAGE_BODY = {"required": True, "content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}
_one_photograph = threading.Lock()  # a decoded one can take hundreds of megabytes

router = APIRouter(responses={200: {"content": {"text/csv": {}, "application/geo+json": {}}}})


@router.get("/vehicles", response_model=list[Vehicle])
@taking(*VEHICLES, *_PAGING)
def vehicles(store: Db, query: Filtered, request: Request) -> Response:
    """The vehicles that were in view during the period, latest arrival first."""
    given = query.given()
    limit, after = given.pop("limit"), given.pop("after")
    if after:
        microseconds, id = map(int, after.split("-"))
        after = utc(0) + microseconds * _MICROSECOND, id
    found = stream_vehicles(store, limit=limit and limit + 1, after=after, **given)
    if not limit:
        return _respond(store, found, Vehicle, query)
    page = list(found)
    response = _respond(store, page[:limit], Vehicle, query)
    if len(page) > limit:
        cursor = f"{(page[-2].first_seen - utc(0)) // _MICROSECOND}-{page[-2].id}"
        response.headers["Link"] = f'<?{request.url.include_query_params(after=cursor).query}>; rel="next"'
    return response


@router.get("/vehicles/{id}", response_model=Trajectory)
def trajectory(store: Db, id: int, query: Annotated[Formatted, Query()]) -> Response:
    """Where one vehicle went. A retired id gives the vehicle that it became part of."""
    try:
        journey = get_trajectory(store, id)
    except InputError:
        raise HTTPException(404, f"there is no vehicle {id}") from None
    return _respond(store, journey, Trajectory, query)


def _add_route(question: Question) -> None:
    row: Any = question.kind | question.by_interval.kind if question.by_interval else question.kind

    @router.get(f"/{question.name}", name=question.name, description=question.summary, response_model=list[row])
    @taking(*question.all_options)
    def route(store: Db, query: Filtered) -> Response:
        meant = question.meant_by(query.given())
        return _respond(store, meant.ask(store, query.given()), meant.kind, query)


for each in QUESTIONS:
    _add_route(each)


@router.get("/tracklets/{id}/similar", response_model=list[Lookalike])
@taking(LOOKALIKES)
def similar_to_tracklet(store: Db, id: int, query: Filtered) -> Response:
    """The other vehicles that look most like a tracklet."""
    return _respond(store, find_similar(store, id, **query.given()), Lookalike, query)


@router.post("/similar", response_model=list[Lookalike], openapi_extra={"requestBody": _IMAGE_BODY})
@taking(LOOKALIKES, *PHOTOGRAPH)
async def similar_to_photograph(store: Db, query: Filtered, request: Request) -> Response:
    """The vehicles that look most like the image that is the request's body. The image is not kept.

    The header `Crosscam-Box` gives the part that was searched for, and `Crosscam-Found` every vehicle found in it.
    `Crosscam-Missed` is true if the detector looked and found none.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the image itself as the body, as curl --data-binary @car.jpg does")
    upload = io.BytesIO(await request.body())

    def search() -> Response:
        given = query.given()
        crop, typed = given.pop("crop"), given.pop("box")
        box = parse_box(typed) if typed else None
        with _one_photograph:
            sought = embed_photograph(store, upload, crop=crop, box=box, **request.app.state.models)
        response = _respond(store, find_similar(store, sought, **given), Lookalike, query)
        response.headers["Crosscam-Box"] = format_boxes(sought.box)
        response.headers["Crosscam-Found"] = format_boxes(*sought.found)
        response.headers["Crosscam-Missed"] = str(sought.missed).lower()
        return response

    return await run_in_threadpool(search)


def _respond(store: Store, answer: Iterable[Any] | Trajectory, kind: type, query: Formatted) -> Response:
    with store.reading() as connection:
        zone, locations = site_zone(connection, query.timezone), place_locations(connection)
    pieces = write_answer(answer, kind, query.format, zone, locations)
    if isinstance(answer, Generator):
        return _Download(pieces, _MEDIA_TYPES[query.format], answer.close)
    return Response("".join(pieces), media_type=_MEDIA_TYPES[query.format])


class _Download(StreamingResponse):
    """Ends its read of the database even if the client gives up. An open read keeps erased rows on the disk."""

    def __init__(self, pieces: Iterator[str], media_type: str, close: Callable[[], None]) -> None:
        batches = iter(lambda: "".join(islice(pieces, 1000)), "")  # each piece would cost a trip to a thread
        super().__init__(batches, media_type=media_type)
        self._close = close

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._close()
