"""Times the queries on a generated database: `python -m benchmarks.queries --db /scratch/big.db`.

The traffic is made up. So are the vectors, unless `--like` names a folder of crops: then they are drawn with the mean
and covariance of those crops' real embeddings.
"""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import sqlalchemy as sa
import typer

from benchmarks.history import CAMERAS, START, Looks, generate
from pipeline.query.counts import count_vehicles
from pipeline.query.flows import measure_flows
from pipeline.query.overview import describe_site
from pipeline.query.review import doubtful_matches
from pipeline.query.search.index import rebuild_index, to_vectors
from pipeline.query.search.photograph import Sought
from pipeline.query.search.similar import find_similar
from pipeline.query.survey.crossings import count_crossings
from pipeline.query.survey.movements import count_movements
from pipeline.query.survey.stays import find_stays
from pipeline.query.trajectory import get_trajectory
from pipeline.query.vehicles import find_vehicles
from pipeline.store import schema as s
from pipeline.store.engine import Store
from reid.console import main, new_app
from reid.embedder import Embedder
from reid.runtime import Floats

SEARCHES = 50

app = new_app()


def recall(store: Store, sought: Floats, model: str) -> float:
    """The share of the ten truly nearest vehicles that a search returns."""
    query = sa.select(s.tracklets.c.vehicle_id, s.embeddings.c.vector).join(s.embeddings)
    owners, scores = [], []
    with store.reading() as connection:
        for rows in connection.execute(query, execution_options={"yield_per": 5000}).partitions():
            owners += [row[0] for row in rows]
            scores.append(sought @ to_vectors([row[1] for row in rows]).T)
    hits = 0
    for vector, exact in zip(sought, np.hstack(scores), strict=True):
        nearest = list(dict.fromkeys(owners[index] for index in np.argsort(-exact)[:100]))[:10]
        hits += sum(found.vehicle_id in nearest for found in find_similar(store, Sought(vector, model)))
    return hits / (10 * len(sought))


def report(name: str, question: Callable[[], object], repeats: int = 5) -> None:
    """Print the median wall-clock and CPU time."""
    laps = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        question()
        laps.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = (1000 * statistics.median(column) for column in zip(*laps, strict=True))
    print(f"{name:44} {wall:9.1f} ms {cpu:9.1f} ms CPU", flush=True)


@app.command()
def measure(
    db: Annotated[str, typer.Option(help="Filled if it is empty, and otherwise used as it is.")],
    tracklets: int = 100_000,
    like: Annotated[Path | None, typer.Option(help="A folder of vehicle crops.")] = None,
) -> None:
    """Time each kind of question, and measure the search's recall."""
    looks = Looks(Embedder.load(), like)
    with Store(db, create=True) as store:
        if not describe_site(store).cameras:
            generate(store, tracklets, looks)
        looks.random = np.random.default_rng(1)  # vehicles that are not stored: the hardest to rank
        sought, day = looks.draw(list(range(SEARCHES))), str(START.date())
        report("build the search index", lambda: rebuild_index(store), repeats=1)
        questions: dict[str, Callable[[], object]] = {
            "trajectory": lambda: get_trajectory(store, tracklets // 2),
            "first page": lambda: find_vehicles(store, limit=60),
            "first page: red cars at one camera": lambda: find_vehicles(
                store, limit=60, classes="car", colours="red", cameras=CAMERAS[3]
            ),
            "first page: a route": lambda: find_vehicles(store, limit=60, route=CAMERAS[1:4:2]),
            "first page: one minute": lambda: find_vehicles(store, limit=60, since="00:10", until="00:11"),
            "first page: 1 vehicle in 9,000": lambda: find_vehicles(
                store, limit=60, classes="motorcycle", colours="red"
            ),
            "first page: a route that nobody took": lambda: find_vehicles(store, limit=60, route=CAMERAS[3:0:-2]),
            "search by vector": lambda: find_similar(store, Sought(sought[0], looks.model)),
            "search by vector at one camera": lambda: find_similar(
                store, Sought(sought[0], looks.model), cameras=CAMERAS[3]
            ),
            "flows for a day, hourly": lambda: measure_flows(store, since=day, until=day, interval="1h"),
            "counts for a day, by quarter hour": lambda: count_vehicles(store, since=day, until=day, interval="15m"),
            "movements for a day, by quarter hour": lambda: count_movements(
                store, since=day, until=day, interval="15m"
            ),
            "crossings for a day, by quarter hour": lambda: count_crossings(
                store, since=day, until=day, interval="15m"
            ),
            "movements for all days, hourly": lambda: count_movements(store, interval="1h"),
            "stays for a day": lambda: find_stays(store, CAMERAS[1], CAMERAS[2], since=day, until=day),
            "review queue": lambda: doubtful_matches(store),
            "site overview": lambda: describe_site(store),
        }
        for name, question in questions.items():
            report(name, question)
        print(f"recall@10 over {SEARCHES} searches: {recall(store, sought, looks.model):.3f}")


if __name__ == "__main__":
    main(app)
