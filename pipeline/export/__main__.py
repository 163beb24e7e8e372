"""`python -m pipeline.export`: results for other tools."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.export.video_errors import MissingFootageError
from pipeline.options import Db
from pipeline.query.options import SINCE, TIMEZONE, UNTIL
from pipeline.values.defaults import DEFAULT_DB
from pipeline.values.wording import count
from reid.console import main, new_app, stderr

app = new_app()

_UNITS = {"crops": "picture", "video": "frame", "report": "sheet"}


@app.command()
def export(
    format: Annotated[Literal["aicity", "mot", "crops", "video", "report"], typer.Option()],
    out: Annotated[
        Path, typer.Option(help="A folder; a file for aicity or report; NAME.mp4 for one video of all cameras.")
    ],
    db: Db = DEFAULT_DB,
    vehicle: Annotated[int | None, typer.Option(metavar="ID", help="For video: only this vehicle's passes.")] = None,
    cameras: Annotated[
        list[str] | None, typer.Option("--camera", metavar="ID", help="Repeat it, or use commas.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=SINCE.help)] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help=UNTIL.help)] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help=TIMEZONE.help)] = None,
    counts: Annotated[Path | None, typer.Option(metavar="CSV", help="For report: your own, to check against.")] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="For report: its heading.")] = None,
) -> None:
    """Write a survey's workbook, video with the counts drawn in, boxes for a benchmark, or crops to train on."""
    from pipeline.export.formats import export_results
    from pipeline.store.engine import Store

    try:
        with Store(db) as store:
            written = export_results(
                store,
                format,
                out,
                vehicle=vehicle,
                cameras=cameras,
                since=since,
                until=until,
                timezone=timezone,
                counts=counts,
                title=title,
            )
    except MissingFootageError as error:
        stderr.print(f"error: {error}")
        raise typer.Exit(1) from None
    stderr.print(f"Wrote {count(written, _UNITS.get(format, 'row'))} to {out}.")


if __name__ == "__main__":
    main(app)
