import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from reid import Checkpoint, Embedder, InputError, Preprocessing
from reid.architecture import BRANCH_CLASSES, McfArchitecture
from reid.checkpoint import PIXEL_CLASSIFIER, SHIPPED, Description, save_checkpoint, save_pixel_classifier
from reid.models import build_network
from reid.models.naming import pixel_classifier

LIGHT = {"backbone": "resnet18", "stages": 3}


@pytest.fixture
def edited(tiny_model, tmp_path):
    """A copy of the tiny model, after `change(tensors, description)`."""

    def edited(change):
        tensors = load_file(tiny_model)
        with safe_open(tiny_model, "numpy") as file:
            description = json.loads(file.metadata()["crosscam"])
        change(tensors, description)
        save_file(tensors, tmp_path / "edited.safetensors", {"crosscam": json.dumps(description)})
        return tmp_path / "edited.safetensors"

    return edited


def test_a_renamed_layer_is_named(edited):
    path = edited(lambda tensors, _: tensors.update({"conv.weight": tensors.pop("trunk.stem.0.weight")}))
    with pytest.raises(InputError, match=r"Missing.*trunk\.stem\.0\.weight.*Unexpected.*conv\.weight"):
        Embedder.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, description: description.update(version=4, novelty=1), "format 4: upgrade"),
        (lambda _, description: description["architecture"].update(head_width=17), "size mismatch"),
        (lambda _, description: description["architecture"].update(backbone="hf-hub:a/b"), "backbone"),
        (lambda _, description: description["architecture"].update(naming_branch=True), "classes must be car, van"),
        (lambda tensors, _: tensors["whitening.bias"].fill(float("nan")), "not finite"),
        (lambda tensors, _: tensors["trunk.stem.0.weight"].fill(float("nan")), "not finite in trunk.stem"),
        (lambda tensors, _: tensors.update({"calibration.a.conv1": tensors["whitening.bias"] + 1}), "of a.conv1"),
        (lambda _, description: description.update(architecture={"network": "dmnr", "g": 32} | LIGHT), "g is 32"),
    ],
)
def test_a_checkpoint_that_cannot_work_says_why(edited, change, message):
    with pytest.raises(InputError, match=message):
        Embedder.load(edited(change), "cpu")


def test_a_format_1_checkpoint_opens_with_the_fingerprint_that_it_had_and_no_heads(edited, tiny_model):
    def as_released(_, description):
        description["version"] = 1
        del description["architecture"]["classes"], description["architecture"]["colours"]

    old, new = (Embedder.load(path, "torch-cpu") for path in (edited(as_released), tiny_model))
    assert (old.fingerprint, old.dimension, old.classes, old.colours) == (new.fingerprint, 8, (), ())


def test_files_that_are_no_checkpoints_say_so(tiny_model, tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(tiny_model.read_bytes()[:-100])
    save_file(load_file(tiny_model), tmp_path / "foreign.safetensors")
    for name, message in {"cut": "not a whole", "foreign": "not written by", "absent": "mcf-light, dmnr-light"}.items():
        with pytest.raises(InputError, match=message):
            Checkpoint.open(tmp_path / f"{name}.safetensors")


@pytest.mark.parametrize(
    ("change", "same"),
    [
        (lambda _, description: description.update(provenance={}), True),
        (lambda _, description: description["preprocessing"].update(bgr=True), False),
        (lambda _, description: description["architecture"].update(pooling="max"), False),
        (lambda tensors, _: tensors["whitening.bias"].fill(1), False),
    ],
)
def test_the_fingerprint_changes_just_when_the_vectors_would(edited, tiny_model, change, same):
    before, after = (Embedder.load(path, "torch-cpu").fingerprint for path in (tiny_model, edited(change)))
    assert (before == after) == same


def test_another_naming_branch_gives_other_names_but_leaves_stored_vectors_valid(tmp_path):
    plain = McfArchitecture(**LIGHT, branches=["global"], head_width=8, classes=BRANCH_CLASSES)
    weights, embedders = build_network(plain, (32, 32)).state_dict(), []
    for number, branch in enumerate((False, True, True)):
        architecture = plain.model_copy(update={"naming_branch": branch})
        (network := build_network(architecture, (32, 32))).load_state_dict(weights, strict=False)
        description = Description(architecture=architecture, preprocessing=Preprocessing(size=(32, 32)))
        save_checkpoint(path := tmp_path / f"{number}.safetensors", network, description)
        embedders.append(Embedder.load(path, "cpu"))  # which keeps what it compiles, and must not mix them up
    seen = [embedder.describe([np.full((9, 9, 3), 200, np.uint8)]) for embedder in embedders]
    assert len({embedder.fingerprint for embedder in embedders}) == 1
    assert np.allclose([each.vectors for each in seen], seen[0].vectors, atol=0.01)
    assert len({each.class_logits.tobytes() for each in seen}) == 3


def test_a_checkpoint_takes_the_installed_pixel_classifier_and_keeps_its_fingerprint(tmp_path, monkeypatch):
    shape = {"branches": ["global"], "head_width": 8, "classes": BRANCH_CLASSES, "naming_branch": True}
    architecture = McfArchitecture(**LIGHT, **shape)
    description = Description(architecture=architecture, preprocessing=Preprocessing(size=(32, 32)))
    save_checkpoint(path := tmp_path / "model.safetensors", build_network(architecture, (32, 32)), description)
    before = Embedder.load(path, "cpu")
    sure_of_buses = pixel_classifier().requires_grad_(False)
    sure_of_buses[-1].bias[BRANCH_CLASSES.index("bus")] = 99
    save_pixel_classifier(upgraded := tmp_path / "pixels.safetensors", sure_of_buses, "")
    monkeypatch.setattr("reid.checkpoint.PIXEL_CLASSIFIER", upgraded)
    after = Embedder.load(path, "cpu")  # and not what was compiled before
    old, new = (each.describe([np.full((9, 9, 3), 200, np.uint8)]).class_logits[0] for each in (before, after))
    assert after.fingerprint == before.fingerprint
    assert (new - old)[BRANCH_CLASSES.index("bus")] > 30


def test_the_pixel_classifier_is_small_and_credits_its_data():
    assert PIXEL_CLASSIFIER.stat().st_size < 15e6
    with safe_open(PIXEL_CLASSIFIER, "numpy") as file:
        assert "Powered by TfL Open Data" in file.metadata()["credit"]


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_weights_are_small_and_credit_their_data(name):
    checkpoint = Checkpoint.open(name)
    assert checkpoint.path.stat().st_size < 15e6
    assert "Powered by TfL Open Data" in checkpoint.description.provenance["recipe"]["credit"]
