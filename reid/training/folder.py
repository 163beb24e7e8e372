"""The folder that a training run writes: its recipe, its history, the state to resume from and, at last, the model."""

import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import torch
import yaml

from reid.errors import InputError
from reid.pictures.curves import History, draw_history
from reid.runtime.files import replacing
from reid.training.recipe import Recipe


@dataclass(frozen=True)
class RunFolder:
    root: Path
    recipe: Recipe
    identity: dict[str, Any]
    """The recipe and the data. A run resumes only if they are unchanged."""

    @property
    def model(self) -> Path:
        return self.root / "model.safetensors"

    @property
    def _state(self) -> Path:
        return self.root / "resume.pt"

    def saved_state(self) -> dict[str, Any] | None:
        """The state of an interrupted run, or None for a new one. A folder that holds anything else is refused."""
        if self.model.exists():
            raise InputError(f"{self.model} exists already: give another --out, or delete it")
        if not self._state.exists():
            if self.root.is_file() or any(self.root.glob("[!.]*")):
                raise InputError(f"{self.root} is not an empty folder: give another --out")
            return None
        try:
            state: dict[str, Any] = torch.load(self._state, map_location="cpu", weights_only=True)
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):
            raise InputError(f"{self._state} is damaged: give another --out to start again") from None
        if changed := [key for key, value in self.identity.items() if state["identity"].get(key) != value]:
            raise InputError(
                f"{self.root} holds an unfinished run that differs in its {' and '.join(changed)}: "
                "repeat its command to resume it, or give another --out"
            )
        return state

    @contextmanager
    def claimed(self) -> Iterator[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.root / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"another training run is writing to {self.root}") from None
        except OSError as error:
            raise InputError(f"cannot write to {self.root}: {error.strerror}") from None
        with lock:
            yield

    def save_state(self, state: dict[str, Any]) -> None:
        with replacing(self._state) as scratch:
            torch.save(state | {"identity": self.identity}, scratch)
        self._write_history(state["history"])

    def finish(self, history: History) -> None:
        self._write_history(history)
        self._state.unlink(missing_ok=True)

    def _write_history(self, history: History) -> None:
        texts = {
            "recipe.yaml": yaml.safe_dump(self.recipe.model_dump(mode="json"), sort_keys=False, allow_unicode=True),
            "history.json": json.dumps(history, indent=1),
        }
        for name, text in texts.items():
            with replacing(self.root / name) as scratch:
                scratch.write_text(text, encoding="utf-8")
        if history:
            draw_history(history, self.root / "loss.png")
