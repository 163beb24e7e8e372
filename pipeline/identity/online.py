"""Matching while a run goes on. The database is the queue, so cameras may run ahead and a restart loses nothing."""

import heapq
import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

import sqlalchemy as sa

from pipeline.identity.hindsight import periods_around, solve_period
from pipeline.identity.recall import overlaps_in_step, recall
from pipeline.identity.reembedding import embed_again, stale_tracklets
from pipeline.matching.matcher import PROVISIONAL_PACE, Matcher
from pipeline.matching.priors import HORIZON_SECONDS
from pipeline.matching.values import CameraPair, Overlap
from pipeline.store import schema as s
from pipeline.store.decisions import save_decisions
from pipeline.store.engine import UNAVAILABLE, Store
from pipeline.store.features import list_tracklets, load_features
from pipeline.store.overlaps import load_overlaps, save_overlaps
from pipeline.store.site import load_layout
from pipeline.values.updates import Tracklet
from pipeline.values.wording import count
from reid.embedder import Embedder

log = logging.getLogger(__name__)

PAST_SECONDS = 60.0  # a tracklet reported longer ago than this is from a recording, or was held up
IN_PLAY_SECONDS = 300.0  # what a live camera left unsettled this near its end is simply matched in its turn
EMBED_AGAIN_AT_START = 5000  # tracklets: about a minute's work
FED_AT_ONCE = 2000


class OnlineMatching:
    """Live tracklets are settled as their windows close.

    Those from the past stay unsettled until their period is solved with hindsight: at the end of a run on recordings,
    which gives them a provisional answer meanwhile, or on another thread beside live cameras.
    """

    def __init__(
        self, store: Store, embedder: Embedder, min_probability: float, behind_seconds: float = 0, live: bool = True
    ) -> None:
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
        self._behind_seconds, self._live = behind_seconds, live
        self._matcher: Matcher | None = None
        self._overlaps: dict[CameraPair, Overlap] = {}  # as stored
        self._queue: list[tuple[float, float, int]] = []  # reported, entered and id
        self._past: dict[int, tuple[float, float]] = {}  # entered and reported, by id
        self._solving: threading.Thread | None = None
        self._rested_at = -math.inf
        self._abandon, self._failed = threading.Event(), threading.Event()

    def advance(self, saved: Mapping[int, Tracklet], watermark: float) -> None:
        """Match what has been reported up to `watermark`. After an error, call again: it starts from the database."""
        matcher = self._take_matcher()
        for id, tracklet in saved.items():
            self._note(id, tracklet.boxes[0].time, tracklet.reported, is_past=tracklet.reported < self._present())
        if watermark < math.inf:
            self._feed(matcher, watermark)
        if self._live and self._present() < watermark < math.inf:
            self._solve_aside(watermark - PAST_SECONDS)  # by then the live matcher has let go of them
        self._matcher = matcher

    def finish(self, stopped: Callable[[], bool]) -> None:
        """Settle all that is left. Once `stopped` it is quick, and the past is left for the next run."""
        matcher = self._take_matcher()
        while self._solving and self._solving.is_alive() and not stopped():
            self._solving.join(0.1)
        self._abandon.set()
        self._queue = sorted(item for item in self._queue if item[2] not in self._past)
        if self._live or not self._past:
            self._feed(matcher, math.inf)
        else:
            self._past |= {id: (entered, reported) for reported, entered, id in self._queue}
        self._solve(self._past, stopped, beside_live=False)

    def _take_matcher(self) -> Matcher:
        """It is put back only once all has gone well. After any failure, a fresh one is loaded."""
        matcher, self._matcher = self._matcher, None
        if matcher is None or self._failed.is_set():
            self._failed.clear()
            return self._load()
        return matcher

    def _load(self) -> Matcher:
        """Whatever is unsettled waits for hindsight, unless it is what live cameras had in play when they stopped."""
        unsettled, live = ~s.tracklets.c.settled, s.clips.c.start_origin == "clock"
        from_live = sa.exists().where(s.clips.c.id == s.tracklets.c.clip_id, live)
        with self._store.reading() as connection:
            layout, self._overlaps = load_layout(connection), overlaps_in_step(load_overlaps(connection))
            waiting = list_tracklets(connection, self._model, unsettled)
            left_live = list_tracklets(connection, self._model, unsettled, from_live)
            history = recall(connection, self._model, layout, None)
        in_play = {row.id for row in left_live if row.reported > left_live[-1].reported - IN_PLAY_SECONDS}
        if len(in_play) < len(left_live):  # no mere stop leaves so much, but a changed clock offset does
            in_play = set()
        self._queue, self._past = [], {}
        for row in waiting:
            self._note(row.id, row.entered, row.reported, row.reported < self._present() and row.id not in in_play)
        pace = None if self._live else PROVISIONAL_PACE
        matcher = Matcher(layout, self._min_probability, pace, self._overlaps.values())
        matcher.recall(history)
        return matcher

    def _note(self, id: int, entered: float, reported: float, is_past: bool) -> None:
        """Beside live cameras, the past is only fed to the matcher if it could still lead to the present."""
        if is_past:
            self._past[id] = entered, reported
        if not (is_past and self._live and reported < self._present() - HORIZON_SECONDS):
            heapq.heappush(self._queue, (reported, entered, id))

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
                if self._live:  # what hindsight is to decide keeps the answer that it has until then
                    decisions = [decision for decision in decisions if decision.tracklet not in self._past]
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

    def _solve(self, past: Mapping[int, tuple[float, float]], stopped: Callable[[], bool], beside_live: bool) -> None:
        unsettled = past if beside_live else None
        for since, until in periods_around(self._store, past.values()) if past else ():
            if not stopped():
                solve_period(self._store, self._model, self._min_probability, since, until, stopped, unsettled)

    def _solve_aside(self, before: float) -> None:
        """Start on what was reported before a time. While a backlog keeps coming, it rests as long as it has worked."""
        if (self._solving and self._solving.is_alive()) or time.monotonic() < self._rested_at:
            return
        past = {id: span for id, span in self._past.items() if span[1] < before}

        def solve() -> None:
            began = time.monotonic()
            try:
                self._solve(past, self._abandon.is_set, beside_live=True)
            except UNAVAILABLE:
                log.warning("the database went away while late footage was being matched; that will be done again")
                self._failed.set()
            self._rested_at = 2 * time.monotonic() - began

        if past:
            self._past = {id: span for id, span in self._past.items() if id not in past}
            self._solving = threading.Thread(target=solve, daemon=True)
            self._solving.start()
