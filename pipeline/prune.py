"""`python -m pipeline.prune`: erase vehicles, or old data."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from pipeline.options import Db
from pipeline.values.defaults import DEFAULT_DB
from pipeline.values.wording import count
from reid.console import main, new_app
from reid.errors import InputError

app = new_app()


@app.command()
def prune(
    db: Db = DEFAULT_DB,
    older_than_days: Annotated[float | None, typer.Option(metavar="DAYS", help="Erase what is older.")] = None,
    before: Annotated[
        str | None, typer.Option(metavar="TIME", help="Erase what is earlier. With no zone, it is in the site's.")
    ] = None,
    vehicle: Annotated[list[int] | None, typer.Option(metavar="ID", help="Erase this vehicle. Repeatable.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
) -> None:
    """Erase tracklets with their crops, vectors and index entries, for good. It is safe while a run is writing."""
    if [older_than_days is not None, before is not None, bool(vehicle)].count(True) != 1:
        raise InputError("say what to erase, with one of --older-than-days, --before and --vehicle")
    if older_than_days is not None and not 0 <= older_than_days <= 15_000:
        raise InputError("--older-than-days must be between 0 and 15000")

    from pipeline.job.retention import erase_before, erase_vehicles
    from pipeline.store.engine import Store
    from pipeline.store.periods import site_zone
    from pipeline.store.room import explaining_trouble, release_reserve
    from pipeline.values.times import parse_time

    release_reserve(db)
    with Store(db) as store, explaining_trouble(store):
        if vehicle:
            erased = erase_vehicles(store, vehicle, dry_run)
        elif before is not None:
            with store.reading() as connection:
                zone = site_zone(connection)
            erased = erase_before(store, parse_time(before, zone), dry_run)
        else:
            erased = erase_before(store, datetime.now(UTC) - timedelta(days=older_than_days or 0), dry_run)
    verb = "Would erase" if dry_run else "Erased"
    typer.echo(f"{verb} {count(erased.tracklets, 'tracklet')}, and with them {count(erased.vehicles, 'vehicle')}.")


if __name__ == "__main__":
    main(app)
