from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

from reid import DmnrArchitecture, InputError, McfArchitecture, load_task
from reid.datasets.sample import Sample
from reid.embedder import unit_rows
from reid.evaluation.metrics import Scores
from reid.evaluation.protocols import Draw, Task, folder_task
from reid.evaluation.published import published_figures
from reid.evaluation.report import Report
from reid.evaluation.scoring import score_task


def at_angles(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]).astype(np.float32)


def samples(text):
    """Each word is a vehicle, a camera and a track, one character each."""
    return [Sample(Path(f"{index}.jpg"), *word) for index, word in enumerate(text.split())]


@pytest.mark.parametrize(
    ("protocol", "pooling", "expected"),
    [
        ("image-to-track", "max", (1 + 2 / 3) / 2),  # x (10), y (20), z (30)
        ("image-to-track", "mean", (1 / 2 + 2 / 3) / 2),  # y (20), z (30), x (45)
        ("image-to-image", "max", (1 + 2 / 3 + 3 / 4) / 3),
    ],
)
def test_veri_protocols_on_a_case_worked_out_on_paper(protocol, pooling, expected):
    # Track w has the query's vehicle and camera, and is dropped. Track y has only its camera, and stays.
    task = Task("veri776", protocol, samples("A1q A2x A1w B1y A3z A2x"), [Draw(np.array([0]), np.arange(1, 6))])
    assert score_task(task, at_angles(0, 80, 0, 20, 30, 10), pooling=pooling).mAP == pytest.approx(100 * expected)


def test_a_folder_is_looked_up_among_the_other_cameras():
    folder, vectors = samples("A1 B1 A2 B2"), at_angles(0, 10, -30, 40)
    assert score_task(folder_task(folder), vectors).mAP == 100
    assert score_task(folder_task(folder, "image-to-image"), vectors).mAP == 75


def test_without_cameras_an_image_is_never_its_own_match():
    assert score_task(folder_task(samples("A B A")), at_angles(0, 10, 20)).mAP == 50


def test_tracklets_are_scored_first_crop_against_last():
    track = [Sample(Path(f"5_{n}.jpg"), "5", "west", "5", (0, 1)) for n in (10, 2, 9)]
    task = folder_task(track)
    assert [path.name for path in task.paths] == ["5_2.jpg", "5_10.jpg"]
    assert score_task(task, at_angles(0, 10)).queries == 1


@pytest.mark.parametrize(("size", "vehicles"), [("small", 2), ("medium", 3), ("large", 4)])
def test_vehicleid_draws_one_gallery_image_for_each_vehicle_ten_times(vehicleid, size, vehicles):
    task = load_task(vehicleid, protocol=size)
    galleries = [tuple(draw.gallery) for draw in task.draws]
    assert len(galleries) == 10
    assert len(set(galleries)) > 1
    assert galleries == [tuple(draw.gallery) for draw in load_task(vehicleid, protocol=size).draws]
    for draw in task.draws:
        assert [task.samples[index].vehicle for index in draw.gallery] == list("0123"[:vehicles])
        assert sorted([*draw.queries, *draw.gallery]) == list(range(3 * vehicles))


def test_an_empty_gallery_is_refused():
    with pytest.raises(InputError, match="nothing to score"):
        Task("folder", "cross-camera", samples("A1"), [Draw(np.arange(1), np.arange(0))])


def test_a_protocol_of_another_set_is_refused(veri):
    with pytest.raises(InputError, match="Use image-to-track or image-to-image"):
        load_task(veri, protocol="small")


def test_the_papers_figure_is_printed_only_for_its_network_on_the_complete_set(tmp_path):
    tracks = [[f"{t % 200:04}_c{t % 19:03}_{n:08}_0.jpg" for n in range(t, 11579, 2021)] for t in range(2021)]
    names = [name for track in tracks for name in track]
    for folder, files in {"image_test": names, "image_query": names[:1678]}.items():
        (tmp_path / folder).mkdir()
        for name in files:
            (tmp_path / folder / name).touch()
    (tmp_path / "test_track.txt").write_text("\n".join(map(" ".join, tracks)))
    task = load_task(tmp_path)
    report = Report({"model": "ours"}, Scores(50, (60,) * 5, 1), None, published_figures(McfArchitecture(), task))
    with (console := Console(width=200)).capture() as printed:
        console.print(report.as_table())
    assert "MCF-Net paper (image-to-track, mean of three runs) 83.9 96.9 99.0" in " ".join(printed.get().split())
    assert published_figures(DmnrArchitecture(), load_task(tmp_path, protocol="image-to-image")).mAP == 82.0
    assert published_figures(McfArchitecture(), replace(task, complete=False)) is None
    assert published_figures(McfArchitecture(stripes=3), task) is None
    assert published_figures(McfArchitecture(backbone="resnet18"), task) is None


@pytest.mark.parametrize("reranked", [False, True])
@pytest.mark.parametrize("protocol", ["image-to-track", "cross-camera"])
def test_scores_are_the_same_however_many_queries_are_compared_at_once(protocol, reranked, monkeypatch):
    random = np.random.default_rng(0)
    labelled = [Sample(Path(f"{n}.jpg"), str(n % 9), str(n % 4), str(n % 36)) for n in range(100)]
    vectors = unit_rows((random.normal(size=(9, 8))[np.arange(100) % 9] + random.normal(size=(100, 8))).astype("f4"))
    task = Task("veri776", protocol, labelled, [Draw(np.arange(31), np.arange(31, 100))])
    whole = score_task(task, vectors, reranked=reranked)
    monkeypatch.setattr("reid.evaluation.blocks.PAIRS_AT_ONCE", 300)
    assert score_task(task, vectors, reranked=reranked) == whole
    assert 30 < whole.mAP < 95
