import math

import pytest
import torch

from reid.training.losses import Objective, batch_hard_triplet, contrastive, cross_entropy
from reid.training.processes import Processes
from reid.training.recipe import Loss
from reid.training.whitening import fit_whitening

LABELS = torch.tensor([0, 0, 1, 1])
SAME = LABELS[:, None] == LABELS


def test_batch_hard_triplet_on_a_case_worked_out_on_paper():
    on_a_line = torch.tensor([0.0, 1, 3, 7]).view(1, 4, 1)
    # Farthest positive and nearest negative: (1, 3), (1, 2), (4, 2), (4, 6).
    assert batch_hard_triplet(on_a_line, SAME, ~SAME, 1.2).item() == pytest.approx((0 + 0.2 + 3.2 + 0) / 4)


def test_contrastive_on_a_case_worked_out_on_paper():
    on_a_circle = torch.tensor([[1.0, 0], [0, 1], [-1, 0], [0, -1]])[None] + 5
    # Each has a cosine of 0 with its positive, and of 0 and -1 with its negatives.
    assert contrastive(on_a_circle, SAME, ~SAME, 0.5).item() == pytest.approx(math.log(2 + math.exp(-2)))


def test_vehicles_beyond_the_classified_ones_add_nothing_to_cross_entropy():
    objective = Objective(Loss(triplet=0, label_smoothing=0.1), 3, 8, 2, Processes(torch.device("cpu")))
    heads = torch.randn(4, 3, 8, requires_grad=True)
    loss = objective(heads, torch.tensor([0, 1, 2, 2]), torch.zeros(4, 3, dtype=bool))["cross_entropy"]
    assert torch.autograd.grad(loss, heads)[0].flatten(1).any(1).tolist() == [True, True, False, False]


def test_cross_entropy_is_pytorchs_without_the_doubtful_labels():
    logits, doubtful = torch.randn(1, 4, 5), torch.arange(5).expand(4, 5) == 4
    expected = torch.nn.functional.cross_entropy(logits[0, :, :4], LABELS, label_smoothing=0.1)
    torch.testing.assert_close(cross_entropy(logits, LABELS, doubtful, 0.1), expected)


def losses(heads, doubtful, **settings):
    torch.manual_seed(0)
    return Objective(Loss(**settings), 3, 8, 2, Processes(torch.device("cpu")))(heads, LABELS, doubtful)


def test_each_loss_has_its_weight_and_reaches_every_head():
    heads, certain = torch.randn(4, 3, 8, requires_grad=True), torch.zeros(4, 2, dtype=bool)
    plain, weighted = losses(heads, certain, margin=9), losses(heads, certain, margin=9, cross_entropy=2, triplet=0.5)
    assert weighted == {"cross_entropy": 2 * plain["cross_entropy"], "triplet": 0.5 * plain["triplet"]}
    for loss in plain.values():
        assert torch.autograd.grad(loss, heads)[0].abs().sum((0, 2)).all()


def test_labels_that_may_be_one_vehicle_are_not_pushed_apart():
    heads = torch.ones(4, 3, 8, requires_grad=True)
    total = sum(losses(heads, LABELS[:, None] != torch.arange(2), contrastive=1).values())
    assert total.item() == 0
    assert not torch.autograd.grad(total, heads)[0].any()


def test_whitening_keeps_what_differs_between_vehicles_and_not_within_them():
    torch.manual_seed(0)
    identity, light = torch.randn(500, 1, 1).expand(500, 2, 1), 3 * torch.randn(500, 2, 1)
    descriptors = torch.cat([light, identity, torch.zeros(500, 2, 18)], 2) + 7
    layer = torch.nn.Linear(20, 1)
    fit_whitening(layer, descriptors, 0.5)
    cosine = torch.cosine_similarity(layer(descriptors).flatten(), identity.flatten(), dim=0)
    assert cosine.abs() > 0.99
