"""A network, its optimiser, and one step of training."""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import get_ema_multi_avg_fn

from reid.checkpoint import Description
from reid.models import BranchedNetwork
from reid.training.batches import TrainingBatch, normalise
from reid.training.losses import Objective, naming_loss
from reid.training.processes import Processes
from reid.training.recipe import Recipe, Schedule


def learning_rate(schedule: Schedule, step: int, steps_per_epoch: int) -> float:
    done = (step + 0.5) / (schedule.epochs * steps_per_epoch)
    if done < schedule.warm_up:
        return schedule.rate * done / schedule.warm_up
    if schedule.decay == "cosine":
        return schedule.rate * (1 + math.cos(math.pi * (done - schedule.warm_up) / (1 - schedule.warm_up))) / 2
    return schedule.rate * 0.1 ** sum(step >= epoch * steps_per_epoch for epoch in schedule.drops)


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that `device` computes in natively, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() else None


class _Graph(nn.Module):
    """Everything that has gradients, as the one module that DistributedDataParallel wants."""

    def __init__(
        self, network: BranchedNetwork, objective: Objective, half: torch.dtype | None, naming: float, classes: int
    ) -> None:
        super().__init__()
        self.network, self.objective, self.half_type = network, objective, half
        self._naming_weight, self._classes = naming, classes

    def forward(self, images: Tensor, labels: Tensor, doubtful: Tensor, names: Tensor) -> dict[str, Tensor]:
        with torch.autocast(images.device.type, self.half_type, enabled=self.half_type is not None):
            heads = self.network.heads(images)
        losses: dict[str, Tensor] = self.objective(heads.float(), labels, doubtful)
        if naming := self.network.naming_layer:
            logits = naming(heads.float().flatten(1))
            losses["naming"] = self._naming_weight * naming_loss(logits, names, self._classes)
        return losses


class Learner:
    def __init__(
        self,
        network: BranchedNetwork,
        recipe: Recipe,
        description: Description,
        vehicles: int,
        steps_per_epoch: int,
        processes: Processes,
    ) -> None:
        self.step = 0
        self._schedule, self._steps_per_epoch = recipe.schedule, steps_per_epoch
        self._preprocessing = description.preprocessing
        self._device = device = processes.device
        half = half_precision(device) if recipe.mixed_precision else None
        objective = Objective(recipe.loss, network.head_count, network.head_width, vehicles, processes)
        self._graph = _Graph(network, objective, half, recipe.loss.naming, len(description.architecture.classes))
        self._graph.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._frozen = network.trunk[: recipe.schedule.frozen].requires_grad_(False)
        self.result = copy.deepcopy(network) if recipe.schedule.averaging else network
        """The network to validate and to keep."""
        self._forward = DistributedDataParallel(self._graph) if processes.count > 1 else self._graph
        trained = [parameter for parameter in self._graph.parameters() if parameter.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [matrix for matrix in trained if matrix.ndim > 1], "weight_decay": recipe.schedule.weight_decay},
            {"params": [vector for vector in trained if vector.ndim == 1], "weight_decay": 0.0},
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)
        self._scaler = torch.GradScaler(device.type, enabled=half == torch.float16)

    def learn(self, batch: TrainingBatch) -> dict[str, Tensor]:
        """Take one step. The losses stay on the device, so that the next batch is queued without waiting for them."""
        images, *labels = (tensor.to(self._device, non_blocking=True) for tensor in batch)
        self._graph.train()
        self._frozen.eval()
        for group in self._optimiser.param_groups:
            group["lr"] = learning_rate(self._schedule, self.step, self._steps_per_epoch)
        losses: dict[str, Tensor] = self._forward(normalise(images, self._preprocessing), *labels)
        self._optimiser.zero_grad()
        torch.autograd.backward(self._scaler.scale(torch.stack(list(losses.values())).sum()))
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self.step += 1
        if self._schedule.averaging:
            self._average()
        return {name: loss.detach() for name, loss in losses.items()}

    def _average(self) -> None:
        memory_steps = self._schedule.averaging * self._schedule.epochs * self._steps_per_epoch
        weight = 1 / max(1.0, min(self.step, memory_steps))
        average, current = (
            [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
            for network in (self.result, self._graph.network)
        )
        get_ema_multi_avg_fn(1 - weight)(average, current, None)  # type: ignore[no-untyped-call]

    def _parts(self) -> dict[str, Any]:
        return {"graph": self._graph, "result": self.result, "optimiser": self._optimiser, "scaler": self._scaler}

    def state(self) -> dict[str, Any]:
        return {"step": self.step} | {name: part.state_dict() for name, part in self._parts().items()}

    def restore(self, state: dict[str, Any]) -> None:
        self.step = state["step"]
        for name, part in self._parts().items():
            if state[name]:  # a run that needed no loss scaling saved none, and may resume on a GPU that does
                part.load_state_dict(state[name])
