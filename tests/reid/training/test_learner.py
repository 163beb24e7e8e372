import torch

from reid.models import build_network
from reid.training import learner
from reid.training.processes import Processes
from reid.training.start import describe
from reid.training.validation import raw_descriptors


def test_a_run_without_loss_scaling_resumes_on_a_device_that_needs_it(tiny, monkeypatch):
    def new_learner(half):
        monkeypatch.setattr(learner, "half_precision", lambda device: half)
        recipe = tiny("mixed_precision=true")
        network = build_network(recipe.architecture, recipe.preprocessing.size)
        return learner.Learner(network, recipe, describe(recipe), 4, 1, Processes(torch.device("cpu")))

    resumed = new_learner(torch.float16)
    resumed.restore(new_learner(None).state() | {"step": 7})
    assert (resumed.step, resumed.state()["scaler"]["scale"]) == (7, 2**16)


def test_validation_and_whitening_see_descriptors_at_full_precision(tiny):
    recipe = tiny()
    network = build_network(recipe.architecture, recipe.preprocessing.size)
    images = torch.randint(256, (2, 32, 32, 3), dtype=torch.uint8)
    descriptors = raw_descriptors(network, images, recipe.preprocessing)
    assert not torch.equal(descriptors, descriptors.bfloat16().float())
