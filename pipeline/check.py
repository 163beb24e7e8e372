"""`python -m pipeline.check`: find out what is wrong before a long run."""

from pathlib import Path
from typing import Annotated

import typer

from reid.console import main, new_app

app = new_app()


@app.command()
def check(
    cameras: Annotated[Path, typer.Option(metavar="FILE", help="The cameras file.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For a frame of each camera.")] = Path("crosscam-check"),
    db: Annotated[str | None, typer.Option(help="As for a run.")] = None,
    detector: Annotated[str | None, typer.Option(help="As for a run.")] = None,
    reid: Annotated[str | None, typer.Option(help="As for a run.")] = None,
    device: Annotated[str | None, typer.Option(help="As for a run.")] = None,
) -> None:
    """Open each camera, the models and the database, and save a frame of each camera with its region and lines."""
    from pipeline.config import load_site

    site = load_site(cameras, db=db, detector=detector, reid=reid, device=device)

    from pipeline.job.preflight import check_site

    findings = check_site(site, out)
    for finding in findings:
        facts = finding.facts + ([f"see {finding.picture}"] if finding.picture else [])
        typer.echo(", ".join([f"{finding.subject}: {'FAILED' if finding.problems else 'ok'}", *facts]))
        for label, lines in (("problem", finding.problems), ("warning", finding.warnings)):
            for line in lines:
                typer.echo(f"  {label}: {line}")
    raise typer.Exit(1 if any(finding.problems for finding in findings) else 0)


if __name__ == "__main__":
    main(app)
