"""The routes behind the line editor."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field

from pipeline.config.settings import Lines, Text
from pipeline.query.options import BY_CLASS
from pipeline.query.survey.drawing import CameraLines, Preview, describe_lines, preview_lines
from pipeline.web.operation import json_response
from pipeline.web.parameters import Db, Filtered, taking

MAX_DRAFT_CAMERAS = 50

router = APIRouter()


class LinesQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    camera: list[str] = []
    tracks: int = 0
    """How many recent tracks to give for each camera."""


class Drafts(BaseModel):
    """Lines that are being drawn."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    cameras: dict[Text, Lines] = Field(max_length=MAX_DRAFT_CAMERAS)
    """By camera, its `lines` as in the cameras file. They stand in for all of that camera's stored lines."""


@router.get("/lines")
def lines(store: Db, query: Annotated[LinesQuery, Query()]) -> list[CameraLines]:
    """Each camera's lines, region and recent tracks, in fractions of the frame."""
    return describe_lines(store, cameras=query.camera, tracks=query.tracks)


@router.post("/lines/preview", response_model=Preview)
@taking(BY_CLASS)
def preview(store: Db, drafts: Drafts, query: Filtered) -> Response:
    """The crossings and movements that these lines would give. Nothing is stored."""
    return json_response(store, preview_lines(store, drafts.cameras, **query.given()), query)
