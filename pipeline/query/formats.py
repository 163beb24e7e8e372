"""Answers as JSON, CSV and GeoJSON: the same text on the command line and over HTTP."""

import csv
import dataclasses
import io
import json
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from functools import partial
from itertools import chain
from typing import Any, Literal, TypeAlias

from pipeline.query.geojson import to_features
from pipeline.query.locations import Places
from pipeline.query.trajectory import Trajectory, TrajectoryTracklet
from pipeline.values.escaping import csv_cell

DataFormat: TypeAlias = Literal["json", "csv", "csv-excel", "geojson"]


def write_answer(
    answer: Iterable[Any] | Trajectory,
    kind: type,
    format: DataFormat,
    zone: tzinfo,
    locations: Places,
) -> Iterator[str]:
    """Pieces of text for a trajectory, or for records of the dataclass `kind`. Bad input raises before the first."""
    if isinstance(answer, Trajectory):
        if format == "json":
            return iter([to_json(answer, zone), "\n"])
        answer, kind = ([answer] if format == "geojson" else []) + [*answer.visits], TrajectoryTracklet
    if format in ("csv", "csv-excel"):
        write = _csv if format == "csv" else _csv_for_spreadsheets
        return write(started(answer), [field.name for field in dataclasses.fields(kind)], zone)
    if format == "json":
        return _json_list(started(answer), zone, "[", "]\n")
    features = started(to_features(answer, locations))
    return _json_list(features, zone, '{"type": "FeatureCollection", "features": [', "]}\n")


def to_json(value: Any, zone: tzinfo) -> str:
    """Dataclasses become objects, and times ISO 8601 in `zone`."""
    return json.dumps(value, default=partial(_plain, zone=zone), ensure_ascii=False)


def started(records: Iterable[Any]) -> Iterable[Any]:
    """The same records, falsy if there are none. The first is fetched now: a generator checks its input only then."""
    rest = iter(records)
    first = next(rest, None)
    return () if first is None else chain([first], rest)


def _plain(value: Any, zone: tzinfo) -> Any:
    return value.astimezone(zone).isoformat(timespec="milliseconds") if isinstance(value, datetime) else vars(value)


def _json_list(records: Iterable[Any], zone: tzinfo, opening: str, closing: str) -> Iterator[str]:
    yield opening
    separator = "\n"
    for record in records:
        yield separator + to_json(record, zone)
        separator = ",\n"
    yield closing if separator == "\n" else f"\n{closing}"


def _csv(records: Iterable[Any], columns: list[str], zone: tzinfo) -> Iterator[str]:
    for row in chain([columns], (vars(record).values() for record in records)):
        yield _csv_line(row, zone)


def _csv_for_spreadsheets(records: Iterable[Any], columns: list[str], zone: tzinfo) -> Iterator[str]:
    """They take a file with no byte order mark for a local code page, and a time with an offset for text."""

    def local(value: Any) -> Any:
        return f"{value.astimezone(zone):%Y-%m-%d %H:%M:%S}" if isinstance(value, datetime) else value

    yield "\N{BYTE ORDER MARK}" + _csv_line([*columns, "timezone"], zone)
    for record in records:
        yield _csv_line([*map(local, vars(record).values()), str(zone)], zone)


def _csv_line(row: Iterable[Any], zone: tzinfo) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow([csv_cell(_flat(value, zone)) for value in row])
    return line.getvalue()


def _flat(value: Any, zone: tzinfo) -> Any:
    if isinstance(value, datetime):
        return _plain(value, zone)
    if isinstance(value, dict):
        return to_json(value, zone)
    return " > ".join(value) if isinstance(value, tuple) else value
