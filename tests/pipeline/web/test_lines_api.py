"""The questions of a survey, over HTTP and on the command line."""

import pytest
import requests
from typer.testing import CliRunner

from pipeline.query.__main__ import app
from tests.pipeline.lined_traffic import LinedTraffic, upright

FORMULA = "=out, [red]北"
GATES = {"entry": "in", "exit": FORMULA}


@pytest.fixture
def road(store):
    traffic = LinedTraffic(store, {"west": {"in": upright(0.3)}, "east": {FORMULA: upright(0.5)}})
    traffic.journey(("west", (0, 0.1), (8, 0.9)), ("east", (20, 0.1), (28, 0.9)))
    traffic.journey(("west", (100, 0.1), (108, 0.9)))
    traffic.see("west", 0, 500, direction=None)
    with store.writing() as connection:
        connection.exec_driver_sql("UPDATE cameras SET latitude = 51, longitude = length(source) + (id = 'east')")
    return traffic


def command(store, question, options):
    words = [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()]
    return CliRunner().invoke(app, [question, "--db", str(store.path), *words], catch_exceptions=False).stdout


def test_each_question_gives_the_same_by_command_and_by_route(store, road, url):
    for question, options, rows, cell in (
        ("crossings", {"line": FORMULA, "by_class": True}, 2, "right"),
        ("movements", {"interval": "30m"}, 2, "22.0 s"),
        ("stays", GATES, 2, "90%"),
        ("stays", GATES | {"open": True, "max_stay": "10m"}, 1, "overdue"),
        ("stays", GATES | {"interval": "15m"}, 4, "Peak"),
        ("occupancy", GATES, 1, "Peak"),
        ("trips", {"origin": "west", "destination": "east"}, 1, "12.0 s"),
        ("vehicles", {"moved": True}, 2, "west > east"),
    ):
        for format in ("csv", "geojson", "json"):
            response = requests.get(f"{url}api/{question}", options | {"format": format})
            assert response.text == command(store, question, options | {"format": format}), (question, format)
        assert len(response.json()) == rows
        assert cell in command(store, question, options)
    [feature] = requests.get(f"{url}api/movements?format=geojson").json()["features"]
    assert feature["geometry"]["coordinates"] == [[5, 51], [6, 51]]
    assert f"'{FORMULA}" in requests.get(f"{url}api/movements?format=csv").text
    assert [vehicle["id"] for vehicle in requests.get(f"{url}api/vehicles?moved=false").json()] == [4]
    assert len(command(store, "vehicles", {"still": True}).splitlines()) == 2


def test_the_editor_gets_tracks_and_counts_for_its_drafts(road, url):
    [west] = requests.get(f"{url}api/lines?camera=west&tracks=5").json()
    assert (west["lines"], len(west["tracks"])) == ({"in": [[0.3, 0], [0.3, 1]]}, 2)
    preview = requests.post(f"{url}api/lines/preview", json={"cameras": {"west": {"new": upright(0.6)}}}).json()
    assert [(row["origin"], row["destination"], row["vehicles"]) for row in preview["movements"]] == [
        ("new", FORMULA, 1)
    ]
    assert sum(row["vehicles"] for row in preview["crossings"] if row["line"] == "new") == 2


def test_bad_requests_say_what_is_wrong(road, url):
    for path, body, message in (
        ("stays?entry=in", None, "exit: Field required"),
        ("stays?entry=in&exit=east&by_class=true", None, "by_class needs an interval"),
        ("movements?lines=in", None, "lines: Extra inputs"),
        ("lines?tracks=5000", None, "0 to 2,000 tracks"),
        ("lines/preview", {"cameras": {"wset": {}}}, "Did you mean 'west'"),
        ("lines/preview", {"cameras": {"west": {"a": [[0, 0], [0, 0]]}}}, "at one point"),
    ):
        response = requests.request("POST" if body else "GET", f"{url}api/{path}", json=body)
        assert response.status_code == 400 and message in response.json()["detail"], (path, response.text)
