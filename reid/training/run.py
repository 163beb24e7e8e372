"""A whole training run."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from torch import Tensor
from torch.utils.data import DataLoader

from reid.checkpoint import Description, save_checkpoint
from reid.errors import InputError
from reid.evaluation.protocols import Task
from reid.pictures.curves import History
from reid.progress import progress_bar
from reid.runtime import core_count
from reid.training.batches import Batches, TrainingBatch
from reid.training.finishing import finish_network, finishing_batches
from reid.training.folder import RunFolder
from reid.training.learner import Learner
from reid.training.processes import Processes, join_processes
from reid.training.provenance import provenance
from reid.training.recipe import Recipe
from reid.training.start import describe, starting_network, without_idle_heads
from reid.training.validation import choose_validation, give_verdict, validate
from reid.training.vehicles import Vehicles, read_training_folder

log = logging.getLogger(__name__)

MAX_WORKERS = 12  # for each GPU; each holds two batches in memory


def run_training(
    recipe: Recipe,
    data: Sequence[Path],
    out: Path,
    *,
    validation: Path | None = None,
    device: str = "auto",
    workers: int | None = None,
    save_seconds: float = 60.0,
) -> Path:
    """Train on the folders in `data`, and return the checkpoint's path in `out`.

    An interrupted run resumes when called again, and ends with the weights that it would have had. `workers` load
    images: by default as many as there are spare cores beside a GPU, and none on a CPU.
    """
    sets = [read_training_folder(root, recipe.fewest_images) for root in data]
    kept, task = choose_validation(sets, data[0], validation, recipe.hold_out)
    recipe = without_idle_heads(recipe, [sample for samples in kept for sample in samples])
    vehicles, description = Vehicles(kept), describe(recipe)
    folder = RunFolder(out, recipe, provenance(recipe, data, kept))
    with join_processes(device) as processes:
        batches = Batches(vehicles, recipe, description, processes.rank, processes.count)
        state = folder.saved_state()
        processes.wait_for_all()  # so that none mistakes the leader's first files for someone else's
        network = starting_network(recipe, description)
        classified = int((vehicles.source < (recipe.loss.classified_folders or len(sets))).sum())
        learner = Learner(network, recipe, description, classified, batches.per_epoch, processes)
        if workers is None:
            workers = min(MAX_WORKERS, core_count() // processes.count) if processes.device.type == "cuda" else 0
        run = _Run(recipe, description, batches, learner, task, folder, processes, workers)
        if state:
            run.restore(state)
        with folder.claimed() if processes.leads else nullcontext():
            run.learn(save_seconds)
            if processes.leads:
                run.finish(finishing_batches(kept, recipe, description))
    return folder.model


@dataclass
class _Run:
    recipe: Recipe
    description: Description
    batches: Batches
    learner: Learner
    task: Task | None
    folder: RunFolder
    processes: Processes
    workers: int
    history: History = field(default_factory=list)
    epoch_losses: dict[str, Tensor] = field(default_factory=dict)  # summed over the steps of this epoch so far

    def learn(self, save_seconds: float) -> None:
        learner, leads = self.learner, self.processes.leads
        if leads and not learner.step and self.task and self.recipe.architecture is None:
            self._record({"epoch": 0} | self._scores(whitened=True))  # what fine-tuning has to beat
        saved_at = time.monotonic()
        with progress_bar("training", len(self.batches), learner.step, hidden=not leads) as advance:
            for batch in self._load(self.batches, range(learner.step, len(self.batches))):
                for name, loss in learner.learn(batch).items():
                    self.epoch_losses[name] = self.epoch_losses.get(name, 0) + loss
                if learner.step % self.batches.per_epoch == 0:
                    self._end_epoch(learner.step // self.batches.per_epoch)
                if leads and time.monotonic() - saved_at >= save_seconds:
                    state = {"learner": learner.state(), "history": self.history, "losses": self.epoch_losses}
                    self.folder.save_state(state)
                    saved_at = time.monotonic()
                advance(1)

    def restore(self, state: dict[str, Any]) -> None:
        self.learner.restore(state["learner"])
        self.history = state["history"]
        self.epoch_losses = {name: loss.to(self.processes.device) for name, loss in state["losses"].items()}
        if self.processes.leads:
            log.info("resuming at step %d of %d", self.learner.step, len(self.batches))

    def finish(self, whole_batches: Batches) -> None:
        def first(count: int) -> Iterator[TrainingBatch]:
            return self._load(whole_batches, range(min(count, len(self.batches))))

        network = self.learner.result
        calibration = finish_network(network, self.recipe, self.description, first)
        versions = {"versions": {name: version(name) for name in ("crosscam", "torch")}}
        description = self.description.model_copy(update={"provenance": self.folder.identity | versions})
        save_checkpoint(self.folder.model, network, description, calibration)
        if self.task:
            self._record(self.history.pop() | self._scores(whitened=True))
        self.folder.finish(self.history)
        if self.history[0]["epoch"] == 0:
            give_verdict(self.recipe.start_from, self.history[0], self.history[-1])

    def _load(self, batches: Batches, steps: range) -> Iterator[TrainingBatch]:
        pinned = self.processes.device.type == "cuda"
        for batch in DataLoader(batches, None, sampler=steps, num_workers=self.workers, pin_memory=pinned):
            if isinstance(batch, InputError):
                raise batch
            yield batch

    def _end_epoch(self, epoch: int) -> None:
        losses = {name: float(total) / self.batches.per_epoch for name, total in self.epoch_losses.items()}
        self.epoch_losses = {}
        if not math.isfinite(sum(losses.values())):
            raise InputError(f"the loss stopped being finite in epoch {epoch}: lower schedule.rate")
        if self.processes.leads:
            due = self.task and epoch % self.recipe.validate_every == 0 and epoch < self.recipe.schedule.epochs
            self._record({"epoch": epoch} | losses | (self._scores(whitened=False) if due else {}))

    def _scores(self, *, whitened: bool) -> dict[str, float]:
        assert self.task
        scores = validate(self.learner.result, self.task, self.description.preprocessing, whitened=whitened)
        return {"mAP": scores.mAP, "rank1": scores.rank1, "queries": scores.queries}

    def _record(self, row: dict[str, float]) -> None:
        self.history.append(row)
        log.info("%s", ", ".join(f"{name} {value:.4g}" for name, value in row.items()))
