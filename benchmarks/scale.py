"""`python -m benchmarks.scale --db URL`: how many cameras the matcher and the database keep up with.

Simulated tracklets of real size go through the functions that a run uses, a second's worth at a time.
"""

import resource
from itertools import islice
from typing import Annotated

import numpy as np
import sqlalchemy as sa
import typer

from benchmarks.feeding import feed_live, open_site
from benchmarks.judging import identity_errors
from benchmarks.simulator import Scenario, simulate
from pipeline.identity.online import OnlineMatching
from pipeline.matching.values import Decision
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.values.defaults import DEFAULT_MIN_PROBABILITY
from reid.console import main, new_app
from reid.embedder import Embedder

REPORT_SECONDS = 120

app = new_app()


@app.command()
def scale(
    db: Annotated[str, typer.Option(help="A new, empty database.")],
    cameras: int = 1000,
    seconds: Annotated[int, typer.Option(help="Of traffic. The matcher's memory is full after 2,000.")] = 600,
    located: bool = True,
) -> None:
    traffic = simulate(Scenario(cameras=cameras, seconds=seconds, gap_seconds=3.6, seed=1))
    embedder = Embedder.load()
    with Store(db, create=True) as store:
        run, total = open_site(store, traffic, embedder.fingerprint, located), 0
        feed = feed_live(store, run, OnlineMatching(store, embedder, DEFAULT_MIN_PROBABILITY), traffic, embedder)
        while period := list(islice(feed, REPORT_SECONDS)):
            count, storing, matching = np.sum(period, axis=0)
            total += int(count)
            if len(period) == REPORT_SECONDS:
                print(
                    f"after {total:,} tracklets: {count / REPORT_SECONDS:.0f} a second arrive, "
                    f"{count / (storing + matching):.0f} can be handled "
                    f"(storing {1000 * storing / count:.2f} ms each, matching {1000 * matching / count:.2f} ms)",
                    flush=True,
                )
        print(f"peak memory, simulator included: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
        with store.reading() as connection:
            size = (
                store.path.stat().st_size
                if store.path
                else connection.scalar(sa.select(sa.func.pg_database_size(sa.func.current_database())))
            )
            keys = {row.id: int(row.key) for row in connection.execute(sa.select(s.tracklets.c.id, s.tracklets.c.key))}
            matches = [
                Decision(keys[m.tracklet_id], keys[m.predecessor_id], 1, True)
                for m in connection.execute(sa.select(s.matches))
            ]
    wrong = identity_errors(traffic, matches) / len(traffic.tracklets)
    print(f"{(size or 0) / len(keys):,.0f} bytes a tracklet; {wrong:.1%} wrong ids")


if __name__ == "__main__":
    main(app)
