"""A real two-node Ray cluster that stays on loopback and asks nothing of the outside."""

import secrets

import pytest

PASSWORD = "p@ss#100%"


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    """Must come before Ray is imported. The empty file stops its head from querying cloud metadata addresses."""
    home = tmp_path_factory.mktemp("ray-home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_USAGE_STATS_REPORT_URL", "http://127.0.0.1:9")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        yield


class Nodes:
    """Both have the cameras' password in their environment, which the driver does not."""

    def __init__(self):
        from ray.cluster_utils import Cluster

        self.cluster = Cluster()
        self.add()
        self.second = self.add()
        self.address = self.cluster.address

    def add(self):
        return self.cluster.add_node(
            node_ip_address="127.0.0.1",
            num_cpus=1,
            include_dashboard=False,
            object_store_memory=150_000_000,
            env_vars={"GATE_PASSWORD": PASSWORD},
        )

    def kill_second(self):
        self.cluster.remove_node(self.second, allow_graceful=False)
        self.second = None


@pytest.fixture(scope="module")
def cluster(confined):
    nodes = Nodes()
    yield nodes
    nodes.cluster.shutdown()


@pytest.fixture
def nodes(cluster):
    cluster.second = cluster.second or cluster.add()
    cluster.cluster.wait_for_nodes(120)  # a killed node that Ray still lists as alive would be given cameras
    return cluster


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()
