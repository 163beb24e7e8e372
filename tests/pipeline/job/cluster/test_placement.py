from pipeline.job.cluster.placement import GPU_SHARE, list_places, share_out


def node(id, alive=True, **resources):
    return {"NodeID": id, "NodeManagerAddress": id, "Alive": alive, "Resources": resources}


NODES = [node("head"), node("small", CPU=2), node("big", CPU=6), node("dead", alive=False, CPU=64)]
WITH_GPUS = [*NODES, node("gpu", CPU=4, GPU=2)]


def sizes(cameras, nodes, device="auto", taken=None):
    groups = share_out(range(cameras), list_places(nodes, device), taken or {})
    assert sorted(camera for _, group in groups for camera in group) == list(range(cameras))
    return [(place.node, place.gpu_share, len(group)) for place, group in groups]


def test_living_nodes_get_one_group_each_in_proportion_to_their_cores():
    assert sizes(16, NODES) == [("big", 0, 12), ("small", 0, 4)]
    assert sizes(1, NODES) == [("big", 0, 1)]


def test_orphans_go_where_there_is_most_room():
    assert sizes(3, NODES, taken={"big": 12}) == [("small", 0, 3)]


def test_each_gpu_takes_a_group_and_is_asked_for_a_share():
    assert sizes(10, WITH_GPUS, "cuda") == [("gpu", GPU_SHARE, 5), ("gpu", GPU_SHARE, 5)]
    assert sizes(12, WITH_GPUS, "cpu") == [("big", 0, 6), ("gpu", 0, 4), ("small", 0, 2)]
    assert list_places(NODES, "cuda") == []
