import json
import os
import shutil
import socket
import subprocess
import sys
import time

import pytest
import torch

from pipeline import load_site, track
from pipeline.job import loop
from reid import Checkpoint, Embedder, InputError, load_recipe, run_training
from tests.footage import START, box_detector, write_site, write_video


def history(model):
    return json.loads((model.parent / "history.json").read_text())


def test_a_run_learns_validates_and_leaves_a_checkpoint_that_explains_itself(tiny, veri, tmp_path):
    recipe = tiny("schedule.epochs=20", "validate_every=8")
    model = run_training(recipe, [veri], tmp_path)
    rows = history(model)
    assert rows[-1]["cross_entropy"] < 0.7 * rows[0]["cross_entropy"]
    assert [row["epoch"] for row in rows if "mAP" in row] == [8, 16, 20]
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == [
        *("history.json", "loss.png", "model.safetensors", "recipe.yaml")
    ]
    assert load_recipe(tmp_path / "recipe.yaml") == recipe
    provenance = Checkpoint.open(model).description.provenance
    assert (provenance["data"][0]["images"], provenance["data"][0]["vehicles"]) == (24, 4)
    assert str(veri.parent) not in json.dumps(provenance)


def test_the_seed_decides_the_weights_whoever_loads_the_images(tiny, tiny_model, crops, tmp_path):
    def digest(name, *changes, **options):
        recipe = tiny("architecture.whitening=8", *changes)
        return Checkpoint.open(run_training(recipe, [crops], tmp_path / name, device="cpu", **options)).digest()

    assert digest("workers", workers=2) == Checkpoint.open(tiny_model).digest() != digest("other", "seed=1")


def test_a_killed_run_resumes_to_the_same_weights(tiny, tiny_file, crops, tmp_path, caplog):
    changes = ["schedule.epochs=6", "schedule.averaging=0.3", "augmentation={crop: 0.3, colour: 1, erase: 0.5}"]
    out = tmp_path / "killed"
    options = ["--config", tiny_file, "--data", crops, "--out", out, "--save-seconds=0", "--device=cpu"]
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}  # sums round differently on another number
    command = [sys.executable, "-m", "reid.train", *options, *(f"--set={change}" for change in changes)]
    with subprocess.Popen(command, env=os.environ | threads) as process:
        while not (out / "loss.png").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    with pytest.raises(InputError, match="differs in its recipe"):
        run_training(tiny(), [crops], out)
    with caplog.at_level("INFO"):
        resumed = run_training(tiny(*changes), [crops], out, device="cpu")
    assert "resuming at step" in caplog.text
    whole = run_training(tiny(*changes), [crops], tmp_path / "whole", device="cpu")
    assert resumed.read_bytes() == whole.read_bytes()
    assert history(resumed) == history(whole)


TWO_PROCESSES = """
import sys, torch
from reid.train import app
from reid.training.learner import Learner
from reid.training.processes import Processes

learn = Learner.learn
def learn_and_tell(self, batch):
    losses = learn(self, batch)
    weights = torch.cat([parameter.flatten() for parameter in self.result.parameters()])
    rank = torch.distributed.get_rank()
    own = torch.tensor([rank + 3.0], requires_grad=True)
    Processes(own.device, rank, 2).gather(own).prod().backward()
    assert own.grad / 2 == 4 - rank, "averaged over the processes, the gradient must be that of the whole batch"
    torch.save((weights, batch.images), f"{sys.argv[0]}.{rank}")
    return losses
Learner.learn = learn_and_tell
app()
"""


