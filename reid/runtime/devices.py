"""Choosing where a network runs."""

import ctypes
import functools
import logging
import os
import re
import sys
import warnings
from pathlib import Path

from reid.errors import InputError
from reid.runtime.network import Network, Runner

log = logging.getLogger(__name__)


def resolve_device(device: str) -> str:
    """Check a device name, and turn `auto` into `cuda` if that works, or else `cpu`."""
    if device == "auto":
        return _best_device()
    if gpu := re.fullmatch(r"cuda(?::(\d+))?", device):
        if (index := int(gpu[1] or _own_gpu())) >= (count := _gpu_count()):
            raise InputError(f"device {device} is not available: PyTorch sees {count} CUDA devices. Use auto or cpu.")
        if fault := _gpu_fault(index):
            raise InputError(f"device {device} cannot be used ({fault}). Use auto or cpu.")
    elif device not in ("cpu", "torch-cpu"):
        raise InputError(f"unknown device {device!r}. Use auto, cpu, cuda, cuda:N or torch-cpu.")
    return device


def open_runner(network: Network, device: str = "auto") -> Runner:
    """The fastest way to run `network` on `device`. ONNX files always run on the CPU."""
    device = resolve_device(device)
    if device == "cpu" or isinstance(network.source, Path):
        from reid.runtime.openvino_runner import OpenVinoRunner

        return OpenVinoRunner(network)
    from reid.runtime.torch_runner import TorchRunner

    return TorchRunner(network, network.source(), device.removeprefix("torch-"))


@functools.cache
def _best_device() -> str:
    if not (count := _gpu_count()):
        return "cpu"
    if fault := _gpu_fault(_own_gpu() % count):
        log.warning("the GPU cannot be used (%s), so the CPU is", fault)
    return "cpu" if fault else "cuda"


def _own_gpu() -> int:
    """Under torchrun each process tries its own GPU, or all would hold memory on the first."""
    return int(os.environ.get("LOCAL_RANK", 0))


def _gpu_fault(index: int) -> str | None:
    """PyTorch also counts a GPU whose driver is too old, or that its build has no code for. Only using one tells."""
    import torch

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pages about the same fault
        try:
            (torch.ones(1, device=f"cuda:{index}") + 1).item()
        except Exception as error:  # its class depends on the fault and on the build
            return str(error).strip().partition("\n")[0].rstrip(".")
    return None


def _gpu_count() -> int:
    try:  # looking for the driver first spares machines without one the seconds that importing torch takes
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()
