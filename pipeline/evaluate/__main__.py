"""`python -m pipeline.evaluate`: how well stored tracks and counts agree with the truth."""

import json
from dataclasses import asdict, astuple
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pipeline.options import Db
from pipeline.query.options import TIMEZONE
from pipeline.values.defaults import DEFAULT_DB
from reid.console import main, new_app
from reid.errors import InputError

if TYPE_CHECKING:
    from pipeline.evaluate.scores import Evaluation

app = new_app()


@app.command()
def evaluate(
    truth: Annotated[
        Path | None, typer.Option(help="An AI City file, a MOTChallenge file, or a folder of those by camera.")
    ] = None,
    counts: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Your own counts: start,end,origin,destination,class,vehicles.")
    ] = None,
    db: Db = DEFAULT_DB,
    protocol: Annotated[
        Literal["all", "cityflow"], typer.Option(help="cityflow drops boxes outside roi.jpg and one-camera vehicles.")
    ] = "all",
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help=f"Of the counts. {TIMEZONE.help}")] = None,
    format: Annotated[Literal["table", "json"], typer.Option()] = "table",
) -> None:
    """Score the tracks against true boxes (IDF1, HOTA, MOTA), or the counts against your own (percent, GEH)."""
    from pipeline.store.engine import Store

    if (truth is None) == (counts is None):
        raise InputError("give either --truth with a file of boxes, or --counts with a CSV of your own counts")
    with Store(db) as store:
        if truth:
            from pipeline.evaluate.scores import evaluate_tracking

            scores = evaluate_tracking(store, truth, protocol)
            typer.echo(json.dumps(asdict(scores), indent=2) if format == "json" else _table(scores))
        elif counts:
            from pipeline.query.survey.accuracy import compare_counts
            from pipeline.query.tables import format_table

            errors = compare_counts(store, counts, timezone=timezone)
            typer.echo(
                json.dumps(list(map(asdict, errors)), indent=2) if format == "json" else format_table(errors, UTC)
            )


def _table(result: "Evaluation") -> str:
    rows = [("across cameras", result.across_cameras), ("within cameras", result.within_cameras)]
    rows += [(f"  {camera}", scores) for camera, scores in result.cameras.items()]
    lines = ["".join(f"{name:>7}" for name in ("IDF1", "IDP", "IDR", "HOTA", "MOTA"))]
    lines += ["".join(f" {value:6.1f}" for value in astuple(scores)) + f"  {name}" for name, scores in rows]
    return "\n".join(lines)


if __name__ == "__main__":
    main(app)
