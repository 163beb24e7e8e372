import pytest
from typer.testing import CliRunner

from pipeline import ConflictError, Store, correct_class, correct_match, count_vehicles, find_vehicles, match_again
from pipeline.correct import app
from pipeline.job.retention import erase_vehicles
from reid.errors import InputError
from tests.pipeline.traffic import Traffic


def classes(store):
    return {vehicle.id: vehicle.vehicle_class for vehicle in find_vehicles(store)}


def test_a_corrected_class_outranks_the_vote_and_follows_its_tracklet(db_url):
    with Store(db_url, create=True) as store:
        traffic = Traffic(store)
        traffic.drive(("west", 0, 5), ("mid", 20, 25))
        assert correct_class(store, 2, " Truck") == 1
        traffic.match(2, traffic.see("east", 50, 55, quality=1000))
        assert {row.vehicle_class for row in count_vehicles(store, by_class=True)} == {"truck"}

        correct_class(store, 3, "bus")
        assert classes(store) == {1: "bus"}
        for pair in ((1, 2), (2, 3), (1, 3)):
            correct_match(store, *pair, same=False)
        match_again(store)
        assert classes(store) == {1: "car", 2: "truck", 3: "bus"}
        with pytest.raises(ConflictError, match="already ruled on this: bus"):
            correct_class(store, 3, "truck", expected=None)
        with pytest.raises(InputError, match="no class 'lorry'"):
            correct_class(store, 3, "lorry")
        correct_class(store, 2, None)
        assert classes(store) == {1: "car", 2: "car", 3: "bus"}


def test_the_command_makes_lists_and_withdraws_rulings(tmp_path):
    def correct(words):
        return CliRunner().invoke(app, ["--db", str(store.path), *words.split()], catch_exceptions=False).stdout

    def listed():
        return [line.split("  ")[1] for line in correct("list").splitlines()]

    with Store(tmp_path / "site.db", create=True) as store:
        Traffic(store).drive(("west", 0, 5), ("mid", 20, 25))
        assert correct("class 2 bus") == "Tracklet 2 is in vehicle 1, of class bus.\n"
        assert correct("different 2 1") == "Tracklet 2 is in vehicle 2, and tracklet 1 in vehicle 1.\n"
        assert listed() == ["different 1 2", "class 2 bus"]
        assert correct("undo 2") == "Tracklet 2 is in vehicle 2, of class car.\n"
        for words in ("same 1", "same 1 bus", "class 1", "list 1"):
            with pytest.raises(InputError, match="write one of"):
                correct(words)
        correct("class 2 bus")
        erase_vehicles(store, [2])
        assert listed() == []
