"""Threads take turns, and none can hold the others up for good."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reid.runtime import core_count, turns
from reid.runtime.turns import waiting, working

TURNS = core_count() + turns.SPARE_TURNS
CROWD = 3 * TURNS


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 60)


def in_a_crowd(work):
    with ThreadPoolExecutor(CROWD) as pool:
        return [future.result() for future in [pool.submit(work) for _ in range(CROWD)]]


def most_at_once():
    present, together = set(), threading.Barrier(TURNS, timeout=20)

    def work():
        with working(), working():
            present.add(threading.get_ident())
            together.wait()
            time.sleep(0.02)
            count = len(present)
            together.wait()
            present.remove(threading.get_ident())
        return count

    return max(in_a_crowd(work))


def test_one_more_thread_works_than_there_are_cores_even_after_errors(patient):
    def fail():
        with pytest.raises(ZeroDivisionError), working(), waiting(), working():
            raise ZeroDivisionError

    in_a_crowd(fail)
    assert most_at_once() == TURNS


def test_a_thread_that_waits_lends_its_turn(patient):
    everyone = threading.Barrier(CROWD, timeout=20)

    def work():
        with working(), waiting():
            return everyone.wait()

    assert sorted(in_a_crowd(work)) == list(range(CROWD))


def test_threads_that_are_stuck_lose_their_turns_and_bring_none_back(monkeypatch):
    stuck, freed = threading.Barrier(TURNS + 1, timeout=20), threading.Event()

    def hang():
        with working():
            stuck.wait()
            freed.wait(60)

    with ThreadPoolExecutor(TURNS) as pool:
        hung = [pool.submit(hang) for _ in range(TURNS)]
        stuck.wait()
        with working():
            pass
        monkeypatch.setattr(turns, "PATIENCE_SECONDS", 60)
        with working():  # at once, or the others will have given up hanging
            assert not any(future.done() for future in hung)
        freed.set()
    assert most_at_once() == TURNS
