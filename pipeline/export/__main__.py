"""`python -m pipeline.export`: results for other tools."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.export.video_errors import MissingFootageError
from pipeline.options import Db
from pipeline.values.defaults import DEFAULT_DB
from pipeline.values.wording import count
from reid.console import main, new_app, stderr

app = new_app()

_UNITS = {"crops": "picture", "video": "frame"}


@app.command()
def export(
    format: Annotated[Literal["aicity", "mot", "crops", "video"], typer.Option()],
    out: Annotated[Path, typer.Option(help="A folder; a file for aicity; NAME.mp4 for one video of all cameras.")],
    db: Db = DEFAULT_DB,
) -> None:
    """Write boxes for a tracking benchmark, crops to train Re-ID on, or video with the vehicles drawn in."""
    from pipeline.export.formats import export_results
    from pipeline.store.engine import Store

    try:
        with Store(db) as store:
            written = export_results(store, format, out)
    except MissingFootageError as error:
        stderr.print(f"error: {error}")
        raise typer.Exit(1) from None
    stderr.print(f"Wrote {count(written, _UNITS.get(format, 'row'))} to {out}.")


if __name__ == "__main__":
    main(app)
