"""`python -m pipeline.lines`: count over new or moved lines, with no video."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.values.wording import count
from reid.console import main, new_app

app = new_app()


@app.command()
def lines(
    cameras: Annotated[Path, typer.Option(metavar="FILE", help="The cameras file.")],
    db: Annotated[str | None, typer.Option(metavar="DB", help="By default, the one in the cameras file.")] = None,
) -> None:
    """Store the cameras file's lines, and find their crossings in the stored boxes. A run may be going on."""
    from pipeline.config import load_site
    from pipeline.store.engine import Store
    from pipeline.store.lines import apply_lines

    site = load_site(cameras, find_sources=False, db=db)
    with Store(site.db) as store:
        changed, removed = apply_lines(store, site)
    typer.echo(f"{count(len(site.lines), 'line')}: {len(changed):,} new or moved, and {len(removed):,} removed.")


if __name__ == "__main__":
    main(app)
