"""Opening databases."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pipeline.store import engine
from pipeline.store import schema as s
from pipeline.store.engine import VERSION_TABLE, Store
from pipeline.values.times import utc
from reid.errors import InputError
from tests.pipeline.traffic import EIGHT, Traffic, look

RELEASED = Path(__file__).parent / "released"
VERSIONS = sorted(path.name[:4] for path in (engine.MIGRATIONS / "versions").glob("[0-9]*.py"))


def test_the_migrations_build_the_declared_schema(db_url):
    with Store(db_url, create=True) as store, store.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, s.metadata) == []


@pytest.mark.parametrize("version", sorted({VERSIONS[-1], *(path.stem for path in RELEASED.glob("*.sql"))}))
def test_a_database_of_each_released_schema_opens_with_its_contents(tmp_path, version):
    """For a new schema, write its file with `python -m tests.pipeline.store.test_engine`. Released ones stay."""
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript((RELEASED / f"{version}.sql").read_text())
    with Store(tmp_path / "old.db") as store, store.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, s.metadata) == []
        columns = s.trajectories.c["vehicle_id", "camera_id", "entered_at", "travel_seconds", "probability", "colour"]
        assert connection.execute(sa.select(*columns).order_by("entered_at")).all() == [
            (1, "west", utc(EIGHT), None, None, "red"),
            (1, "east", utc(EIGHT + 20), 15, 0.9, "red"),
        ]
        assert connection.scalars(sa.select(s.crops.c.jpeg)).all() == [b"jpeg"] * 2
        assert connection.scalars(sa.select(s.embeddings.c.vector)).all() == [look(0, 4).astype("<f2").tobytes()] * 2


def test_a_migration_that_fails_changes_nothing(db_url, tmp_path, monkeypatch):
    with Store(db_url, create=True) as store:
        Traffic(store).see("west", 0, 5)
    with monkeypatch.context() as patch:
        patch.setattr(engine, "MIGRATIONS", shutil.copytree(engine.MIGRATIONS, tmp_path / "migrations"))
        (engine.MIGRATIONS / "versions" / "9000_next.py").write_text(
            f"from alembic import op\nrevision, down_revision = '9000', '{VERSIONS[-1]}'\n"
            "def upgrade():\n    op.drop_table('crops')\n    op.execute('SELECT * FROM nowhere')"
        )
        with pytest.raises(InputError, match="nowhere"):
            Store(db_url)
    with Store(db_url) as store, store.reading() as connection:
        assert connection.scalars(sa.select(s.crops.c.jpeg)).all() == [b"jpeg"]


def test_a_database_from_a_newer_release_is_refused_untouched(db_url):
    with Store(db_url, create=True) as store, store.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    before = store.path and store.path.read_bytes()
    with pytest.raises(InputError, match=r"newer release \(schema 9999\)"):
        Store(db_url, create=True)
    assert (store.path and store.path.read_bytes()) == before


def test_another_programs_database_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE invoices (id)")
    before = (tmp_path / "other.db").read_bytes()
    with pytest.raises(InputError, match="not a crosscam database"):
        Store(tmp_path / "other.db", create=True)
    assert (tmp_path / "other.db").read_bytes() == before


def test_a_mistyped_path_creates_nothing(tmp_path):
    with pytest.raises(InputError, match="there is no database"):
        Store(tmp_path / "typo.db")
    assert not list(tmp_path.iterdir())


def test_new_files_are_for_their_owner_only(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        Traffic(store)
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == {"site.db": 0o600, "site.db-wal": 0o600, "site.db-shm": 0o600}


@pytest.mark.parametrize("written", ["s3cr@t#pa%ss", "s3cr%40t%23pa%25ss", "${DB_PASSWORD}"])
def test_a_database_password_is_sent_whole_and_never_shown(postgres, written, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "s3cr@t#pa%ss")
    url = postgres.new_database().replace("postgresql://postgres@", f"postgres://postgres:{written}@")
    with Store(url, create=True) as store:
        assert store.engine.url.password == "s3cr@t#pa%ss"
        assert "s3cr" not in store.name
    with pytest.raises(InputError, match="does not exist") as error:
        Store(f"{url}_typo")
    assert "s3cr" not in str(error.value)


def test_saving_an_update_again_or_an_older_one_changes_nothing(db_url):
    with Store(db_url, create=True) as store:
        traffic = Traffic(store)
        early, late = (traffic.update("west", 0, 15 * n, key="k", sequence=n, final=n == 2) for n in (1, 2))
        assert [traffic.save([update]) for update in (early, late, late, early)] == [[1], [1], [], []]
        with store.reading() as connection:
            assert connection.execute(sa.select(*s.trajectories.c["dwell_seconds", "in_view"])).all() == [(30, False)]


if __name__ == "__main__":
    import tempfile

    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "new.db"), create=True) as new:
        Traffic(new).drive(("west", 0, 5), ("east", 20, 25), vector=look(0, 4))
        with closing(sqlite3.connect(new.path)) as plain:
            (RELEASED / f"{VERSIONS[-1]}.sql").write_text("\n".join(plain.iterdump()) + "\n")
