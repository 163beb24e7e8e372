from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.values.times import parse_bound, parse_duration, parse_time
from reid.errors import InputError

PARIS = ZoneInfo("Europe/Paris")
NOW = datetime(2026, 7, 9, 23, 30, tzinfo=UTC)  # already the 10th in Paris


def bound(text, end=False, zone=PARIS):
    return parse_bound(text, zone, end=end, now=NOW, usual_day=date(2026, 3, 2))


@pytest.mark.parametrize(
    ("typed", "utc"),
    [
        ("2026-03-02 08:00", "2026-03-02 07:00"),
        ("2026-03-02T08:00:00Z", "2026-03-02 08:00"),
        ("2026-03-02T08:00:00.000-05:00", "2026-03-02 13:00"),
        ("2026-03-02 08:00 UTC+2", "2026-03-02 06:00"),
        (" 2 March 2026 8am ", "2026-03-02 07:00"),
        ("25/03/2026 08:00", "2026-03-25 07:00"),
        ("08:30", "2026-03-02 07:30"),
        ("8:30 PM", "2026-03-02 19:30"),
        ("08:30Z", "2026-03-02 08:30"),
        ("Today", "2026-07-09 22:00"),
        ("yesterday 17:00", "2026-07-09 15:00"),
        ("now", "2026-07-09 23:30"),
        ("1h30m ago", "2026-07-09 22:00"),
        ("an hour ago", "2026-07-09 22:30"),
        ("999999 weeks ago", "1970-01-01 00:00"),
        (date(2026, 3, 2), "2026-03-01 23:00"),
    ],
)
def test_times_are_read_as_people_type_them(typed, utc):
    assert bound(typed) == datetime.fromisoformat(utc + "Z")


def test_a_day_as_an_end_includes_that_day_but_a_midnight_does_not():
    assert bound("2026-03-29", end=True) - bound("2026-03-29") == timedelta(hours=23)
    assert bound("2026-03-29 00:00", end=True) == bound("2026-03-29")


def test_a_day_whose_midnight_was_skipped_still_begins():
    assert bound("2026-09-06", zone=ZoneInfo("America/Santiago")) == datetime(2026, 9, 6, 4, tzinfo=UTC)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("02/03/2026", "two ways"),
        ("March 2026", "incomplete"),
        ("2026-03-29 02:30", "never happened"),
        ("2026-10-25 02:30", "happened twice"),
        ("2026-03-02 08:00 IST", "cannot read"),
        ("2026-03-02T08:00:00 01:00", "two times of day"),
        ("08:00+99:99", "cannot read"),
        ("9999-12-31", "between the years"),
        ("ages ago", "length of time"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_cause(typed, cause):
    with pytest.raises(InputError, match=cause):
        bound(typed)


@pytest.mark.parametrize(("typed", "seconds"), [("90s", 90), ("15 Min", 900), ("1.5h", 5400), ("day", 86400)])
def test_lengths_of_time(typed, seconds):
    assert parse_duration(typed).total_seconds() == seconds


@given(st.datetimes(datetime(1975, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_a_printed_time_reads_back(moment):
    assert parse_time(moment.astimezone(PARIS).isoformat(), None) == moment


@given(st.lists(st.sampled_from([*"0129:-+ /.TZhm", "2026", "ago", "today", "pm", "March"]), max_size=12).map("".join))
def test_any_text_gives_a_time_or_a_plain_error(typed):
    try:
        assert bound(typed, end=True).tzinfo is UTC
    except InputError as error:
        assert "rite it like" in str(error) or typed.strip() in str(error) or "between the years" in str(error)
