"""What training minimises. Each loss is a mean over the batch and a sum over the heads."""

import torch
from torch import Tensor, nn

from reid.training.processes import Processes
from reid.training.recipe import Loss

UNLABELLED = -1
NAME_SMOOTHING = 0.05  # classes and colours are often model-labelled, and so at times wrong
_EXCLUDED = 1e9  # stands in for infinity, which would turn into NaN where it meets a zero


def batch_hard_triplet(features: Tensor, same: Tensor, different: Tensor, margin: float) -> Tensor:
    """Each image against its farthest positive and nearest negative (MCF-Net, eq. 20, without its minus sign).

    `features` is (heads, N, width). `same` and `different` are bool (N, N), and a pair may be neither.
    """
    distances = torch.cdist(features, features)
    farthest = distances.masked_fill(~same, 0).amax(2)
    nearest = distances.masked_fill(~different, _EXCLUDED).amin(2)
    return torch.relu(margin + farthest - nearest).mean(1).sum()


def contrastive(features: Tensor, same: Tensor, different: Tensor, temperature: float) -> Tensor:
    """Each positive must win a softmax over cosines against the image's negatives. Shapes are as for the triplet."""
    directions = nn.functional.normalize(features - features.mean(1, keepdim=True), dim=2)
    logits = directions @ directions.mT / temperature  # (heads, N, N)
    negatives = logits.masked_fill(~different, -_EXCLUDED).logsumexp(2, keepdim=True)
    positives = same & ~torch.eye(len(same), dtype=torch.bool, device=same.device)
    return (nn.functional.softplus(negatives - logits) * positives).sum() / positives.sum()


def naming_loss(logits: Tensor, names: Tensor, classes: int) -> Tensor:
    """`logits` (N, classes + colours) against `names` (N, 2). An unlabelled image adds nothing."""
    loss = nn.CrossEntropyLoss(ignore_index=UNLABELLED, label_smoothing=NAME_SMOOTHING, reduction="sum")
    parts = zip(logits.tensor_split([classes], 1), names.T, strict=True)
    return torch.stack([loss(part, right) for part, right in parts if part.shape[1]]).sum() / len(logits)


def cross_entropy(logits: Tensor, labels: Tensor, doubtful: Tensor, smoothing: float) -> Tensor:
    """`logits` is (heads, N, vehicles). Labels marked in `doubtful` (N, vehicles) are neither right nor wrong."""
    log_p = logits.masked_fill(doubtful, -_EXCLUDED).log_softmax(2).masked_fill(doubtful, 0)
    right = log_p.take_along_dim(labels[None, :, None], 2)[..., 0]
    spread = log_p.sum(2) / (~doubtful).sum(1)
    return -((1 - smoothing) * right + smoothing * spread).mean(1).sum()


class Objective(nn.Module):
    """Holds the classifiers, which exist only for training. They know the first `vehicles` labels."""

    def __init__(self, settings: Loss, heads: int, width: int, vehicles: int, processes: Processes) -> None:
        super().__init__()
        self._settings = settings
        self._processes = processes
        self._vehicles = vehicles
        self.classifiers = nn.ModuleList(
            nn.Linear(width, vehicles) for _ in range(heads if settings.cross_entropy else 0)
        )

    def forward(self, heads: Tensor, labels: Tensor, doubtful: Tensor) -> dict[str, Tensor]:
        """The weighted losses, from this process's `heads` (n, heads, width) and the whole batch's labels."""
        settings, processes = self._settings, self._processes
        losses = {}
        if settings.cross_entropy:
            losses["cross_entropy"] = settings.cross_entropy * self._classify(heads, labels, doubtful)
        if settings.triplet or settings.contrastive:
            whole = processes.gather(heads)  # (N, heads, width): mining sees the whole batch
            features = whole.transpose(0, 1) if settings.triplet_on == "heads" else whole.flatten(1)[None]
            same = labels[:, None] == labels
            different = ~same & ~doubtful[:, labels]
            if settings.triplet:
                losses["triplet"] = settings.triplet * batch_hard_triplet(features, same, different, settings.margin)
            if settings.contrastive:
                loss = contrastive(features, same, different, settings.temperature)
                losses["contrastive"] = settings.contrastive * loss
        return losses

    def _classify(self, heads: Tensor, labels: Tensor, doubtful: Tensor) -> Tensor:
        labels, doubtful = self._processes.share(labels), self._processes.share(doubtful)[:, : self._vehicles]
        logits = torch.stack([classify(heads[:, index]) for index, classify in enumerate(self.classifiers)])
        # An image of any other vehicle is given a softmax over one label, whose loss is 0.
        known = labels < self._vehicles
        all_but_first = torch.arange(self._vehicles, device=labels.device) > 0
        doubtful = torch.where(known[:, None], doubtful, all_but_first)
        return cross_entropy(logits, labels * known, doubtful, self._settings.label_smoothing)
