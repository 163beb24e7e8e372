"""The routes for running a site: its cameras, its pictures and signing in."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Request
from fastapi.responses import Response

from pipeline.identity.camera_pairs import PairOfCameras, camera_pairs
from pipeline.query.formats import to_json
from pipeline.query.overview import Overview, Period, describe_site, read_crop, resolve_period
from pipeline.store.engine import Store
from pipeline.store.health import CameraHealth, camera_health
from pipeline.store.periods import site_zone
from pipeline.web.parameters import MAX_ID, Db, Filtered, Zoned

router = APIRouter()


@router.get("/site", response_model=Overview)
def site(store: Db, query: Annotated[Zoned, Query()]) -> Response:
    """The cameras, the roads between them, the values that filters take and the period observed."""
    return json_response(store, describe_site(store), query)


@router.get("/period", response_model=Period)
def period(store: Db, query: Annotated[Filtered, Query()]) -> Response:
    """The moments that `since` and `until` stand for now."""
    return json_response(store, resolve_period(store, **query.filters()), query)


@router.get("/health", response_model=list[CameraHealth])
def health(store: Db, query: Annotated[Zoned, Query()]) -> Response:
    """How each camera is doing."""
    return json_response(store, camera_health(store), query)


@router.get("/camera-pairs")
def pairs(store: Db) -> list[PairOfCameras]:
    """How matching is going between each two cameras."""
    return camera_pairs(store)


@router.get(
    "/tracklets/{id}/crops/{position}", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
def crop(store: Db, id: Annotated[int, Path(ge=0, le=MAX_ID)], position: Annotated[int, Path(ge=0, le=99)]) -> Response:
    """A picture of a tracklet. Position 0 is its best."""
    if (jpeg := read_crop(store, id, position)) is None:
        raise HTTPException(404, f"tracklet {id} has no crop {position}")
    return Response(jpeg, media_type="image/jpeg")


@router.post("/session", status_code=204)
def sign_in(request: Request, response: Response) -> None:
    """Trade the bearer token for a cookie that lasts until the browser closes."""
    secure = request.headers.get("origin", "").startswith("https:")  # true behind a proxy too
    name, value = request.app.state.access.cookie(request)
    response.set_cookie(name, value, httponly=True, samesite="strict", secure=secure)


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response) -> None:
    """Have the browser drop its cookie."""
    response.delete_cookie(request.app.state.access.cookie(request)[0], httponly=True, samesite="strict")


def json_response(store: Store, answer: Any, query: Zoned) -> Response:
    """With its times in the zone that was asked for."""
    with store.reading() as connection:
        return Response(to_json(answer, site_zone(connection, query.timezone)), media_type="application/json")
