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
from starlette.types import Receive, Scope, Send

from pipeline.query.counts import Count, count_vehicles
from pipeline.query.flows import Flow, measure_flows
from pipeline.query.formats import write_answer
from pipeline.query.locations import camera_locations
from pipeline.query.search.photograph import embed_photograph, format_boxes, parse_box
from pipeline.query.search.similar import Lookalike, find_similar
from pipeline.query.trajectory import Trajectory, get_trajectory
from pipeline.query.trips import Trip, find_trips
from pipeline.query.vehicles import Vehicle, stream_vehicles
from pipeline.store.engine import Store
from pipeline.store.periods import site_zone
from pipeline.values.times import utc
from pipeline.web.parameters import (
    CountQuery,
    Db,
    FlowQuery,
    Formatted,
    PhotographQuery,
    SimilarQuery,
    TripQuery,
    VehicleQuery,
)
from reid.errors import InputError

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
def vehicles(store: Db, query: Annotated[VehicleQuery, Query()], request: Request) -> Response:
    """The vehicles that were in view during the period, latest arrival first."""
    after = None
    if query.after:
        microseconds, id = map(int, query.after.split("-"))
        after = utc(0) + microseconds * _MICROSECOND, id
    limit = query.limit and query.limit + 1
    found = stream_vehicles(
        store, route=query.route, min_cameras=query.min_cameras, limit=limit, after=after, **query.filters()
    )
    if not query.limit:
        return _respond(store, found, Vehicle, query)
    page = list(found)
    response = _respond(store, page[: query.limit], Vehicle, query)
    if len(page) > query.limit:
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


@router.get("/flows", response_model=list[Flow])
def flows(store: Db, query: Annotated[FlowQuery, Query()]) -> Response:
    """Trips between cameras, with their travel times."""
    rows = measure_flows(store, interval=query.interval, by_class=query.by_class, hops=query.hops, **query.filters())
    return _respond(store, rows, Flow, query)


@router.get("/trips", response_model=list[Trip])
def trips(store: Db, query: Annotated[TripQuery, Query()]) -> Response:
    """The trips behind one row of the flows, latest first."""
    rows = find_trips(store, query.origin, query.destination, hops=query.hops, limit=query.limit, **query.filters())
    return _respond(store, rows, Trip, query)


@router.get("/counts", response_model=list[Count])
def counts(store: Db, query: Annotated[CountQuery, Query()]) -> Response:
    """The vehicles that passed each camera, by direction."""
    rows = count_vehicles(store, interval=query.interval, by_class=query.by_class, **query.filters())
    return _respond(store, rows, Count, query)


@router.get("/tracklets/{id}/similar", response_model=list[Lookalike])
def similar_to_tracklet(store: Db, id: int, query: Annotated[SimilarQuery, Query()]) -> Response:
    """The other vehicles that look most like a tracklet."""
    return _respond(store, find_similar(store, id, limit=query.limit, **query.filters()), Lookalike, query)


@router.post("/similar", response_model=list[Lookalike], openapi_extra={"requestBody": _IMAGE_BODY})
async def similar_to_photograph(store: Db, query: Annotated[PhotographQuery, Query()], request: Request) -> Response:
    """The vehicles that look most like the image that is the request's body. The image is not kept.

    The header `Crosscam-Box` gives the part that was searched for, and `Crosscam-Found` every vehicle found in it.
    `Crosscam-Missed` is true if the detector looked and found none.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the image itself as the body, as curl --data-binary @car.jpg does")
    upload = io.BytesIO(await request.body())

    def search() -> Response:
        box = parse_box(query.box) if query.box else None
        with _one_photograph:
            sought = embed_photograph(store, upload, crop=query.crop, box=box, **request.app.state.models)
        response = _respond(store, find_similar(store, sought, limit=query.limit, **query.filters()), Lookalike, query)
        response.headers["Crosscam-Box"] = format_boxes(sought.box)
        response.headers["Crosscam-Found"] = format_boxes(*sought.found)
        response.headers["Crosscam-Missed"] = str(sought.missed).lower()
        return response

    return await run_in_threadpool(search)


def _respond(store: Store, answer: Iterable[Any] | Trajectory, kind: type, query: Formatted) -> Response:
    with store.reading() as connection:
        zone, locations = site_zone(connection, query.timezone), camera_locations(connection)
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
