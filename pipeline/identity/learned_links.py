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
    """Each pair of cameras that several vehicles drove between. Corrections teach nothing: one may span a day."""
    drives = latest_pairs(s.candidates.c.predecessor_id)
    query = sa.select(*drives.c["origin", "destination", "left_at", "entered_at"]).order_by(drives.c.entered_at)
    routes = defaultdict(list)
    with store.reading() as connection:
        overlapping = {frozenset(pair) for pair in connection.execute(sa.select(*s.overlaps.primary_key))}
        for origin, destination, left, entered in connection.execute(query):
            if {origin, destination} not in overlapping:
                routes[origin, destination].append((entered - left).total_seconds())
    return [summarise_link(*route, seconds) for route, seconds in sorted(routes.items()) if len(seconds) >= LEAST_TRIPS]


def latest_pairs(earlier: sa.Column[int]) -> sa.Subquery:
    """The last pairs in this column's table that the matcher accepted between two cameras, and that still stand."""
    pairs, before, after = earlier.table.c, s.tracklets.alias(), s.tracklets.alias()
    ends = (
        before.c.camera_id.label("origin"),
        after.c.camera_id.label("destination"),
        before.c.left_at,
        after.c.entered_at,
    )
    return (
        sa.select(
            *ends, after.c.vehicle_id, pairs.probability, pairs.evidence["appearance"].as_float().label("appearance")
        )
        .join_from(earlier.table, after, after.c.id == pairs.tracklet_id)
        .join(before, before.c.id == earlier)
        .where(pairs.accepted, before.c.camera_id != after.c.camera_id, before.c.vehicle_id == after.c.vehicle_id)
        .order_by(after.c.entered_at.desc())
        .limit(LATEST_MATCHES)
        .subquery()
    )


def as_yaml(links: list[LearnedLink]) -> str:
    """The `links:` section of a cameras file."""

    def line(link: LearnedLink) -> str:
        origin, destination = (json.dumps(name, ensure_ascii=False) for name in (link.origin, link.destination))
        seen = (
            f"{count(link.trips, 'trip')}; lately half within {link.median_seconds} s, 85% within {link.p85_seconds} s"
        )
        return f"  - {{from: {origin}, to: {destination}, seconds: {list(link.seconds)}}}  # {seen}"

    if not links:
        return f"links: []  # no road between two views has {LEAST_TRIPS} matches yet"
    return "\n".join(["links:", *map(line, links)])
