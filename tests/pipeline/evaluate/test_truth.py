import pytest

from pipeline.evaluate.truth import read_truth
from reid.errors import InputError

CAMERAS = ["1", "2", "north gate", "north"]
CLEAN = "1 7 1 10 20 30 40 -1 -1\n1 7 2 11.5 20 30 40 -1 -1\n2 7 9 5 6 7 8 -1 -1\n"
ROWS = {"1": [[1, 0, 10, 20, 30, 40], [2, 0, 11.5, 20, 30, 40]], "2": [[9, 0, 5, 6, 7, 8]]}


def read(tmp_path, text, name="truth.txt", cameras=CAMERAS):
    (tmp_path / name).write_bytes(text.encode())
    return {camera: rows.tolist() for camera, rows in read_truth(tmp_path / name, cameras).items()}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(" -1 -1", ""),
        CLEAN.replace(" ", ","),
        CLEAN.replace(" ", "; "),
        CLEAN.replace(" ", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "camera vehicle frame x y w h\n# checked twice\n" + CLEAN + CLEAN,
    ],
)
def test_an_ai_city_file_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == ROWS


def test_a_cityflow_file_that_spans_scenarios_is_read_for_the_cameras_at_hand(tmp_path, caplog):
    text = f"10 3 1 1 2 3 4 -1 -1\n{CLEAN}21 4 1 1 2 3 4 -1 -1\n"
    assert read(tmp_path, text, "ground_truth_train.txt", ["1", "2"]) == ROWS
    assert "not scored: [10, 21]" in caplog.text
    with pytest.raises(InputError, match="has no camera '10'"):
        read(tmp_path, text, "ground_truth_train.txt", ["6", "7"])


def test_a_camera_id_may_hold_spaces(tmp_path):
    assert set(read(tmp_path, "north gate 7 1 1 2 3 4\nnorth 7 1 1 2 3 4")) == {"north gate", "north"}


def test_motchallenge_files_are_found_by_camera_and_their_ignored_boxes_left_out(tmp_path):
    (tmp_path / "c001" / "gt").mkdir(parents=True)
    (tmp_path / "c001" / "gt" / "gt.txt").write_text("1,7,10,20,30,40,1,-1,-1,-1\n2,7,11.5,20,30,40,1,-1,-1,-1\n")
    assert read(tmp_path, "9,7,5,6,7,8,1,1,0.5\n9,8,5,6,7,8,0,7,1\n", "2.txt") == {"2": ROWS["2"]}
    found = read_truth(tmp_path, CAMERAS)
    assert {camera: rows.tolist() for camera, rows in found.items()} == ROWS
    assert read(tmp_path, "9\t7\t5\t6\t7\t8\n", "gt.txt", ["only"]) == {"only": ROWS["2"]}
    assert read(tmp_path, "2,7,9,5,6,7,8,-1,-1\n", "gt.txt", ["2"]) == {"2": ROWS["2"]}
    with pytest.raises(InputError, match="2.txt:2: expected"):  # noqa: RUF043
        read(tmp_path, "9,7,5,6,7,8,1,-1,-1,-1\n,7,5,6,7,8,1,-1,-1,-1\n", "2.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "nort 7 1 1 2 3 4", "truth.txt:4: the database has no camera 'nort'. Did you mean 'north'"),
        (CLEAN + "1 7 3 1 2", "truth.txt:4: expected"),
        (CLEAN + "1 7 3 10,5 20,5 30,5 40,5", "truth.txt:4: expected"),
        (CLEAN + "1 7 0 1 2 3 4", "counted from 1"),
        (CLEAN + "1 7 3 1 2 nan 4", "finite"),
        (CLEAN + "1 7 2 1 2 3 4", "two boxes in frame 2"),
        ("9,7,5,6,7,8,1,-1,-1,-1", "does not say which camera"),
        (CLEAN + "1 NaN 3 1 2 3 4", "has no name"),
        (CLEAN.replace(" ", ",") + "1,,3,1,2,3,4", "has no name"),
        (CLEAN + "#DIV/0! 7 3 1 2 3 4", "no camera '#DIV/0!'"),
        ("\n", "has no boxes"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
