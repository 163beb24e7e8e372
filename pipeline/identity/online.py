"""Matching while a run goes on. The database is the queue, so cameras may run ahead and a restart loses nothing."""

import heapq
import logging
import math
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

import sqlalchemy as sa

from pipeline.identity.reembedding import embed_again, stale_tracklets
from pipeline.identity.rematch import periods_around, solve_period
from pipeline.matching.matcher import HISTORY, Matcher
from pipeline.matching.values import CameraPair, Overlap
from pipeline.store import schema as s
from pipeline.store.decisions import save_decisions
from pipeline.store.engine import UNAVAILABLE, Store
from pipeline.store.features import list_tracklets, load_features, load_history
from pipeline.store.overlaps import load_overlaps, save_overlaps
from pipeline.store.site import load_layout
from pipeline.values.updates import Tracklet
from pipeline.values.wording import count
from reid.embedder import Embedder

log = logging.getLogger(__name__)

PAST_SECONDS = 60.0  # a tracklet reported longer ago than this is from a recording, or was held up
EMBED_AGAIN_AT_START = 5000  # tracklets: about a minute's work
FED_AT_ONCE = 2000


class OnlineMatching:
    """Live tracklets are settled as their windows close.

    Those from the past get a provisional answer, and stay unsettled until their period is solved with hindsight:
    at the end of a run on recordings, or on another thread once a run with live cameras has caught up.
    """

    def __init__(self, store: Store, embedder: Embedder, min_probability: float, behind_seconds: float = 0) -> None:
        """`behind_seconds` is how far the slowest live camera's clock offset puts it behind our clock."""
        self._store, self._model, self._min_probability = store, embedder.fingerprint, min_probability
        if len(stale := stale_tracklets(store, self._model)) > EMBED_AGAIN_AT_START:
            log.warning(
                "%s were embedded by another Re-ID model, and will not be matched with new ones until you run: "
                "python -m pipeline.rematch",
                count(len(stale), "stored tracklet"),
            )
        else:
            embed_again(store, embedder)
        self._behind_seconds = behind_seconds
        self._matcher: Matcher | None = None
        self._queue: list[tuple[float, float, int]] = []  # reported, entered and id
        self._past: dict[int, tuple[float, float]] = {}
        self._overlaps: dict[CameraPair, Overlap] = {}  # as stored
        self._solving: threading.Thread | None = None
        self._abandon, self._failed = threading.Event(), threading.Event()

    def advance(self, saved: Mapping[int, Tracklet], watermark: float) -> None:
        """Match what has been reported up to `watermark`. After an error, call again: it starts from the database."""
        matcher = self._take_matcher()
        for id, tracklet in saved.items():
            heapq.heappush(self._queue, (tracklet.reported, tracklet.boxes[0].time, id))
            if tracklet.reported < self._present():
                self._past[id] = tracklet.boxes[0].time, tracklet.reported
        if watermark < math.inf:
            self._feed(matcher, watermark)
        caught_up = self._present() < watermark < math.inf
        if self._past and caught_up and not (self._solving and self._solving.is_alive()):
            latest = max(reported for _, reported in self._past.values())
            if watermark > latest + PAST_SECONDS:  # by now the live matcher has let go of them
                self._solving = threading.Thread(target=self._solve_aside, args=[self._past.values()], daemon=True)
                self._past = {}
                self._solving.start()
        self._matcher = matcher

    def finish(self, hindsight: bool) -> None:
        """Settle all that is left. Without `hindsight` it is quick, and the past is left for the next run."""
        matcher = self._take_matcher()
        if not hindsight:
            self._abandon.set()
        elif self._solving:
            self._solving.join()
        if hindsight and self._past:
            self._past |= {id: (entered, reported) for reported, entered, id in self._queue}
            self._solve(self._past.values())
        else:
            self._queue = sorted(item for item in self._queue if item[2] not in self._past)
            self._feed(matcher, math.inf)

    def _take_matcher(self) -> Matcher:
        """It is put back only once all has gone well. After any failure, a fresh one is loaded."""
        matcher, self._matcher = self._matcher, None
        if matcher is None or self._failed.is_set():
            self._failed.clear()
            return self._load()
        return matcher

    def _load(self) -> Matcher:
        """What a live camera left unsettled is simply matched in its turn. Only recordings wait for hindsight."""
        unsettled, live = ~s.tracklets.c.settled, s.clips.c.start_origin == "clock"
        recorded = ~sa.exists().where(s.clips.c.id == s.tracklets.c.clip_id, live)
        with self._store.reading() as connection:
            layout = load_layout(connection)
            self._queue = list_tracklets(connection, self._model, unsettled)
            past = list_tracklets(connection, self._model, unsettled, recorded)
            self._overlaps = load_overlaps(connection)
            history = load_history(connection, self._model, layout.locations, None, HISTORY)
        self._past = {id: (entered, reported) for reported, entered, id in past if reported < self._present()}
        matcher = Matcher(layout, self._min_probability, overlaps=self._overlaps.values())
        matcher.recall(history)
        return matcher

    def _feed(self, matcher: Matcher, watermark: float) -> None:
        while True:
            due: list[int] = []
            while self._queue and self._queue[0][0] < watermark and len(due) < FED_AT_ONCE:
                due.append(heapq.heappop(self._queue)[2])
            if due:
                with self._store.reading() as connection:
                    matcher.add(load_features(connection, self._model, set(due)))
            reached = min(self._queue[0][0] if self._queue else math.inf, watermark)
            if decisions := matcher.advance(reached):
                with self._store.writing() as connection:
                    kept = [replace(d, settled=False) if d.tracklet in self._past else d for d in decisions]
                    save_decisions(connection, kept)
                    save_overlaps(connection, self._overlaps, matcher.overlaps, matcher.now)
                self._overlaps = matcher.overlaps
            if reached == watermark:
                return

    def _present(self) -> float:
        """The earliest time that still counts as live."""
        return time.time() - self._behind_seconds - PAST_SECONDS

    def _solve(self, spans: Iterable[tuple[float, float]]) -> None:
        for since, until in periods_around(self._store, spans):
            if not self._abandon.is_set():
                solve_period(self._store, self._model, self._min_probability, since, until, self._abandon)

    def _solve_aside(self, spans: Iterable[tuple[float, float]]) -> None:
        try:
            self._solve(spans)
        except UNAVAILABLE:
            log.warning("the database went away while late footage was being matched; that will be done again")
            self._failed.set()
