"""SigLIP's features of crops, on which a few labels go a long way."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import SiglipVisionModel

from reid import Preprocessing, read_image
from reid.embedder import unit_rows
from reid.runtime import Floats
from reid.training.batches import normalise

TEACHER = "google/siglip-base-patch16-224"
# Smaller than it was trained on, at 60% of the cost: these crops have a few dozen pixels on a side.
INPUT = Preprocessing(size=(176, 176), mean=(0.5, 0.5, 0.5), std=(0.5, 0.5, 0.5))
AT_ONCE = 16


@torch.no_grad()
def teacher_features(files: Sequence[Path]) -> Floats:
    """Unit rows."""
    model, rows = SiglipVisionModel.from_pretrained(TEACHER, dtype=torch.bfloat16), []
    for first in range(0, len(files), AT_ONCE):
        images = np.stack([INPUT.resize(read_image(file)) for file in files[first : first + AT_ONCE]])
        pixels = normalise(torch.from_numpy(images), INPUT).bfloat16()
        rows.append(model(pixels, interpolate_pos_encoding=True).pooler_output)
    return unit_rows(torch.cat(rows).float().numpy())
