"""`python -m pipeline.demo`: see vehicles followed across cameras, with no footage of your own."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from reid.console import DeviceOption, main, new_app, stderr
from reid.errors import InputError

app = new_app()

USUAL_PORT = 8000


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For videos and results.")] = Path("crosscam-demo"),
    detector: Annotated[
        str | None,
        typer.Option(metavar="D", help="A model name or a weights file.  [default: yolo11n, or else DETR]"),
    ] = None,
    device: DeviceOption = "auto",
    serve: Annotated[
        bool | None, typer.Option(help="End by serving the web page.  [default: only in a terminal]")
    ] = None,
) -> None:
    """Draw a street with three cameras, follow its vehicles, and score the result against the truth."""
    from pipeline.demo.running import run_demo
    from pipeline.demo.summary import summarise
    from pipeline.store.engine import Store

    result = run_demo(out, detector, device)
    with Store(result.db) as store:
        typer.echo(summarise(store, result))
        if sys.stdout.isatty() if serve is None else serve:
            from pipeline.web import server

            stderr.print()
            try:
                server.serve(store, port=USUAL_PORT, device=device)
            except InputError:  # it is taken
                server.serve(store, port=0, device=device)


if __name__ == "__main__":
    main(app)
