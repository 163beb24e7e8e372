"""`python -m pipeline.evaluate`: how well stored tracks agree with ground truth."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.options import Db
from pipeline.values.defaults import DEFAULT_DB
from reid.console import main, new_app

app = new_app()


@app.command()
def evaluate(
    truth: Annotated[Path, typer.Option(help="An AI City file, a MOTChallenge file, or a folder of those by camera.")],
    db: Db = DEFAULT_DB,
    protocol: Annotated[
        Literal["all", "cityflow"], typer.Option(help="cityflow drops boxes outside roi.jpg and one-camera vehicles.")
    ] = "all",
    format: Annotated[Literal["table", "json"], typer.Option()] = "table",
) -> None:
    """Print IDF1, IDP, IDR, HOTA and MOTA in percent, across cameras and within them."""
    from pipeline.evaluate.scores import evaluate_tracking
    from pipeline.store.engine import Store

    with Store(db) as store:
        result = evaluate_tracking(store, truth, protocol)
    if format == "json":
        typer.echo(json.dumps(asdict(result), indent=2))
        return
    rows = [("across cameras", result.across_cameras), ("within cameras", result.within_cameras)]
    typer.echo("".join(f"{name:>7}" for name in ("IDF1", "IDP", "IDR", "HOTA", "MOTA")))
    for name, scores in rows + [(f"  {camera}", scores) for camera, scores in result.cameras.items()]:
        typer.echo("".join(f" {value:6.1f}" for value in astuple(scores)) + f"  {name}")


if __name__ == "__main__":
    main(app)
