import hmac
import http.server
import json
import logging
import threading
from datetime import UTC, datetime

import pytest

from pipeline.config import load_site
from pipeline.config.webhook import Webhook
from pipeline.job import webhook
from pipeline.job.retention import erase_before, erase_vehicles
from pipeline.job.webhook import posting_events
from pipeline.query.events import read_events
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.footage import START, mjpeg_handler, web_server, write_site, write_video
from tests.pipeline.traffic import Traffic
from tests.running import in_background
from tests.servers import PATIENCE_SECONDS, wait_for


@pytest.fixture
def receiver(monkeypatch):
    """Answers with each of `statuses` in turn, and then with `usual`. None hangs up. It answers only while `awake`."""

    class Receiver(http.server.BaseHTTPRequestHandler):
        statuses, usual, posts, accepted, awake = [], 204, [], [], threading.Event()

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.posts.append((self.path, self.headers, body))
            self.awake.wait(PATIENCE_SECONDS)
            if status := self.statuses.pop(0) if self.statuses else self.usual:
                self.accepted.extend(json.loads(body)["events"] if status < 300 else [])
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(webhook, "RETRY_SECONDS", (0.01, 0.05))
    monkeypatch.setattr(webhook, "ENDING_SECONDS", PATIENCE_SECONDS)
    Receiver.awake.set()
    with web_server(Receiver) as Receiver.url:
        yield Receiver
        Receiver.awake.set()


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        yield store


def posting(store, receiver, **settings):
    return posting_events(store, Webhook(**{"url": receiver.url} | settings), threading.Event())


def ids(events):
    return [event["id"] for event in events]


def test_events_arrive_in_order_through_failures_and_restarts(db_url, receiver, monkeypatch):
    monkeypatch.setattr(webhook, "EVENTS_AT_ONCE", 3)
    with Store(db_url, create=True) as store:
        traffic = Traffic(store)
        traffic.see("west", 0, 1)  # before there was a webhook
        receiver.statuses += [500, None, 302, 200, 404, 429]
        with posting(store, receiver):
            for start in (10, 40):
                traffic.drive(("west", start, start + 5), ("mid", start + 20, start + 25))
        assert ids(receiver.accepted) == list(range(2, 10))

        traffic.see("west", 100, 101)  # between runs
        with posting(store, receiver):
            traffic.see("west", 110, 111)
        assert ids(receiver.accepted) == list(range(2, 12))
        assert {path for path, _, _ in receiver.posts} == {"/"}


def test_a_receiver_that_hangs_holds_up_no_run_and_misses_nothing(run, tmp_path, receiver, monkeypatch, caplog):
    write_video(tmp_path / "a.mp4", 6)
    site = write_site(tmp_path, f"id: a, source: a.mp4, start: '{START}'", top=f"webhook: {receiver.url}")
    receiver.awake.clear()
    with monkeypatch.context() as patch:
        patch.setattr(webhook, "ENDING_SECONDS", 0.1)
        assert run(site).tracklets == 3
    assert "The next run posts the rest" in caplog.text and not receiver.accepted

    receiver.awake.set()
    run(site)
    with Store(tmp_path / "site.db") as store:
        assert set(ids(receiver.accepted)) == {event.id for event in read_events(store)} != set()


def test_a_live_cameras_crossings_are_posted_while_the_run_goes_on(run, tmp_path, receiver):
    with web_server(mjpeg_handler()) as camera:
        lines, top = "lines: {gate: [[0.5, 0], [0.5, 1]]}", f"webhook: {{url: '{receiver.url}', lines: gate}}"
        with in_background(run, write_site(tmp_path, f"id: a, source: '{camera}', {lines}", top=top)):
            event = wait_for(lambda: receiver.accepted)[0]
    assert [event[name] for name in ("kind", "camera", "line", "direction")] == ["crossing", "a", "gate", "right"]
    assert event["seen_at"] < event["at"]


def test_posts_are_filtered_and_signed_and_no_secret_is_logged(store, receiver, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("KEY", "s3cret-key")
    traffic, url = Traffic(store), receiver.url.replace("//", "//me:s3cret@#1@") + "/s3cret?token=${KEY}"
    receiver.statuses += [None, 401]
    with posting(store, receiver, url=url, secret="${KEY}", cameras="mid", kinds=["sighting"]):
        traffic.drive(("west", 0, 5), ("mid", 20, 25))
    assert [(event["kind"], event["camera"]) for event in receiver.accepted] == [("sighting", "mid")]
    path, headers, body = receiver.posts[-1]
    assert (path, headers["Authorization"]) == ("/s3cret?token=s3cret-key", "Basic bWU6czNjcmV0QCMx")
    assert headers["Crosscam-Signature"] == "sha256=" + hmac.new(b"s3cret-key", body, "sha256").hexdigest()
    assert caplog.text.count(f"cannot post to the webhook {receiver.url}: it cannot be reached") == 1
    assert "accepts events again" in caplog.text and "s3cret" not in caplog.text


def test_what_is_erased_or_pruned_during_an_outage_is_not_posted(store, receiver, caplog):
    traffic, receiver.usual = Traffic(store), 503
    traffic.see("west", 0, 1)
    with posting(store, receiver):
        traffic.see("west", 2, 3)
        erase_before(store, datetime.now(UTC))
        erase_vehicles(store, [traffic.see("mid", 20, 25)])
        tries = len(receiver.posts)
        wait_for(lambda: len(receiver.posts) > tries + 1)
        receiver.usual = 200
    assert [(event["kind"], event["camera"]) for event in receiver.accepted[-2:]] == [
        ("sighting", None),
        ("erasure", None),
    ]
    assert caplog.text.count("some events were pruned before the webhook") == 1


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("hooks.example/s3cret", "should look like https://host/path"),
        ("http://127.0.0.1:s3cret/", "should look like https://host/path"),
        ("{url: 'http://127.0.0.1/s3cret', secrets: s3cret}", "Did you mean 'secret'"),
        ("{url: 'http://127.0.0.1/s3cret', kinds: [crossings]}", "'crossing'"),
        ("\n  url: http://127.0.0.1/\n  secret: #s3cret", "secret: it is empty"),
        ("\n  url: http://127.0.0.1/\n  secret: !s3cret", "secret: it is empty"),
        ("{secret: s3cret}", "url: this is required"),
    ],
)
def test_a_mistake_in_the_settings_is_named_without_the_secret(tmp_path, written, message):
    with pytest.raises(InputError, match=message) as error:
        load_site(write_site(tmp_path, "id: a, source: a.mp4", top=f"webhook: {written}"))
    assert "s3cret" not in str(error.value)


def test_a_filter_or_variable_that_does_not_exist_is_an_error(store, receiver):
    Traffic(store)
    for settings, message in (
        ({"cameras": "wets"}, "webhook: there is no camera"),
        ({"secret": "${NO}"}, "NO is not set"),
    ):
        with pytest.raises(InputError, match=message), posting(store, receiver, **settings):
            pass
