import os
import re
import signal
import socket
import subprocess
import sys
from itertools import product
from urllib.parse import urlsplit

import pytest
import requests
from typer.testing import CliRunner

from pipeline.serve import app
from pipeline.web import guard
from pipeline.web.server import serve
from reid.errors import InputError
from tests.pipeline.traffic import Traffic
from tests.pipeline.web.conftest import TOKEN
from tests.servers import PATIENCE_SECONDS

NO_TOKEN = {"Authorization": None}


def test_a_token_that_could_be_guessed_is_refused(store, monkeypatch):
    monkeypatch.delattr(socket, "create_server")  # if the check failed, nothing would be opened
    with pytest.raises(InputError, match="at least 16"):
        serve(store, token="short")


def test_by_default_a_token_is_made_that_only_the_owner_can_read(store, start_server, tmp_path):
    (url, token), (_, other) = (start_server(store, token=None).split("#token=") for _ in range(2))
    assert requests.get(f"{url}api/vehicles", headers=NO_TOKEN).status_code == 401
    assert requests.get(f"{url}api/vehicles", headers={"Authorization": f"Bearer {other}"}).status_code == 401
    assert requests.get(f"{url}api/vehicles", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert CliRunner().invoke(app, ["--show-token", "--port", str(urlsplit(url).port)]).stdout == f"{token}\n"
    assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("state/crosscam/tokens/*")] == [0o600, 0o600]
    assert "no server of yours" in str(CliRunner().invoke(app, ["--show-token", "--port", "1"]).exception)


def test_a_port_in_use_is_a_plain_error(store):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Choose another with --port"):
        serve(store, port=taken.getsockname()[1])


def test_other_host_names_and_other_sites_pages_are_refused(store, url):
    traffic = Traffic(store)
    ruling = {"first": traffic.see("west", 0, 5), "second": traffic.see("mid", 20, 25), "same": True}
    for headers, status in [
        ({"Host": "stranger.example"}, 400),
        ({"Host": "localhost.stranger.example"}, 400),
        ({"Origin": "http://stranger.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ]:
        assert requests.get(f"{url}api/vehicles", headers=headers).status_code == status
        assert requests.post(f"{url}api/corrections", json=ruling, headers=headers).status_code == status
    assert (
        len(requests.get(f"{url}api/vehicles", headers={"Host": "LOCALHOST:9000"}).json()) == 2
    )  # as through a tunnel
    assert requests.post(f"{url}api/corrections", json=ruling, headers={"Origin": url[:-1]}).json() == [1, 1]
    page = requests.get(url, headers={"Sec-Fetch-Site": "cross-site"})  # a link to the page is fine
    assert (page.status_code, page.headers["content-security-policy"][:18]) == (200, "default-src 'none'")


def test_every_route_needs_the_token_or_its_cookie(store, url, start_server):
    routes = requests.get(f"{url}openapi.json").json()["paths"] | {"/openapi.json": ["get"]}
    locked = start_server(store, allowed_hosts=["Cameras.example"])[:-1]
    for path, methods in routes.items():
        for method, headers in product(methods, (NO_TOKEN, {"Authorization": f"Bearer {TOKEN}é"})):
            assert requests.request(method, locked + re.sub("{.*?}", "1", path), headers=headers).status_code == 401

    with requests.Session() as browser:
        cookie = browser.post(f"{locked}/api/session").headers["set-cookie"]
        del browser.headers["Authorization"]
        assert browser.get(f"{locked}/api/site").status_code == 200
        browser.delete(f"{locked}/api/session")
        assert browser.get(f"{locked}/api/site").status_code == 401
    assert TOKEN not in cookie
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    for host, status in [("cameras.example", 200), ("192.0.2.7:8000", 200), ("stranger.example", 400)]:
        assert requests.get(f"{locked}/api/site", headers={"Host": host}).status_code == status


def test_uploads_are_limited_whether_or_not_they_declare_their_length(url, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 1000)
    for path in ("similar", "corrections"):
        assert requests.post(f"{url}api/{path}", bytes(1001)).status_code == 413
        assert requests.post(f"{url}api/{path}", iter([bytes(600), bytes(600)])).status_code == 413
    assert requests.post(f"{url}api/similar", bytes(1000)).status_code == 400


def test_the_command_serves_on_loopback_and_stops_cleanly_with_a_stream_open(store):
    words = [sys.executable, "-m", "pipeline.serve", "--db", store.path, "--port", "0"]
    with subprocess.Popen(
        words, stderr=subprocess.PIPE, text=True, env=os.environ | {"CROSSCAM_TOKEN": TOKEN}
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/(?= )", server.stderr.readline())[0]  # no token in the log
            assert requests.get(f"{url}api/events").status_code == 401
            with requests.get(f"{url}api/events", headers={"Authorization": f"Bearer {TOKEN}"}, stream=True) as stream:
                server.send_signal(signal.SIGINT)
                assert stream.text.startswith("retry:")
            assert (server.wait(PATIENCE_SECONDS), server.stderr.read()) == (0, "")
        finally:
            server.kill()


def test_a_server_that_is_told_to_end_takes_its_token_away(store, tmp_path):
    words = [sys.executable, "-m", "pipeline.serve", "--db", store.path, "--port", "0"]
    env = os.environ | {"XDG_STATE_HOME": str(tmp_path), "CROSSCAM_TOKEN": ""}
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=env) as server:
        try:
            url, token = re.search(r"(http\S+)#token=(\w+)", server.stderr.readline()).groups()
            (file,) = tmp_path.glob("crosscam/tokens/*")
            assert requests.get(url).ok
            assert file.read_text() == token
            server.terminate()
            assert server.wait(PATIENCE_SECONDS) == 0
        finally:
            server.kill()
    assert not file.exists()
