"""The routes for reviewing matches and correcting them."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field

from pipeline.identity.corrections import correct_class, correct_match
from pipeline.query.review import (
    Correction,
    DoubtfulMatch,
    ReviewedTracklet,
    describe_tracklets,
    doubtful_matches,
    list_corrections,
)
from pipeline.web.operation import json_response
from pipeline.web.parameters import MAX_ID, Db, Zoned

router = APIRouter()


class ReviewQuery(Zoned):
    limit: int = Field(100, ge=1, le=1000)


class CorrectionQuery(Zoned):
    vehicle: int | None = None
    limit: int | None = Field(None, ge=1, le=MAX_ID)


class TrackletQuery(Zoned):
    id: list[Annotated[int, Field(ge=0, le=MAX_ID)]] = Field(max_length=1000)


class Ruling(BaseModel):
    """A person's word on two tracklets."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    first: int
    second: int
    same: bool | None
    """null withdraws an earlier ruling."""
    expected: bool | None = None
    """If given, the ruling that you saw, or null for none. If another is stored, the answer is 409."""


class ClassRuling(BaseModel):
    """A person's word on the class of a tracklet's vehicle."""

    model_config = Ruling.model_config

    tracklet: int
    vehicle_class: str | None = Field(max_length=1000)
    """null withdraws an earlier ruling."""
    expected: str | None = None
    """As for two tracklets."""


@router.get("/review", response_model=list[DoubtfulMatch])
def review(store: Db, query: Annotated[ReviewQuery, Query()]) -> Response:
    """Doubtful matches that nobody has ruled on, latest first."""
    return json_response(store, doubtful_matches(store, query.limit), query)


@router.get("/tracklets", response_model=list[ReviewedTracklet])
def tracklets(store: Db, query: Annotated[TrackletQuery, Query()]) -> Response:
    """Those of these tracklets that are stored, each with the vehicle that it is in now."""
    return json_response(store, describe_tracklets(store, query.id), query)


@router.get("/corrections", response_model=list[Correction])
def corrections(store: Db, query: Annotated[CorrectionQuery, Query()]) -> Response:
    """The rulings in force, latest first."""
    return json_response(store, list_corrections(store, query.vehicle, query.limit), query)


@router.post("/corrections")
def rule_on_match(store: Db, ruling: Ruling) -> tuple[int, int]:
    """Rule that two tracklets are, or are not, one vehicle. Returns the vehicles that they are then in."""
    return correct_match(store, **ruling.model_dump(exclude_unset=True))


@router.post("/class-corrections")
def rule_on_class(store: Db, ruling: ClassRuling) -> int:
    """Rule on the class of a tracklet's vehicle. Returns that vehicle."""
    return correct_class(store, **ruling.model_dump(exclude_unset=True))
