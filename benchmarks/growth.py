"""`python -m benchmarks.growth SMALL LARGE`: live matching with ten thousand tracklets stored, and with a million.

Both databases are given the same simulated traffic, a second at a time and in turn, so noise falls on both alike.
"""

import time
from contextlib import ExitStack
from typing import Annotated

import numpy as np
import typer

from benchmarks.feeding import feed_live, open_site
from benchmarks.history import CAMERAS, Looks, generate
from benchmarks.simulator import Scenario, simulate
from pipeline.identity.online import OnlineMatching
from pipeline.store.engine import Store
from pipeline.values.defaults import DEFAULT_MIN_PROBABILITY
from reid.console import main, new_app
from reid.embedder import Embedder

app = new_app()


@app.command()
def growth(
    small: Annotated[str, typer.Argument(help="A new, empty database.")],
    large: Annotated[str, typer.Argument(help="Another.")],
    tracklets: Annotated[int, typer.Option(help="In the larger. The smaller has a hundredth.")] = 1_000_000,
    seconds: Annotated[int, typer.Option(help="Of new traffic.")] = 1200,
) -> None:
    traffic = simulate(Scenario(cameras=len(CAMERAS), seconds=seconds, gap_seconds=3.6, seed=1))
    embedder, feeds, starts = Embedder.load(), [], []
    sizes = tracklets // 100, tracklets
    with ExitStack() as stores:
        for db, size in zip((small, large), sizes, strict=True):
            store = stores.enter_context(Store(db, create=True))
            generate(store, size, Looks(embedder))
            run, began = open_site(store, traffic, embedder.fingerprint), time.perf_counter()
            matching = OnlineMatching(store, embedder, DEFAULT_MIN_PROBABILITY)
            matching.advance({}, 0)
            starts.append(time.perf_counter() - began)
            feeds.append(feed_live(store, run, matching, traffic, embedder))
        totals = np.sum(list(zip(*feeds, strict=True)), axis=0)
    for size, start, (count, storing, matched) in zip(sizes, starts, totals, strict=True):
        print(
            f"{size:,} stored: the matcher starts in {start:.2f} s. {count:,.0f} more take "
            f"{1000 * storing / count:.2f} ms each to store, and {1000 * matched / count:.2f} ms to match"
        )


if __name__ == "__main__":
    main(app)
