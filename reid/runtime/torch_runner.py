"""Networks in PyTorch: batched and in half precision on CUDA, and the plain reference on the CPU."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from reid.runtime.network import Cut, Floats, Image, Network, Runner

MAX_BATCH = 32  # images; 32 detector frames in half precision fit a 4 GB card


@dataclass(eq=False)
class _Job:
    pixels: Tensor
    """Bytes that are ready to cross: (height, width, 3)."""
    size: tuple[int, int]
    """The height and width of the network's input."""
    result: Future[Floats] = field(default_factory=Future)


class TorchRunner(Runner):
    """Inputs of one size that arrive while the device is busy, from whichever camera, form the next batch."""

    def __init__(self, network: Network, module: nn.Module, device: str) -> None:
        self._device = torch.device(device)
        self.cuts = self._cuda = self._device.type == "cuda"
        self.backend = f"torch-{self._device}"
        self.precision = "f16" if self._cuda else "f32"
        self._module = module.eval().to(self._device)
        self._bgr = network.bgr
        self._mean = 255 * torch.tensor(network.mean, device=self._device).view(3, 1, 1)
        self._std = 255 * torch.tensor(network.std, device=self._device).view(3, 1, 1)
        self._waiting: list[_Job] = []
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="inference")

    def submit(self, image: Image | Cut) -> Future[Floats]:
        job = self._stage(image if isinstance(image, Cut) else Cut(image, (image.shape[1], image.shape[0])))
        with self._lock:
            self._waiting.append(job)
        self._worker.submit(self._run_next_batch)
        return job.result

    def _stage(self, cut: Cut) -> _Job:
        """Copy to pinned memory on the caller's thread, so that the one that feeds the device touches no pixel."""
        staged = torch.empty(cut.image.shape, dtype=torch.uint8, pin_memory=self._cuda)
        staged.numpy()[:] = cut.image
        return _Job(staged, cut.size[::-1])

    def _run_next_batch(self) -> None:
        with self._lock:
            waiting = self._waiting
            taken = dict.fromkeys([job for job in waiting if job.size == waiting[0].size][:MAX_BATCH])
            self._waiting = [job for job in waiting if job not in taken]
        if not (batch := [job for job in taken if job.result.set_running_or_notify_cancel()]):
            return
        began = time.perf_counter()
        try:
            outputs = self._forward(batch)
        except Exception as error:
            for job in batch:
                job.result.set_exception(error)
        else:
            self.busy_seconds += time.perf_counter() - began
            for job, output in zip(batch, outputs, strict=True):
                job.result.set_result(output)

    @torch.inference_mode()
    def _forward(self, batch: list[_Job]) -> Floats:
        pixels = torch.cat([self._upload(job) for job in batch])
        if self._bgr:
            pixels = pixels.flip(1)
        pixels = ((pixels - self._mean) / self._std).contiguous(memory_format=torch.channels_last)
        with torch.autocast(self._device.type, torch.float16, enabled=self._cuda):
            outputs: Floats = self._module(pixels).float().cpu().numpy()
        return outputs

    def _upload(self, job: _Job) -> Tensor:
        """(1, 3, H, W) on the device. Pictures are scaled one by one, so that only one is ever there at full size."""
        picture = job.pixels.to(self._device, non_blocking=True)[None].permute(0, 3, 1, 2).float()
        if picture.shape[2:] == job.size:
            return picture
        scaled: Tensor = interpolate(picture, job.size, mode="bilinear", antialias=True)
        return scaled
