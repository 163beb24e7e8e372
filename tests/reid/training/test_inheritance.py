import numpy as np
import pytest
import torch

from reid import Checkpoint, Embedder, InputError, Preprocessing, load_recipe, read_image, run_training
from reid.training.batches import normalise
from reid.training.inheritance import refine_whitening
from reid.training.start import describe, starting_network
from reid.training.validation import give_verdict

INPUT = Preprocessing(size=(96, 96))


def test_refined_whitening_still_ignores_what_the_parent_learned_to_ignore():
    torch.manual_seed(0)
    layer = torch.nn.Linear(3, 3, bias=False)
    layer.weight.data, layer.bias = torch.diag(torch.tensor([0.0, 1, 1])), torch.nn.Parameter(torch.ones(3))
    identity, light = torch.randn(500, 1, 1).expand(500, 2, 1), 3 * torch.randn(500, 2, 1)
    refine_whitening(layer, torch.cat([identity, identity, light], 2), 0.5)
    side, vehicle, lighting = layer.weight.norm(dim=0).tolist()
    assert side == 0
    assert vehicle > 2 * lighting


def test_heads_learn_labelled_names_and_keep_them_through_fine_tuning_without_labels(tiny, crops, tmp_path):
    files = sorted(crops.iterdir())
    vans = [number // 2 % 2 for number in range(len(files))]
    rows = [
        f"{file},{file.stem[:8]},{file.stem[-1]},{('Car', 'van')[van]},red"
        for file, van in zip(files, vans, strict=True)
    ]
    (tmp_path / "crops.csv").write_text("\n".join(["file,vehicle,camera,class,colour", *rows]))
    heads = "architecture.classes=[car, van]", "architecture.colours=[red]", "schedule={epochs: 15, rate: 3.0e-3}"
    parent = run_training(tiny(*heads, "loss.naming=5"), [tmp_path], tmp_path / "parent")
    changes = f"start_from={parent}", "schedule={epochs: 2, rate: 1.0e-2}", "batch.vehicles=4", "hold_out=0"
    child = run_training(load_recipe("fine-tune", [*changes, "augmentation={}"]), [crops], tmp_path / "child")
    for model in parent, child:
        seen = Embedder.load(model, "torch-cpu").describe([read_image(file) for file in files])
        assert (seen.vectors.shape, seen.colour_logits.shape) == ((24, 32), (24, 1))
        assert (seen.class_logits.argmax(1) == vans).mean() > 0.9


@pytest.mark.parametrize(("after", "queries", "better"), [(70, 500, 0), (80.5, 500, 0), (85, 10, 0), (85, 100, 1)])
def test_a_gain_that_chance_could_give_is_called_no_better(after, queries, better, caplog):
    with caplog.at_level("INFO"):
        give_verdict("mcf-light", {"mAP": 80}, {"mAP": after, "queries": queries})
    assert ("no better" not in caplog.text, caplog.records[0].levelname) == (better, ("WARNING", "INFO")[better])


def test_a_head_that_the_data_has_no_labels_for_is_left_out(tiny, crops, tmp_path):
    model = run_training(tiny("architecture.classes=[car, van]", "schedule.epochs=1"), [crops], tmp_path)
    assert Embedder.load(model, "torch-cpu").classes == ()


def test_fine_tuning_a_shipped_model_keeps_its_names_and_learns_the_labels_of_the_data(crops, tmp_path):
    files = sorted(crops.iterdir())
    rows = [f"{file},{file.stem[:8]},{file.stem[-1]},bus" for file in files]
    (tmp_path / "crops.csv").write_text("\n".join(["file,vehicle,camera,class", *rows]))
    changes = "schedule={epochs: 1, rate: 3.0e-3, frozen: 3}", "batch.vehicles=4", "hold_out=0", "augmentation={}"
    images = normalise(torch.from_numpy(np.stack([INPUT.resize(read_image(file)) for file in files[:8]])), INPUT)

    def class_logits(model):
        with torch.no_grad():
            return Checkpoint.open(model).load(logits=True)(images)[:, -16:-10]

    before = class_logits("mcf-light")
    kept, taught = (
        class_logits(run_training(load_recipe("fine-tune", changes), [data], tmp_path / name))
        for name, data in (("kept", crops), ("taught", tmp_path))
    )
    assert (kept - before).abs().max() < 0.3
    assert (taught - before).mean(0).argmax() == 3


def test_a_recipe_cannot_ask_for_a_naming_branch_that_nothing_would_teach(tiny):
    with pytest.raises(InputError, match="fine-tune a shipped model"):
        tiny("architecture.naming_branch=true")


def test_a_recipe_that_starts_from_its_shipped_network_gets_all_of_the_embedding():
    recipe = load_recipe("mcf-light", ["start_from=mcf-light"])
    start = starting_network(recipe, describe(recipe)).state_dict()
    shipped = Checkpoint.open("mcf-light").load().state_dict()
    torch.testing.assert_close(start, {name: shipped[name] for name in start})
