"""What a video is to show: which cameras, when, and whom."""

import math
from dataclasses import dataclass, replace

import sqlalchemy as sa

from pipeline.export.frames import camera_ids
from pipeline.query.scope import Scope
from pipeline.store import schema as s
from reid.errors import InputError

MARGIN_SECONDS = 1.0  # shown before a vehicle comes and after it has gone
TIME_SLACK = 0.002  # seconds: boxes' times are stored to the millisecond, and some containers' are no finer


@dataclass(frozen=True)
class Span:
    """A stretch of one camera's time, as Unix times. The end is not included."""

    camera: str
    start: float = -math.inf
    end: float = math.inf
    vehicle: int | None = None
    """The only one to draw."""


def choose_spans(connection: sa.Connection, scope: Scope) -> list[Span]:
    """In order of camera and time. If the scope has a vehicle, they are the times at which it was in view."""
    since = scope.since.timestamp() if scope.since else -math.inf
    until = scope.until.timestamp() if scope.until else math.inf
    if not scope.vehicles:
        return [Span(camera, since, until) for camera in dict.fromkeys(scope.cameras or camera_ids(connection))]

    (vehicle,), t = scope.vehicles, s.tracklets.c
    passes = connection.execute(sa.select(t.camera_id, t.entered_at, t.left_at).where(t.vehicle_id == vehicle)).all()
    spans: list[Span] = []
    for camera, entered, left in sorted(passes):
        if (scope.cameras and camera not in scope.cameras) or left.timestamp() < since or entered.timestamp() >= until:
            continue
        start, end = max(entered.timestamp() - MARGIN_SECONDS, since), min(left.timestamp() + MARGIN_SECONDS, until)
        if spans and spans[-1].camera == camera and start <= spans[-1].end:
            spans[-1] = replace(spans[-1], end=max(end, spans[-1].end))
        else:
            spans.append(Span(camera, start, end, vehicle))
    if not spans:
        raise InputError(
            f"vehicle {vehicle} was not seen by those cameras at that time. "
            f"See where it went with: python -m pipeline.query trajectory {vehicle}"
        )
    return spans
