"""`python -m pipeline.query`: questions about the stored journeys."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import typer

from pipeline.options import Db, SearchDetector, SearchReid
from pipeline.query.options import FILTERS, LOOKALIKES, PHOTOGRAPH, REQUIRED, TIMEZONE, VEHICLES, Option
from pipeline.query.questions import QUESTIONS, Question
from pipeline.values.defaults import DEFAULT_DB
from reid.console import DeviceOption, main, new_app, stderr
from reid.errors import InputError

if TYPE_CHECKING:
    from pipeline.store.engine import Store

TABLE_ROWS = 50  # vehicles in a table unless told: about a screenful

app = new_app("Ask where vehicles went, how long they took and how many there were.")

Format: TypeAlias = Literal["table", "json", "csv", "csv-excel", "geojson"]
_Command: TypeAlias = Callable[..., None]


def _taking(*options: Option) -> Callable[[_Command], _Command]:
    """Give a command these options, which reach it as `**given`, and a database and a format."""

    def parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)

    def decorate(command: _Command) -> _Command:
        added = [parameter("db", Db, DEFAULT_DB)]
        for option in options:
            flags = [f"--{name.replace('_', '-')}" for name in option.names or [option.keyword]]
            flags[0] += f"/--{option.opposite}" if option.opposite else ""
            described = typer.Option(
                *flags, help=option.help, metavar=option.metavar, min=option.minimum, max=option.maximum
            )
            default = inspect.Parameter.empty if option.default is REQUIRED else option.default
            added.append(parameter(option.keyword, Annotated[option.kind, described], default))
        added.append(parameter("format", Annotated[Format, typer.Option()], "table"))
        own = [each for each in inspect.signature(command).parameters.values() if each.kind < each.KEYWORD_ONLY]
        vars(command)["__signature__"] = inspect.Signature([*own, *added])
        command.__annotations__ |= {each.name: each.annotation for each in added}
        return command

    return decorate


@app.command()
@_taking(*VEHICLES, *FILTERS)
def vehicles(
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"By default all; {TABLE_ROWS} in a table.")
    ] = None,
    *,
    db: str,
    format: Format,
    **given: Any,
) -> None:
    """List vehicles, latest first."""
    from pipeline.query.vehicles import Vehicle, stream_vehicles

    shown = TABLE_ROWS if format == "table" and limit is None else None

    def ask(store: "Store") -> Any:
        return stream_vehicles(store, limit=shown + 1 if shown else limit, **given)

    _answer(db, ask, Vehicle, format, given["timezone"], "No vehicles match.", shown)


@app.command()
@_taking(TIMEZONE)
def trajectory(
    id: Annotated[int, typer.Argument(metavar="ID", help="A vehicle's id.")],
    *,
    db: str,
    format: Format,
    timezone: str | None,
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
@_taking(LOOKALIKES, *PHOTOGRAPH, *FILTERS)
def similar(
    image: Annotated[Path | None, typer.Argument(metavar="[IMAGE]", help="A crop, or a whole picture.")] = None,
    tracklet: Annotated[int | None, typer.Option(metavar="ID", help="Search by a stored tracklet instead.")] = None,
    reid: SearchReid = None,
    detector: SearchDetector = None,
    device: DeviceOption = "auto",
    *,
    db: str,
    format: Format,
    crop: bool,
    box: str | None,
    **given: Any,
) -> None:
    """Find the vehicles that look most like a photograph or a tracklet."""
    from pipeline.query.search.similar import Lookalike, find_similar

    def ask(store: "Store") -> Any:
        if tracklet is not None and image is None:
            return find_similar(store, tracklet, **given)
        if image is None or tracklet is not None:
            raise InputError("give either an image or --tracklet ID")
        from pipeline.query.search.photograph import embed_photograph, format_boxes, parse_box

        part = None if box is None else parse_box(box)
        sought = embed_photograph(store, image, crop=crop, box=part, reid=reid, detector=detector, device=device)
        stderr.print(f"Searching with {f'the box {format_boxes(sought.box)}' if sought.box else 'the whole picture'}.")
        if others := format_boxes(*sought.found[1:]):
            stderr.print(f"For another vehicle in it, use --box with one of: {others}")
        return find_similar(store, sought, **given)

    _answer(db, ask, Lookalike, format, given["timezone"], "No vehicles match.")


def _add_command(question: Question) -> None:
    @app.command(question.name, help=question.summary)
    @_taking(*question.all_options, *FILTERS)
    def command(*, db: str, format: Format, **given: Any) -> None:
        meant = question.meant_by(given)
        _answer(db, lambda store: meant.ask(store, given), meant.kind, format, given["timezone"], meant.if_empty)


for each in QUESTIONS:
    _add_command(each)


@app.command()
def reindex(db: Db = DEFAULT_DB) -> None:
    """Build the index behind `similar` again from the database."""
    from pipeline.query.search.index import rebuild_index
    from pipeline.store.engine import Store
    from pipeline.values.wording import count

    with Store(db) as store:
        stderr.print(f"Indexed {count(rebuild_index(store), 'tracklet')}.")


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
    from pipeline.query.locations import place_locations
    from pipeline.query.tables import format_table
    from pipeline.store.engine import Store
    from pipeline.store.periods import site_zone

    with Store(db) as store:
        with store.reading() as connection:
            zone, locations = site_zone(connection, timezone), place_locations(connection)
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