def test_two_processes_train_one_network_on_different_images(python, tiny_file, crops, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    (script := tmp_path / "train.py").write_text(TWO_PROCESSES)
    torchrun = "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"
    options = "--config", tiny_file, "--data", crops, "--out", tmp_path / "run", "--device=cpu"
    result = python(*torchrun, script, *options, "--set=schedule.epochs=4", "--set=architecture.whitening=8")
    assert result.returncode == 0, result.stderr
    (weights_0, images_0), (weights_1, images_1) = (torch.load(f"{script}.{rank}") for rank in (0, 1))
    assert torch.equal(weights_0, weights_1)
    assert len(images_0) == len(images_1) == 4
    assert not torch.equal(images_0, images_1)
    rows = history(tmp_path / "run/model.safetensors")
    assert rows[-1]["cross_entropy"] < rows[0]["cross_entropy"]


def test_fine_tuning_starts_from_its_parent_and_is_scored_on_held_out_vehicles(tiny_model, crops, tmp_path, caplog):
    changes = [
        f"start_from={tiny_model}",
        "schedule.epochs=1",
        "batch.vehicles=4",
        "hold_out=0.25",
        "schedule.frozen=2",
    ]
    model = run_training(load_recipe("fine-tune", changes), [crops], tmp_path)
    parent, child = Checkpoint.open(tiny_model), Checkpoint.open(model)
    assert [row["epoch"] for row in history(model) if "mAP" in row] == [0, 1]
    assert "the fine-tuned model is no better than" in caplog.text  # six queries cannot show that it is
    assert child.description.provenance["data"][0]["vehicles"] == 9
    assert child.description.provenance["parent"]["digest"] == parent.digest() != child.digest()
    torch.testing.assert_close(child.load().trunk.layer1.state_dict(), parent.load().trunk.layer1.state_dict())


def test_another_network_can_start_from_a_trained_backbone(tiny, tiny_model, vehicleid, tmp_path):
    dmnr = "architecture={network: dmnr, backbone: resnet18, stages: 3}"
    model = run_training(tiny(f"start_from={tiny_model}", dmnr, "schedule.rate=1e-9"), [vehicleid], tmp_path)
    child, parent = (Checkpoint.open(path).load().branches[-1].body[0].conv1.weight for path in (model, tiny_model))
    torch.testing.assert_close(child, parent)


def test_nothing_is_overwritten(tiny, tiny_model, crops, tmp_path):
    (tmp_path / "history.json").write_text("mine")
    for out, message in {tiny_model.parent: "exists already", tmp_path: "not an empty folder"}.items():
        with pytest.raises(InputError, match=message):
            run_training(tiny(), [crops], out)
    assert (tmp_path / "history.json").read_text() == "mine"


def test_bad_data_and_a_runaway_loss_are_named(tiny, crops, tmp_path):
    with pytest.raises(InputError, match=r"12 vehicles, fewer than batch\.vehicles"):
        run_training(tiny("batch.vehicles=13"), [crops], tmp_path / "run")
    with pytest.raises(InputError, match=r"lower schedule\.rate"):
        run_training(tiny("schedule.rate=1e30"), [crops], tmp_path / "run")
    damaged = shutil.copytree(crops, tmp_path / "damaged")
    (damaged / "car_0003_cam1.jpg").write_text("oops")
    with pytest.raises(InputError, match=r"^\S+car_0003_cam1\.jpg is not an image"):
        run_training(tiny(), [damaged], tmp_path / "run", workers=1)


@pytest.mark.parametrize("name", ["mcf-veri776", "dmnr-veri776"])
def test_paper_size_networks_train_from_imagenet_and_run(name, veri, crops, tmp_path, monkeypatch):
    """The networks are whole. The input and the batch are small, and the rate high enough to show in a few steps."""
    short = "preprocessing.size=[32,32]", "batch={vehicles: 4, images: 2}", "schedule.epochs=20", "schedule.rate=2e-3"
    model = run_training(load_recipe(name, ["architecture.backbone=resnet50.a1_in1k", *short]), [veri], tmp_path)
    losses = [row["cross_entropy"] for row in history(model)]
    assert sum(losses[-3:]) < 0.8 * sum(losses[:3])
    vectors = Embedder.load(model, "torch-cpu").embed_files(sorted(crops.iterdir())[:3])
    assert vectors.shape == (3, {"mcf-veri776": 1280, "dmnr-veri776": 1024}[name])
    assert len({vector.tobytes() for vector in vectors}) == 3
    assert (vectors * Embedder.load(model, "cpu").embed_files(sorted(crops.iterdir())[:3])).sum(axis=1).min() > 0.99

    monkeypatch.setattr(loop, "load_detector", box_detector)
    write_video(tmp_path / "site" / "a.mp4", 6, vehicles=[0, 1])
    cameras = write_site(tmp_path / "site", f"id: a, source: a.mp4, start: {START}")
    report = track(load_site(cameras, reid=model, device="torch-cpu"))
    assert (report.tracklets, report.models["reid_fingerprint"]) == (2, Embedder.load(model, "torch-cpu").fingerprint)
