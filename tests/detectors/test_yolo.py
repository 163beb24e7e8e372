import pickle
import types

import numpy as np
import pytest
import supervision as sv
import torch
from PIL import Image, UnidentifiedImageError

from detectors import load_detector
from detectors.yolo_network import ultralytics_tasks
from reid.errors import InputError
from tests.detectors.mirror import detect_with_no_network

NAMES = {0: "Pedestrian", 1: "Lorry", 2: "number plate", 3: "Taxi"}
VEHICLES, SIDE = [1, 3], 128
PICTURE = np.random.default_rng(0).integers(0, 256, (96, SIDE, 3), "u1")


@pytest.fixture(scope="module")
def tasks():
    return ultralytics_tasks()


def untrained(tasks, family):
    """The architecture with few channels, and with statistics that let the picture reach its output."""
    torch.manual_seed(0)
    layout = tasks.yaml_model_load(f"{family}.yaml") | {"nc": len(NAMES), "scale": "n"}
    layout["scales"] = {"n": [0.1, 0.125, 1024]}
    kind = tasks.SegmentationModel if "seg" in family else tasks.DetectionModel
    if "rtdetr" in family:
        kind, layout["head"][-1][-1] = tasks.RTDETRDetectionModel, ["nc", 32, 20, 2, 2, 1, 32]
    model = kind(layout, verbose=False)
    model.names = NAMES
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
        elif isinstance(layer, torch.nn.Conv2d | torch.nn.Linear) and layer.weight.requires_grad:
            layer.reset_parameters()
    with torch.no_grad():
        model.train()(torch.rand(4, 3, SIDE, SIDE))
    return model.eval()


def save(model, path):
    torch.save({"model": model, "train_args": {"imgsz": SIDE}}, path)
    return path


def own_candidates(model):
    """xyxy and all scores, from the unchanged network."""
    head = model.model[-1]
    with torch.no_grad():
        answer, raw = model(torch.tensor(PICTURE).permute(2, 0, 1)[None] / 255)
        if type(head).__name__ == "RTDETRDecoder":
            boxes, scores = raw[0][0, 0].numpy() * (SIDE, 96, SIDE, 96), raw[1][0, 0].sigmoid()
            return np.hstack([sv.xcycwh_to_xyxy(boxes), scores])
        rows = (head._inference(raw["one2one"]) if head.end2end else answer)[0].T.numpy()
    return rows if head.end2end else np.hstack([sv.xcycwh_to_xyxy(rows[:, :4]), rows[:, 4:]])


@pytest.mark.parametrize("device", ["torch-cpu", "cpu"])
@pytest.mark.parametrize("family", ["yolov8n", "yolov10n", "yolo26n", "yolo26n fused", "yolov8n-rtdetr"])
def test_any_detection_checkpoint_gives_its_own_vehicle_boxes(tasks, tmp_path, full_precision, family, device):
    model = untrained(tasks, family.split()[0])
    model.model[-1].end2end = "fused" in family
    if "fused" in family:  # as saved after a prediction: only the head that needs no suppression is left
        model.fuse(verbose=False)
        assert model.model[-1].cv2 is None
    detector = load_detector(save(model, tmp_path / "Bob's 模型 (v2).weights"), device)
    expected = own_candidates(model)[:, [0, 1, 2, 3, *(4 + number for number in VEHICLES)]]
    candidates = detector.submit(PICTURE).result()

    assert detector.classes == ("lorry", "taxi")
    assert detector.input_size(400, 300) == ((SIDE, SIDE) if "rtdetr" in family else (SIDE, 96))
    assert expected[:, 4:].std(axis=0).min() > 0.01
    np.testing.assert_allclose(candidates[:, :4], expected[:, :4], atol=0.3)
    np.testing.assert_allclose(candidates[:, 4:], expected[:, 4:], atol=0.003)


def test_a_head_that_compares_embeddings_gives_its_own_scores(tasks, tmp_path):
    torch.manual_seed(0)
    model = tasks.WorldModel("yolov8n-worldv2.yaml", nc=len(NAMES), verbose=False).eval()
    model.names = NAMES
    model.txt_feats = torch.randn(1, len(NAMES), 512)
    for scorer in model.model[-1].cv4:
        scorer.bias.data.zero_()
    candidates = load_detector(save(model, tmp_path / "world.pt"), "torch-cpu").submit(PICTURE).result()
    np.testing.assert_allclose(candidates[:, 4:], own_candidates(model)[:, [4 + n for n in VEHICLES]], atol=0.003)


def test_chosen_classes_do_not_get_the_cached_network_of_others(tasks, tmp_path, full_precision):
    path = save(model := untrained(tasks, "yolov8n"), tmp_path / "model.pt")
    for number in (0, 1):
        scores = load_detector(path, "cpu", [NAMES[number]]).submit(PICTURE).result()[:, 4:]
        np.testing.assert_allclose(scores, own_candidates(model)[:, [4 + number]], atol=0.003)


