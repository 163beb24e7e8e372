"""`python -m pipeline.correct`: overrule the matcher."""

from typing import Annotated, Literal

import typer

from pipeline.options import Db
from pipeline.values.defaults import DEFAULT_DB
from reid.console import main, new_app
from reid.errors import InputError

app = new_app()

USAGE = "same TRACKLET TRACKLET, different TRACKLET TRACKLET, class TRACKLET NAME, undo TRACKLET [TRACKLET], or list"


@app.command()
def correct(
    ruling: Annotated[Literal["same", "different", "class", "undo", "list"], typer.Argument()],
    first: Annotated[int | None, typer.Argument(help="A tracklet's id, as a trajectory lists it.")] = None,
    second: Annotated[str | None, typer.Argument(help="Another tracklet's id, or a class.")] = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Say that two tracklets are the same vehicle or different ones, or give a tracklet's vehicle its class.

    Rematching keeps to it. `undo` takes the one or two tracklets of a ruling, and `list` shows every ruling.
    """
    from pipeline.identity.corrections import correct_class, correct_match
    from pipeline.query.review import list_corrections
    from pipeline.query.trajectory import get_trajectory
    from pipeline.store.engine import Store

    with Store(db) as store:
        match ruling, first, second:
            case "list", None, None:
                for made in list_corrections(store):
                    typer.echo(f"{made.made_at:%Y-%m-%d %H:%M:%SZ}  {made.as_command()}")
            case ("class", int(tracklet), str()) | ("undo", int(tracklet), None):
                vehicle = get_trajectory(store, correct_class(store, tracklet, second))
                typer.echo(f"Tracklet {tracklet} is in vehicle {vehicle.id}, of class {vehicle.vehicle_class}.")
            case "same" | "different" | "undo", int(tracklet), str(other) if other.isdecimal():
                one, two = correct_match(store, tracklet, int(other), None if ruling == "undo" else ruling == "same")
                typer.echo(f"Tracklet {tracklet} is in vehicle {one}, and tracklet {other} in vehicle {two}.")
            case _:
                raise InputError(f"write one of: {USAGE}")


if __name__ == "__main__":
    main(app)
