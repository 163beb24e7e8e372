"""The routes that show what the cameras saw."""

import threading
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field

from pipeline.export.video_errors import MissingFootageError
from pipeline.query.recordings import recorded_tracklets
from pipeline.query.scope import camera_names
from pipeline.store.backgrounds import load_background
from pipeline.web.parameters import MAX_ID, Db
from reid.errors import InputError

_decoding = threading.Semaphore(2)  # so that a page of requests leaves a run its processors

router = APIRouter()


class OneCamera(BaseModel):
    """A parameter, since an id may hold a slash."""

    model_config = ConfigDict(extra="forbid")

    camera: str = Field(min_length=1, max_length=1000)


@router.get("/background", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def background(store: Db, query: Annotated[OneCamera, Query()]) -> Response:
    """A camera's whole view without its vehicles, at most 960 pixels on a side."""
    with store.reading() as connection:
        camera = camera_names(connection, query.camera)[0]
        if not (jpeg := load_background(connection, camera)):
            from pipeline.export.video_pass import recorded_background  # the decoder is slow to import

            with _decoding:
                jpeg = recorded_background(connection, camera)
    if not jpeg:
        raise HTTPException(404, f"camera {camera} has no picture yet. The next run that examines its video makes one")
    return Response(jpeg, media_type="image/jpeg")


@router.get("/vehicles/{id}/recorded")
def recorded(store: Db, id: int) -> list[int]:
    """The vehicle's tracklets whose recordings still exist, and so can be played."""
    try:
        return recorded_tracklets(store, id)
    except InputError:
        raise HTTPException(404, f"there is no vehicle {id}") from None


@router.get("/tracklets/{id}/video", response_class=Response, responses={200: {"content": {"video/mp4": {}}}})
def video(store: Db, id: Annotated[int, Path(ge=0, le=MAX_ID)]) -> Response:
    """A tracklet's pass. It is made for each request and sent whole, so a page plays it best from a blob."""
    from pipeline.export.video_pass import pass_video

    try:
        with _decoding, store.reading() as connection:
            mp4 = pass_video(connection, id)
    except MissingFootageError as error:
        raise HTTPException(404, str(error)) from None
    if mp4 is None:
        raise HTTPException(404, f"there is no tracklet {id}")
    return Response(mp4, media_type="video/mp4")
