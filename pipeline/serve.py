"""`python -m pipeline.serve`: the web page and the HTTP API."""

import signal
from typing import Annotated

import typer

from pipeline.options import Db, SearchDetector, SearchReid
from pipeline.values.defaults import DEFAULT_DB
from reid.console import DeviceOption, main, new_app

app = new_app()


@app.command()
def serve(
    db: Db = DEFAULT_DB,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 serves other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="CROSSCAM_TOKEN",
            help="Prefer the variable: other users can see a command line.  [default: a new one at each start]",
        ),
    ] = None,
    show_token: Annotated[
        bool, typer.Option("--show-token", help="Print the token that your running server made, and exit.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that browsers use for this server or its proxy.")
    ] = None,
    reid: SearchReid = None,
    detector: SearchDetector = None,
    device: DeviceOption = "auto",
) -> None:
    """Browse journeys, flows and camera health in a web page. It can run while cameras are being followed."""
    if show_token:
        from pipeline.web.tokens import read_token

        typer.echo(read_token(host, port))
        return

    from pipeline.store.engine import Store
    from pipeline.web import server

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `kill` too removes the token's file
    with Store(db) as store:
        server.serve(
            store, host, port, token=token, allowed_hosts=allow_host or (), reid=reid, detector=detector, device=device
        )


if __name__ == "__main__":
    main(app)