def test_a_model_for_another_task_is_refused(tasks, tmp_path):
    with pytest.raises(InputError, match="is a Segment model"):
        load_detector(save(untrained(tasks, "yolov8n-seg"), tmp_path / "model.pt"))


@pytest.mark.parametrize("kind", ["empty", "text", "cut", "bare weights", "list", "other network"])
def test_a_broken_checkpoint_is_named_and_left_alone(tasks, tmp_path, kind):
    path = tmp_path / "yolo11n.pt"  # under a name that it knows, Ultralytics would replace it
    other = torch.nn.Conv2d(30, 30, 3)
    torch.save({"model": other} if kind == "other network" else other.state_dict(), path)
    contents = {"empty": b"", "text": b"<html>", "cut": path.read_bytes()[:5000], "list": pickle.dumps([1], 2)}
    path.write_bytes(written := contents.get(kind, path.read_bytes()))
    with pytest.raises(InputError, match=r"yolo11n\.pt is not an Ultralytics checkpoint") as failure:
        load_detector(path)
    assert "detector.pt" not in str(failure.value) and "\n" not in str(failure.value)
    assert path.read_bytes() == written


def test_code_in_a_pickle_is_not_run(tasks, tmp_path):
    class NotAModel:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(InputError, match="loaded safely"):
        load_detector(save(NotAModel(), tmp_path / "model.pt"))
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_saved_with_dill_loads_but_not_code_saved_with_it(tasks, tmp_path):
    import dill

    model, path = untrained(tasks, "yolov8n"), tmp_path / "best.pt"
    checkpoint = {"model": model, "train_args": {"imgsz": SIDE}, "train_metrics": {"fitness": np.float64(0.5)}}
    torch.save(checkpoint, path, pickle_module=dill)
    assert b"dill._dill\n_load_type" in path.read_bytes()
    scores = load_detector(path, "torch-cpu").submit(PICTURE).result()[:, 4:]
    np.testing.assert_allclose(scores, own_candidates(model)[:, [4 + n for n in VEHICLES]], atol=0.003)
    for code in (lambda: 1, types.FunctionType):
        torch.save(checkpoint | {"hook": code}, path, pickle_module=dill)
        with pytest.raises(InputError, match="loaded safely"):
            load_detector(path, "torch-cpu")


def test_pillow_still_refuses_a_file_that_is_no_picture(tasks):
    with pytest.raises(UnidentifiedImageError):
        Image.open(__file__)


def test_openvino_pytorch_and_ultralytics_find_the_same_real_vehicles(tasks, data, street_frames):
    from ultralytics import YOLO

    fast, plain = (load_detector(data / "yolo11n.pt", device) for device in ("cpu", "torch-cpu"))
    least_iou, score_error = (0.99, 0.002) if fast.runner.precision == "f32" else (0.85, 0.1)
    stock, seen, threads = YOLO(data / "yolo11n.pt"), 0, torch.get_num_threads()
    for frame in street_frames:
        options = {"classes": [2, 3, 5, 7], "conf": 0.4, "iou": 0.5, "agnostic_nms": True, "device": "cpu"}
        expected = sv.Detections.from_ultralytics(stock.predict(frame[..., ::-1], verbose=False, **options)[0])
        reference, ours = (detector.submit(frame).result() for detector in (plain, fast))
        # Ultralytics keeps the best candidate of each vehicle as it is, so each of its boxes is one of PyTorch's.
        scores, overlaps = (
            reference[:, 4:].max(axis=1),
            sv.box_iou_batch(expected.xyxy, reference[:, :4].clip(0, (640, 512) * 2)),
        )
        assert ((overlaps > 0.99) & (abs(scores - expected.confidence[:, None]) < 0.002)).any(axis=1).all()
        clear = scores > 0.4
        assert sv.box_iou_batch(ours[clear, :4], reference[clear, :4]).diagonal().min() > least_iou
        assert np.percentile(abs(ours[clear, 4:] - reference[clear, 4:]).max(axis=1), 90) < score_error
        assert np.median(sv.box_iou_batch(expected.xyxy, fast.detect(frame).xyxy).max(axis=1)) > 0.9
        seen += len(expected)
    torch.set_num_threads(threads)  # Ultralytics takes one away
    assert seen > 25


def test_local_weights_need_no_network_and_the_second_time_no_pytorch(tasks, tmp_path):
    path = save(untrained(tasks, "yolov8n"), tmp_path / "model.pt")
    cold, warm = (detect_with_no_network(path, CROSSCAM_CACHE=tmp_path / "cache") for _ in range(2))
    assert cold["attempts"] == warm["attempts"] == []
    assert "torch" in cold["heavy"] and warm["heavy"] == []
    assert cold["boxes"] == warm["boxes"] != []
