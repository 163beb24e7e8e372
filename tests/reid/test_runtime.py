"""Making the best of the machine: its GPU, its kind of processor and its share of the cores."""

import numpy as np
import pytest
import torch

from reid.errors import InputError
from reid.runtime import Network, devices, environment, open_runner, resolve_device


@pytest.fixture
def gpu(monkeypatch):
    """`gpu(fault)` makes PyTorch count one GPU, whose first use raises `fault` if there is one."""

    def plug_in(fault):
        def ones(*_, device):
            if fault:
                raise fault
            return torch.zeros(1)

        monkeypatch.setattr(devices, "_gpu_count", lambda: 1)
        monkeypatch.setattr(torch, "ones", ones)
        devices._best_device.cache_clear()

    yield plug_in
    devices._best_device.cache_clear()


@pytest.mark.parametrize("cause", ["The NVIDIA driver on your system is too old", "no kernel image is available"])
def test_a_gpu_that_cuda_cannot_use_gives_way_to_the_cpu_and_says_why_once(gpu, caplog, cause):
    gpu(RuntimeError(f"{cause}.\nCompile with TORCH_USE_CUDA_DSA"))
    assert resolve_device("auto") == resolve_device("auto") == "cpu"
    assert caplog.messages == [f"the GPU cannot be used ({cause}), so the CPU is"]
    with pytest.raises(InputError, match=cause):
        resolve_device("cuda")


def test_a_gpu_that_works_is_chosen(gpu):
    gpu(None)
    assert (resolve_device("auto"), resolve_device("cuda:0")) == ("cuda", "cuda:0")


@pytest.mark.parametrize(("machine", "precision", "value"), [("x86_64", "int8", 0.5), ("aarch64", "f32", 1)])
def test_eight_bits_are_used_only_where_the_processor_computes_in_them(monkeypatch, machine, precision, value):
    network = Network("by machine", torch.nn.ReLU, eight_bit=lambda: torch.nn.Hardtanh(0, 0.5))
    with monkeypatch.context() as patch:
        patch.setattr("platform.machine", lambda: machine)
        runner = open_runner(network, "cpu")
    assert runner.precision == precision
    assert runner.run([np.full((4, 4, 3), 255, np.uint8)]) == pytest.approx(value)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"own": "0::/a.slice/b.service", "a.slice/cpu.max": "300000 100000", "a.slice/b.service/cpu.max": "max 1"}, 3),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_cores_are_counted_within_the_affinity_and_any_quota(tmp_path, monkeypatch, files, cores):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(environment, "CGROUPS", tmp_path)
    monkeypatch.setattr(environment, "OWN_CGROUP", tmp_path / "own")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    assert environment.core_count.__wrapped__() == cores
