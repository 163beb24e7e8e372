"""`python -m pipeline.correct`: overrule the matcher."""

from typing import Annotated, Literal

import typer

from pipeline.options import Db
from pipeline.values.defaults import DEFAULT_DB
from reid.console import main, new_app

app = new_app()

Tracklet = Annotated[int, typer.Argument(help="A tracklet's id, as a trajectory lists it.")]


@app.command()
def correct(
    ruling: Annotated[Literal["same", "different", "undo"], typer.Argument()],
    first: Tracklet,
    second: Tracklet,
    db: Db = DEFAULT_DB,
) -> None:
    """Say that two tracklets are the same vehicle or different ones, or undo that. Rematching keeps to it."""
    from pipeline.identity.corrections import correct_match
    from pipeline.store.engine import Store

    with Store(db) as store:
        vehicles = correct_match(store, first, second, None if ruling == "undo" else ruling == "same")
    typer.echo(f"Tracklet {first} is in vehicle {vehicles[0]}, and tracklet {second} in vehicle {vehicles[1]}.")


if __name__ == "__main__":
    main(app)
