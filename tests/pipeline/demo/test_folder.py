import sqlite3
from contextlib import closing

import pytest

from pipeline.demo.folder import cleared
from reid.errors import InputError

NAMES = "cams.yaml", "demo.db"


def demo(folder):
    with cleared(folder, NAMES):
        assert not any((folder / name).exists() for name in NAMES)
        (folder / "cams.yaml").write_text("the demo's")
        with closing(sqlite3.connect(folder / "demo.db")) as db:
            db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes (text)")


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())


def test_a_second_demo_replaces_only_its_own_files(tmp_path):
    demo(tmp_path)
    (tmp_path / "mine.txt").touch()
    demo(tmp_path)
    assert files(tmp_path) == ["cams.yaml", "demo.db", "mine.txt"]


def test_edited_files_are_kept_and_the_user_is_told(tmp_path, caplog):
    for text in ("first", "second"):
        demo(tmp_path)
        (tmp_path / "cams.yaml").write_text(text)
    demo(tmp_path)
    assert [(tmp_path / f"changed-{number}/cams.yaml").read_text() for number in (1, 2)] == ["first", "second"]
    assert "changed-2" in caplog.text and "demo.db" not in caplog.text


def test_changes_that_are_still_in_a_databases_log_are_kept(tmp_path):
    demo(tmp_path)
    with closing(sqlite3.connect(tmp_path / "demo.db")) as still_open:
        still_open.executescript("INSERT INTO notes VALUES ('confirmed')")
        demo(tmp_path)
    with closing(sqlite3.connect(tmp_path / "changed-1/demo.db")) as kept:
        assert kept.execute("SELECT * FROM notes").fetchall() == [("confirmed",)]


def test_a_folder_with_the_users_own_cameras_file_is_left_untouched(tmp_path):
    (tmp_path / "cams.yaml").write_text("mine")
    with pytest.raises(InputError, match="is not the demo's"):
        demo(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_interrupted_demo_is_cleared_away_by_the_next(tmp_path):
    with pytest.raises(KeyboardInterrupt), cleared(tmp_path, NAMES):
        (tmp_path / "cams.yaml").write_text("half")
        raise KeyboardInterrupt
    demo(tmp_path)
    assert files(tmp_path) == ["cams.yaml", "demo.db"]


def test_two_demos_cannot_share_a_folder_and_a_file_is_no_folder(tmp_path):
    with cleared(tmp_path, NAMES), pytest.raises(InputError, match="another demo"):
        demo(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot use the folder"):
        demo(tmp_path / "file")
