"""`python -m pipeline.query`: questions about the stored journeys."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import typer

from pipeline.options import Db, SearchDetector, SearchReid
from pipeline.values.defaults import DEFAULT_DB
from reid.console import DeviceOption, main, new_app, stderr
from reid.errors import InputError

if TYPE_CHECKING:
    from pipeline.store.engine import Store

TABLE_ROWS = 50  # vehicles in a table unless told: about a screenful

app = new_app("Ask where vehicles went, how long they took and how many there were.")

Format: TypeAlias = Literal["table", "json", "csv", "geojson"]
FormatOption = Annotated[Format, typer.Option()]
Since = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as '2026-03-02 08:00', 08:00, today or '2h ago'.")
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="A day with no time includes that day.")]
Cameras = Annotated[list[str] | None, typer.Option("--camera", metavar="ID", help="Repeat it, or use commas.")]
Classes = Annotated[list[str] | None, typer.Option("--class", metavar="NAME", help="Such as car, truck or bus.")]
Colours = Annotated[list[str] | None, typer.Option("--colour", "--color", metavar="NAME", help="Such as red.")]
Zone = Annotated[str | None, typer.Option(metavar="ZONE", help="Such as Europe/London. By default the site's, or UTC.")]
Interval = Annotated[str | None, typer.Option(metavar="LENGTH", help="Such as 15m, 1h or 1d. By default, all in one.")]
ByClass = Annotated[bool, typer.Option("--by-class", help="A row for each class.")]


@app.command()
def vehicles(
    db: Db = DEFAULT_DB,
    since: Since = None,
    until: Until = None,
    cameras: Cameras = None,
    classes: Classes = None,
    colours: Colours = None,
    route: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Passed A, and later B.")] = None,
    min_cameras: Annotated[int, typer.Option(min=1, metavar="N", help="Seen by at least this many cameras.")] = 1,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"By default all; {TABLE_ROWS} in a table.")
    ] = None,
    timezone: Zone = None,
    format: FormatOption = "table",
) -> None:
    """List vehicles, latest first."""
    from pipeline.query.vehicles import Vehicle, stream_vehicles

    filters = _filters(since, until, cameras, classes, colours, timezone)
    shown = TABLE_ROWS if format == "table" and limit is None else None
    limit = shown + 1 if shown else limit

    def ask(store: "Store") -> Any:
        return stream_vehicles(store, route=route, min_cameras=min_cameras, limit=limit, **filters)

    _answer(db, ask, Vehicle, format, timezone, "No vehicles match.", shown)


@app.command()
def trajectory(
    id: Annotated[int, typer.Argument(metavar="ID", help="A vehicle's id.")],
    db: Db = DEFAULT_DB,
    timezone: Zone = None,
    format: FormatOption = "table",
) -> None:
    """Show where one vehicle went."""
    from pipeline.query.trajectory import Trajectory, get_trajectory

    def ask(store: "Store") -> Trajectory:
        journey = get_trajectory(store, id)
        if journey.id != id:
            stderr.print(f"{id} is now part of vehicle {journey.id}.")
        return journey

    _answer(db, ask, Trajectory, format, timezone)


@app.command()
def similar(
    image: Annotated[Path | None, typer.Argument(metavar="[IMAGE]", help="A crop, or a whole picture.")] = None,
    tracklet: Annotated[int | None, typer.Option(metavar="ID", help="Search by a stored tracklet instead.")] = None,
    db: Db = DEFAULT_DB,
    since: Since = None,
    until: Until = None,
    cameras: Cameras = None,
    classes: Classes = None,
    colours: Colours = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N")] = 10,
    crop: Annotated[bool, typer.Option("--crop", help="IMAGE is one vehicle already: look for none in it.")] = False,
    box: Annotated[str | None, typer.Option(metavar="X1,Y1,X2,Y2", help="Search for this part of IMAGE.")] = None,
    reid: SearchReid = None,
    detector: SearchDetector = None,
    device: DeviceOption = "auto",
    timezone: Zone = None,
    format: FormatOption = "table",
) -> None:
    """Find the vehicles that look most like a photograph or a tracklet."""
    from pipeline.query.search.similar import Lookalike, find_similar

    def ask(store: "Store") -> Any:
        filters = _filters(since, until, cameras, classes, colours, timezone)
        if tracklet is not None and image is None:
            return find_similar(store, tracklet, limit=limit, **filters)
        if image is None or tracklet is not None:
            raise InputError("give either an image or --tracklet ID")
        from pipeline.query.search.photograph import embed_photograph, format_boxes, parse_box

        part = None if box is None else parse_box(box)
        sought = embed_photograph(store, image, crop=crop, box=part, reid=reid, detector=detector, device=device)
        stderr.print(f"Searching with {f'the box {format_boxes(sought.box)}' if sought.box else 'the whole picture'}.")
        if others := format_boxes(*sought.found[1:]):
            stderr.print(f"For another vehicle in it, use --box with one of: {others}")
        return find_similar(store, sought, limit=limit, **filters)

    _answer(db, ask, Lookalike, format, timezone, "No vehicles match.")


@app.command()
def flows(
    db: Db = DEFAULT_DB,
    since: Since = None,
    until: Until = None,
    interval: Interval = None,
    by_class: ByClass = False,
    hops: Annotated[bool, typer.Option("--hops", help="From each camera to the next, not first to last.")] = False,
    cameras: Cameras = None,
    classes: Classes = None,
    colours: Colours = None,
    timezone: Zone = None,
    format: FormatOption = "table",
) -> None:
    """Count trips between cameras, with their travel times."""
    from pipeline.query.flows import Flow, measure_flows

    filters = _filters(since, until, cameras, classes, colours, timezone)

    def ask(store: "Store") -> Any:
        return measure_flows(store, interval=interval, by_class=by_class, hops=hops, **filters)

    _answer(db, ask, Flow, format, timezone, "There is no footage in that period.")


@app.command()
def counts(
    db: Db = DEFAULT_DB,
    since: Since = None,
    until: Until = None,
    interval: Interval = None,
    by_class: ByClass = False,
    cameras: Cameras = None,
    classes: Classes = None,
    colours: Colours = None,
    timezone: Zone = None,
    format: FormatOption = "table",
) -> None:
    """Count the vehicles that passed each camera, by direction."""
    from pipeline.query.counts import Count, count_vehicles

    filters = _filters(since, until, cameras, classes, colours, timezone)

    def ask(store: "Store") -> Any:
        return count_vehicles(store, interval=interval, by_class=by_class, **filters)

    _answer(db, ask, Count, format, timezone, "There is no footage in that period.")


@app.command()
def reindex(db: Db = DEFAULT_DB) -> None:
    """Build the index behind `similar` again from the database."""
    from pipeline.query.search.index import rebuild_index
    from pipeline.store.engine import Store
    from pipeline.values.wording import count

    with Store(db) as store:
        stderr.print(f"Indexed {count(rebuild_index(store), 'tracklet')}.")


def _filters(*values: str | list[str] | None) -> dict[str, Any]:
    return dict(zip(("since", "until", "cameras", "classes", "colours", "timezone"), values, strict=True))


def _answer(
    db: str,
    ask: Callable[["Store"], Any],
    kind: type[Any],
    format: Format,
    timezone: str | None,
    if_empty: str = "",
    table_rows: int | None = None,
) -> None:
    from pipeline.query.formats import started, write_answer
    from pipeline.query.locations import camera_locations
    from pipeline.query.tables import format_table
    from pipeline.store.engine import Store
    from pipeline.store.periods import site_zone

    with Store(db) as store:
        with store.reading() as connection:
            zone, locations = site_zone(connection, timezone), camera_locations(connection)
        answer = ask(store)
        if not isinstance(answer, kind):
            answer = started(answer)
        if format != "table":
            sys.stdout.writelines(write_answer(answer, kind, format, zone, locations))
        elif isinstance(answer, kind):
            print(format_table(answer, zone))
        elif answer:
            rows = list(answer)
            print(format_table(rows[:table_rows], zone))
            if table_rows and rows[table_rows:]:
                stderr.print(f"These are the latest {table_rows}. For more, use --limit or --format csv.")
        if not answer:
            stderr.print(if_empty)


if __name__ == "__main__":
    main(app)
