"""Lines in the cameras file and the store, and the crossings that follow from them."""

import re

import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from pipeline import erase_vehicles, lines, load_site
from pipeline.store import schema as s
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.pipeline.lined_traffic import LinedTraffic, upright


def stored(store):
    query = sa.select(s.crossings.c.tracklet_id, s.lines.c.name, s.crossings.c.seconds, s.crossings.c.direction)
    with store.reading() as connection:
        return sorted(map(tuple, connection.execute(query.join(s.lines))))


def cameras_file(tmp_path, drawn, camera="road"):
    path = tmp_path / "cams.yaml"
    path.write_text(f"db: site.db\ncameras:\n  - id: {camera}\n    source: gone.mp4\n    lines: {drawn}\n")
    return path


def test_crossings_follow_growing_tracklets_moved_lines_and_erasure(db_url):
    with Store(db_url, create=True) as store:
        traffic = LinedTraffic(store, {"road": {"a": upright(0.3), "b": upright(0.7)}, "yard": {}})
        traffic.follow("road", (0, 0.1), (4, 0.5), key="k", sequence=1, final=False)
        traffic.follow("yard", (0, 0.1), (8, 0.9))
        traffic.follow("road", (0, 0.1), (8, 0.9), direction=None)
        assert stored(store) == [(1, "a", 2, "right")]
        traffic.follow("road", (0, 0.1), (8, 0.9), key="k", sequence=2)
        assert stored(store) == [(1, "a", 2, "right"), (1, "b", 6, "right")]
        traffic.draw({"road": {"a": upright(0.4)}, "yard": {"c": upright(0.2)}})
        assert stored(store) == [(1, "a", 3, "right"), (2, "c", 1, "right")]
        erase_vehicles(store, [1])
        assert stored(store) == [(2, "c", 1, "right")]


def test_the_command_needs_no_video(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        traffic = LinedTraffic(store, {"road": {"kept": upright(0.2), "moved": upright(0.3), "old": upright(0.4)}})
        traffic.follow("road", (0, 0.1), (8, 0.9))
        path = cameras_file(tmp_path, "{kept: [[0.2, 0], [0.2, 1]], moved: [[0.6, 0], [0.6, 1]]}")
        result = CliRunner().invoke(lines.app, ["--cameras", str(path)], catch_exceptions=False)
        assert result.stdout == "2 lines: 1 new or moved, and 1 removed.\n"
        assert stored(store) == [(1, "kept", 1, "right"), (1, "moved", 5, "right")]
        cameras_file(tmp_path, "{a: [[0, 0], [1, 1]]}", camera="raod")
        with pytest.raises(InputError, match=r"no footage of camera 'raod'\. Did you mean 'road'"):
            CliRunner().invoke(lines.app, ["--cameras", str(path)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("drawn", "message"),
    [
        ("{a: [[120, 0.3], [0.4, 0.2]]}", "120 is not a fraction of the frame"),
        ("{a: [0.1, 0.3, 0.4, 0.2]}", "lines.a: a line is its two ends"),
        ("{a: [[0, 0], [0.5, 0.5], [1, 0]]}", "a line is its two ends"),
        ("{a: [[0.2, 0.3], [0.2, 0.3]]}", "both ends of the line are at one point"),
        ("[[0, 0], [1, 1]]", "give each line a name"),
        ("{in: [[0, 0], [1, 1]], In: [[1, 0], [0, 1]]}", "another line is called 'in'"),
    ],
)
def test_a_mistake_in_a_line_is_named_with_its_place(tmp_path, drawn, message):
    with pytest.raises(InputError, match=rf"cams.yaml:5: .*{re.escape(message)}"):
        load_site(cameras_file(tmp_path, drawn), find_sources=False)
