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


def test_threads_that_are_stuck_with_their_turns_hold_the_rest_up_only_briefly(monkeypatch):
    everyone = threading.Barrier(CROWD, timeout=20)

    def work():
        with working():
            return everyone.wait()

    assert sorted(in_a_crowd(work)) == list(range(CROWD))
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 60)
    assert most_at_once() == TURNS  # those that went ahead without one have added none
