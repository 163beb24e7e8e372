import os

import pytest

from pipeline.job.cluster.node import CameraGroup
from pipeline.job.cluster.placement import Place, list_places, share_out


def node(id, alive=True, **resources):
    return {"NodeID": id, "NodeManagerAddress": id, "Alive": alive, "Resources": resources}


NODES = [node("head"), node("small", CPU=2), node("big", CPU=6), node("dead", alive=False, CPU=64)]
WITH_GPUS = [*NODES, node("gpu", CPU=4, GPU=2)]


def sizes(cameras, nodes, device="auto", taken=None):
    groups = share_out(range(cameras), list_places(nodes, device), taken or {})
    assert sorted(camera for _, group in groups for camera in group) == list(range(cameras))
    return [(place.node, place.gpu, len(group)) for place, group in groups]


def test_living_nodes_get_one_group_each_in_proportion_to_their_cores():
    assert sizes(16, NODES) == [("big", None, 12), ("small", None, 4)]
    assert sizes(1, NODES) == [("big", None, 1)]


def test_orphans_go_where_there_is_most_room():
    assert sizes(3, NODES, taken={Place("big", "big", 6): 12}) == [("small", None, 3)]


def test_each_gpu_takes_a_group_of_its_own():
    assert sizes(10, WITH_GPUS, "cuda") == [("gpu", 0, 5), ("gpu", 1, 5)]
    assert sizes(12, WITH_GPUS, "cpu") == [("big", None, 6), ("gpu", None, 4), ("small", None, 2)]
    assert list_places(NODES, "cuda") == []


@pytest.mark.parametrize(("node_has", "group_sees"), [("", "1"), ("2,3", "3")])
def test_a_group_sees_only_its_own_gpu(monkeypatch, node_has, group_sees):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", node_has)
    CameraGroup(gpu=1)
    assert os.environ["CUDA_VISIBLE_DEVICES"] == group_sees
