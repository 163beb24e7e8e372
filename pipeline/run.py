"""`python -m pipeline.run`: the main job."""

import json
import os
import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from reid.console import main, new_app
from reid.errors import InputError
from reid.runtime.files import replacing

app = new_app()

STOP_SECONDS = 8.0  # after a signal, before the process ends whatever it is waiting for


@app.command()
def run(
    cameras: Annotated[Path, typer.Option(metavar="FILE", help="The cameras file; see configs/cams.yaml.")],
    db: Annotated[str | None, typer.Option(help="A SQLite file or a SQLAlchemy URL.  [default: crosscam.db]")] = None,
    detector: Annotated[str | None, typer.Option(help="A model name or a weights file.  [default: yolo11n]")] = None,
    reid: Annotated[str | None, typer.Option(help="mcf-light, dmnr-light, a checkpoint or an ONNX file.")] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda, cuda:N or torch-cpu.  [default: auto]")] = None,
    min_probability: Annotated[
        float | None, typer.Option(help="The least sure match to accept.  [default: 0.5]")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write counts and timings as JSON.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the cameras over a Ray cluster.")] = None,
) -> None:
    """Follow vehicles across cameras into a database. Options override the same keys in the cameras file."""
    stop = stop_on_signals()

    from pipeline.config import load_site

    site = load_site(
        cameras, db=db, detector=detector, reid=reid, device=device, min_probability=min_probability, ray=ray
    )
    if report:
        _check_report(report, cameras, site.db)

    from pipeline.job.loop import track
    from pipeline.job.progress import progress_display, summary

    with progress_display() as show:
        outcome = track(site, stop=stop, on_progress=show)
    typer.echo(summary(outcome))
    if report:
        with replacing(report) as scratch:
            scratch.write_text(json.dumps(outcome.as_dict(), indent=2) + "\n")
    raise typer.Exit(1 if outcome.failures else 0)


def _check_report(report: Path, cameras: Path, db: str) -> None:
    """Now, rather than after a long run."""
    if report.suffix.lower() != ".json" and report.exists() and (not report.is_file() or report.stat().st_size):
        raise InputError(f"--report would overwrite {report}, which is no report. Name a file such as run.json")
    if report.is_dir() or report.resolve() in (cameras.resolve(), Path(db).resolve()):
        raise InputError(f"--report {report} is a folder or one of the run's own files. Name a file such as run.json")
    folder = next(folder for folder in report.absolute().parents if folder.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {report}: {folder} is not a folder that can be written to")


def stop_on_signals() -> threading.Event:
    """An event that Ctrl-C or SIGTERM sets. A second signal ends the process at once, which is also safe."""
    stop = threading.Event()
    timer = threading.Timer(STOP_SECONDS, _give_up)
    timer.daemon = True

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if not stop.is_set():
            stop.set()
            timer.start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    return stop


def _give_up() -> None:
    os.write(2, b"error: the run did not stop in time. What was stored is sound; the same command carries on.\n")
    os._exit(1)


if __name__ == "__main__":
    main(app)
