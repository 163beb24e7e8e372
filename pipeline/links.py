"""`python -m pipeline.links`: the camera link model, as learned from the traffic."""

import typer

from pipeline.options import Db
from pipeline.values.defaults import DEFAULT_DB
from reid.console import main, new_app

app = new_app()


@app.command()
def links(db: Db = DEFAULT_DB) -> None:
    """Print how each two cameras are related, and the learned links in the form of the cameras file."""
    from pipeline.identity.camera_pairs import as_comments, camera_pairs
    from pipeline.identity.learned_links import as_yaml, learned_links
    from pipeline.store.engine import Store

    with Store(db) as store:
        typer.echo(as_comments(camera_pairs(store)) + as_yaml(learned_links(store)))


if __name__ == "__main__":
    main(app)
