"""The links that the stored matches show."""

import json
from collections import defaultdict

import sqlalchemy as sa

from pipeline.matching.links import LEAST_TRIPS, LearnedLink, summarise_link
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.values.wording import count

LATEST_MATCHES = 200_000  # bounds the work; on a large site it is still hours of traffic


def learned_links(store: Store) -> list[LearnedLink]:
    """Each pair of cameras that several vehicles were matched between."""
    before, after = s.tracklets.alias(), s.tracklets.alias()
    query = (
        sa.select(before.c.camera_id, after.c.camera_id, s.matches.c.travel_seconds)
        .join(after, after.c.id == s.matches.c.tracklet_id)
        .join(before, before.c.id == s.matches.c.predecessor_id)
        .where(before.c.camera_id != after.c.camera_id, ~s.matches.c.corrected)  # a correction may span a whole day
        .order_by(after.c.entered_at.desc())
        .limit(LATEST_MATCHES)
    )
    routes = defaultdict(list)
    with store.reading() as connection:
        for origin, destination, seconds in reversed(connection.execute(query).all()):
            routes[origin, destination].append(seconds)
    return [summarise_link(*route, seconds) for route, seconds in sorted(routes.items()) if len(seconds) >= LEAST_TRIPS]


def as_yaml(links: list[LearnedLink]) -> str:
    """The `links:` section of a cameras file."""

    def line(link: LearnedLink) -> str:
        origin, destination = (json.dumps(name, ensure_ascii=False) for name in (link.origin, link.destination))
        seen = (
            f"{count(link.trips, 'trip')}; lately half within {link.median_seconds} s, 85% within {link.p85_seconds} s"
        )
        return f"  - {{from: {origin}, to: {destination}, seconds: {list(link.seconds)}}}  # {seen}"

    if not links:
        return f"links: []  # no pair of cameras has {LEAST_TRIPS} matches yet"
    return "\n".join(["links:", *map(line, links)])
