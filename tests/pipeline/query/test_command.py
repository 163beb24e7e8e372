import csv
import io
import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from pipeline.query.__main__ import TABLE_ROWS, app
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.pipeline.traffic import STREET, Traffic, drawn_car, embedded_traffic

FORMULA = '=HYPERLINK("x"), [red]北'


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("query") / "site.db"
    with Store(path, create=True) as store:
        traffic = Traffic(store, STREET | {FORMULA: None}, {"east": [(0, 1800)]}, timezone="Europe/Paris")
        traffic.drive(("west", 0, 4), ("mid", 18, 26), ("east", 50, 54))
        traffic.drive((FORMULA, 100, 110), ("west", 105, 112), kind="bus", colour=None)
    return path


def ask(db, *words):
    return CliRunner().invoke(app, [*map(str, words), "--db", str(db)], catch_exceptions=False)


def command(*words):
    return subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, check=False)


def test_a_trajectory_is_a_table_in_the_sites_zone(db):
    result = ask(db, "trajectory", 2)
    assert result.stdout.splitlines() == [
        "Vehicle 1: red car, 3 cameras in 54.0 s, 541 m at 39 km/h",
        "",
        "Camera  Entered (Europe/Paris)  Dwell  Direction  Travel  Probability    Speed  Tracklet",
        "west    2026-03-02 09:00:00     4.0 s  right           -            -        -         1",
        "mid     2026-03-02 09:00:18     8.0 s  right      14.0 s          90%  37 km/h         2",
        "east    2026-03-02 09:00:50     4.0 s  right      24.0 s          90%  40 km/h         3",
    ]
    assert "2 is now part of vehicle 1" in result.stderr


def test_json_has_the_whole_list_and_a_table_says_when_it_does_not(tmp_path):
    with Store(tmp_path / "busy.db", create=True) as store:
        traffic = Traffic(store)
        ids = traffic.save([traffic.update("west", n, n + 1) for n in range(TABLE_ROWS + 5)])
    listed = json.loads(ask(store.path, "vehicles", "--format", "json", "--timezone", "Asia/Tokyo").stdout)
    assert [vehicle["id"] for vehicle in listed] == ids[::-1]
    assert listed[-1]["first_seen"] == "2026-03-02T17:00:00.000+09:00"
    table = ask(store.path, "vehicles")
    assert len(table.stdout.splitlines()) == 1 + TABLE_ROWS
    assert "--limit" in table.stderr


def test_a_cameras_name_stays_text_and_a_negative_number_a_number(db):
    rows = list(csv.DictReader(io.StringIO(ask(db, "trajectory", 4, "--format", "csv").stdout)))
    assert [(row["camera"], row["travel_seconds"]) for row in rows] == [(f"'{FORMULA}", ""), ("west", "-5.0")]
    assert f"'{FORMULA.replace(chr(34), 2 * chr(34))} > west" in ask(db, "vehicles", "--format", "csv").stdout
    assert f"{FORMULA} > west" in ask(db, "vehicles", "--camera", FORMULA).stdout


def test_geojson_has_longitude_first_and_keeps_what_it_cannot_place(db):
    def shapes(*words):
        collection = json.loads(ask(db, *words, "--format", "geojson").stdout)
        return [feature["geometry"] and feature["geometry"]["coordinates"] for feature in collection["features"]]

    west, mid, east = [-0.1, 51.5], [-0.097, 51.5], [-0.097, 51.503]
    assert shapes("trajectory", 1) == [[west, mid, east], west, mid, east]
    assert shapes("vehicles") == [west, [west, mid, east]]
    assert shapes("flows", "--camera", "west") == [None, [west, east]]
    assert shapes("counts", "--camera", "mid") == [mid]
    assert shapes("similar", "--tracklet", 4, "--camera", "east") == [east]


def test_geojson_without_any_location_is_an_error(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        Traffic(store, {"west": None})
    with pytest.raises(InputError, match="needs locations"):
        ask(store.path, "vehicles", "--format", "geojson")


def test_tables_say_what_was_not_observed(db):
    for words in (["counts", "--camera", "east"], ["flows", "--camera", "east", "--hops"]):
        first, *_, last = ask(db, *words, "--interval", "30m").stdout.splitlines()[1:]
        assert first.endswith("100%")
        assert "not observed" in last


def test_an_empty_answer_says_so_and_is_still_well_formed(db):
    results = {
        format: ask(db, "vehicles", "--class", "truck", "--format", format) for format in ("table", "json", "csv")
    }
    assert {result.stderr for result in results.values()} == {"No vehicles match.\n"}
    assert (results["table"].stdout, json.loads(results["json"].stdout)) == ("", [])
    assert results["csv"].stdout.startswith("id,vehicle_class,")


def test_similar_takes_a_photograph_or_a_tracklet(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        _, cars = embedded_traffic(store)
    drawn_car("blue").save(tmp_path / "car.png")
    found = json.loads(ask(store.path, "similar", tmp_path / "car.png", "--format", "json").stdout)
    assert found[0]["vehicle_id"] == cars["blue"]
    assert len(ask(store.path, "similar", "--tracklet", cars["red"]).stdout.splitlines()) == 3
    assert "Indexed 3 tracklets" in ask(store.path, "reindex").stderr
    for words, message in [([], "either an image or"), ([store.path], "is not an image")]:
        with pytest.raises(InputError, match=message):
            ask(store.path, "similar", *words)


def test_bad_input_exits_with_2_prints_no_result_and_creates_no_file(db, tmp_path):
    for words, message in [
        (["--db", tmp_path / "typo.db"], "there is no database"),
        (["--db", db, "--class", "tank", "--format", "json"], "no class 'tank'"),
    ]:
        result = command("-m", "pipeline.query", "vehicles", *words)
        assert (result.returncode, result.stdout) == (2, "")
        assert message in result.stderr
        assert "Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())


def test_questions_and_the_server_import_no_network(db):
    script = """if True:
        import sys
        from pipeline.query.__main__ import app
        def loaded(*names): return sorted(set(names) & set(sys.modules))
        for words in ("vehicles", "trajectory 1", "flows", "counts"):
            app([*words.split(), "--db", sys.argv[1]], standalone_mode=False)
        plain = loaded("faiss", "fastapi", "cv2", "scipy", "alembic")
        app(["similar", "--tracklet", "1", "--db", sys.argv[1]], standalone_mode=False)
        import pipeline.web.server
        print(plain, loaded("torch", "ultralytics", "openvino", "transformers"))
    """
    assert command("-c", script, db).stdout.splitlines()[-1] == "[] []"
