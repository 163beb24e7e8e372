"""`python -m pipeline.rematch`: match stored tracklets again."""

from typing import Annotated

import typer

from pipeline.options import Db
from pipeline.values.defaults import DEFAULT_DB
from pipeline.values.wording import count
from reid.console import DeviceOption, main, new_app

app = new_app()


@app.command()
def rematch(
    db: Db = DEFAULT_DB,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Leave earlier tracklets as they are.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Leave later tracklets as they are.")] = None,
    min_probability: Annotated[float | None, typer.Option(help="The least sure match to accept.")] = None,
    reid: Annotated[str | None, typer.Option(help="Embed the stored crops again with this model.")] = None,
    device: DeviceOption = "auto",
) -> None:
    """Solve a period again with hindsight and no video. Corrections hold, and unchanged vehicles keep their ids."""
    from pipeline.identity.rematch import match_again
    from pipeline.store.engine import Store

    with Store(db) as store:
        done = match_again(store, since, until, min_probability=min_probability, reid=reid, device=device)
    embedded = f"Embedded {count(done.embedded, 'tracklet')} again. " if done.embedded else ""
    typer.echo(f"{embedded}Matched {count(done.tracklets, 'tracklet')} again; {done.changed:,} changed vehicle.")


if __name__ == "__main__":
    main(app)
