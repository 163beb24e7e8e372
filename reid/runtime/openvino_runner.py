"""Networks on the CPU, through OpenVINO."""

import functools
import hashlib
import platform
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TypeAlias

import filelock
import numpy as np
import openvino as ov
from openvino.preprocess import PrePostProcessor

from reid.runtime.converting import converted_file, core
from reid.runtime.environment import cache_dir, core_count
from reid.runtime.locale_guard import locale_kept
from reid.runtime.network import Cut, Floats, Image, Network, Runner
from reid.runtime.turns import working

EIGHT_BIT_MACHINES = "x86_64", "amd64"  # on ARM, OpenVINO simulates 8 bits: less exact, and no faster

IDLE_SECONDS = 300.0  # each size holds about 50 MB, so one that is unused for this long makes way for a new one

_Stages: TypeAlias = tuple[ov.CompiledModel, ...]  # each feeds the next


@functools.cache
def _workers() -> ThreadPoolExecutor:
    """One worker a core, shared by all networks: whole images in parallel beat one image split over the cores."""
    return ThreadPoolExecutor(core_count(), thread_name_prefix="inference")


@contextmanager
def _one_at_a_time(network: Network, size: tuple[int, int]) -> Iterator[None]:
    """Two cameras often ask for one size together, and OpenVINO writes its cache in place as other processes read."""
    name = hashlib.sha256(f"{network.key} {size}".encode()).hexdigest()[:16]
    with ExitStack() as held:
        with suppress(OSError):  # nobody writes to a cache that is read-only
            held.enter_context(filelock.FileLock(cache_dir("compiled") / f"{name}.lock"))
        yield


class OpenVinoRunner(Runner):
    """Compiles the network once for each image size."""

    backend = "openvino"

    def __init__(self, network: Network) -> None:
        self._forms = [network]  # each is tried if the one before refuses the image
        eight_bit = network.eight_bit if platform.machine().lower() in EIGHT_BIT_MACHINES else None
        if eight_bit:
            self._forms.insert(0, replace(network, key=f"{network.key} int8", source=eight_bit))
        abilities = core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self._floats = "bf16" if "BF16" in abilities and not (network.full_precision or network.eight_bit) else "f32"
        self.precision = "int8" if eight_bit or network.rounded else self._floats
        self._compiled: dict[tuple[int, int], list[_Stages]] = {}
        self._used: dict[tuple[int, int], float] = {}
        self._requests: dict[tuple[int, _Stages], list[ov.InferRequest]] = {}

    def submit(self, image: Image | Cut) -> Future[Floats]:
        assert not isinstance(image, Cut)
        size = image.shape[0], image.shape[1]
        self._used[size] = time.monotonic()
        if not (forms := self._compiled.get(size)):
            with _one_at_a_time(self._forms[-1], size), locale_kept():
                if not (forms := self._compiled.get(size)):
                    self._forget_idle_sizes()
                    forms = self._compiled[size] = [self._compile(form, *size) for form in self._forms]
        return _workers().submit(self._infer, forms, image)

    def _forget_idle_sizes(self) -> None:
        for size in [size for size in list(self._compiled) if time.monotonic() - self._used[size] > IDLE_SECONDS]:
            forms = self._compiled.pop(size, [])
            for owner in [owner for owner in list(self._requests) if owner[1] in forms]:
                self._requests.pop(owner, None)

    def _infer(self, forms: list[_Stages], image: Image) -> Floats:
        with working():
            for stages in forms[:-1]:
                if (output := self._pass(stages, image)).any():
                    return output
            return self._pass(forms[-1], image)

    def _pass(self, stages: _Stages, image: Image) -> Floats:
        owner = threading.get_ident(), stages
        if not (requests := self._requests.get(owner)):
            requests = self._requests[owner] = [stage.create_infer_request() for stage in stages]
        began, values = time.perf_counter(), [np.ascontiguousarray(image)[None]]
        for request in requests:
            values = list(request.infer(values, share_inputs=True).values())
        self.busy_seconds += time.perf_counter() - began
        return np.asarray(values[0][0])

    def _compile(self, network: Network, height: int, width: int) -> _Stages:
        model = core().read_model(converted_file(network, height, width))
        model.reshape([1, 3, height, width])
        steps = PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        pixels = steps.input().preprocess().convert_element_type(ov.Type.f32)
        if network.bgr:
            pixels.reverse_channels()
        if any(network.mean):
            pixels.mean([255 * value for value in network.mean])
        pixels.scale([255 * value for value in network.std])
        steps.output(0).tensor().set_element_type(ov.Type.f32)
        model, marker = steps.build(), network.full_precision_from
        parts = _split(model, marker) if marker and self._floats != "f32" else [model]
        settings = {
            "NUM_STREAMS": core_count(),
            "INFERENCE_NUM_THREADS": core_count(),
            "ENABLE_CPU_PINNING": False,  # decoders and the other network share these cores
            "CACHE_DIR": str(cache_dir("compiled")),
        }
        return tuple(
            core().compile_model(part, "CPU", settings | {"INFERENCE_PRECISION_HINT": precision})
            for part, precision in zip(parts, (self._floats, "f32"), strict=False)
        )


def _split(model: ov.Model, marker: str) -> list[ov.Model]:
    """The layers before those named with `marker`, and the rest. OpenVINO has only one precision for a model."""
    fed, late, borders = set[str](), set[str](), []
    for node in model.get_ordered_ops():
        sources = {value.get_node().get_name(): value for value in node.input_values()}
        if node.get_type_name() == "Parameter" or not fed.isdisjoint(sources):
            fed.add(node.get_name())
            if marker in node.get_friendly_name() or not late.isdisjoint(sources):
                late.add(node.get_name())
                borders += [
                    port for port in node.inputs() if port.get_source_output().get_node().get_name() in fed - late
                ]
    if not borders:
        return [model]
    outputs = [port.get_source_output() for port in borders]
    inputs = [ov.op.Parameter(output.get_element_type(), output.get_partial_shape()) for output in outputs]
    for port, parameter in zip(borders, inputs, strict=True):
        port.replace_source_output(parameter.output(0))
    return [ov.Model(outputs, model.get_parameters()), ov.Model(model.get_results(), inputs)]
