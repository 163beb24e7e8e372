"""`python -m benchmarks.speed SCENE... --weights yolo11n.pt`: the whole pipeline beside the peer, in one run.

A scene is a folder with `cams.yaml`, one video a camera, and `truth.txt` or `marks.txt`. Run it on an idle machine.
"""

import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import av
import typer
import yaml

from benchmarks.runs import Run, run_crosscam, run_peer
from pipeline.config import Camera, load_site
from pipeline.video.clips import list_clips
from pipeline.video.decoding import Tally
from pipeline.video.recording import read_clip
from reid.console import main, new_app
from reid.runtime import core_count
from reid.runtime.converting import core

PEERS = "--openvino --stride 5", "--openvino --stride 3", "--openvino --stride 1", "--stride 3"
WIDE_VIEW_PEERS = "--openvino --imgsz 1024", "--openvino"
ENOUGH_SECONDS = 10.0  # a rival that has been timed for this long is not run again
CAPACITY_CAMERAS = 6
BIT_RATES = {720: 2_000_000, 1080: 4_000_000}  # as IP cameras are commonly set

app = new_app()


@app.command()
def speed(
    scenes: list[Path],
    weights: Annotated[Path, typer.Option(help="The detector, for both.")],
    rounds: int = 3,
    peer: Annotated[Path | None, typer.Option(help="Another script with the arguments of stock_tracker.py.")] = None,
    before: Annotated[Path | None, typer.Option(help="A checkout of another version, to time as well.")] = None,
    wide: Annotated[bool, typer.Option(help="Also the peer's other settings.")] = False,
    capacity: Annotated[bool, typer.Option(help="Also the first scene with more cameras and larger frames.")] = False,
) -> None:
    print(f"{core_count()} cores of {_processor()}")
    for scene in scenes:
        peers = WIDE_VIEW_PEERS if (scene / "marks.txt").exists() else PEERS
        compare(scene, weights, "cpu", peers if wide else peers[:1], rounds, peer, before)
    if capacity:
        _capacity(scenes[0], weights)


def compare(
    scene: Path,
    weights: Path,
    device: str,
    peers: Sequence[str],
    rounds: int,
    peer: Path | None = None,
    before: Path | None = None,
) -> Run:
    """Print our times beside the peer's with each of these options, in turns. Returns one of our runs."""
    command: list[str | Path] = [peer] if peer else ["-m", "benchmarks.stock_tracker", "--weights", weights]
    cameras = scene / "cams.yaml"
    rivals = {f"peer {options}": partial(run_peer, command, scene, options.split()) for options in peers}
    if before:
        rivals["before"] = partial(run_crosscam, cameras, weights, device, before)
    run_crosscam(cameras, weights, device)  # fills the caches
    ours, theirs = [], defaultdict[str, list[Run]](list)
    for _ in range(rounds):
        ours.append(run_crosscam(cameras, weights, device))
        for name, run in rivals.items():
            if sum(each.seconds for each in theirs[name]) < ENOUGH_SECONDS:
                theirs[name].append(run())
    print(f"{scene.name}: {ours[0].video_seconds:.0f} s of video")
    for name, runs in ({"crosscam": ours} | theirs).items():
        _show(name, runs, min(run.seconds for run in ours))
    print(f"  decoding alone: {_decoding_seconds(load_site(cameras).cameras):.1f} s", flush=True)
    return ours[0]


def _show(name: str, runs: Sequence[Run], our_seconds: float) -> None:
    seconds, start_up, peak = (
        min(getattr(run, key) for run in runs) for key in ("seconds", "start_up_seconds", "peak_gb")
    )
    print(
        f"  {name}, best of {len(runs)}: {seconds:.2f} s ({seconds / our_seconds:.2f}x ours), {runs[0].scores}, "
        f"start-up {start_up:.1f} s, peak {peak:.2f} GB",
        flush=True,
    )


def _processor() -> str:
    return str(core().get_property("CPU", "FULL_DEVICE_NAME")).strip()


def _decoding_seconds(cameras: Sequence[Camera]) -> float:
    def decode(camera: Camera) -> int:
        return sum(1 for clip in list_clips(camera, None) or () for _ in read_clip(clip, camera, Tally()))

    began = time.perf_counter()
    with ThreadPoolExecutor(len(cameras)) as pool:
        list(pool.map(decode, cameras))
    return time.perf_counter() - began


def _capacity(scene: Path, weights: Path) -> None:
    """The scene's videos, enlarged and encoded as a camera would. Speed as a multiple of real time is cameras."""
    sources = [Path(camera.source) for camera in load_site(scene / "cams.yaml").cameras]
    with tempfile.TemporaryDirectory() as folder:
        for height in BIT_RATES:
            videos = [_enlarge(source, Path(folder, f"{height}-{source.stem}.mp4"), height) for source in sources]
            listed = [{"id": str(n), "source": v.name} for n, v in enumerate(islice(cycle(videos), CAPACITY_CAMERAS))]
            (site := Path(folder, "cams.yaml")).write_text(yaml.safe_dump({"cameras": listed}))
            run = min((run_crosscam(site, weights, "cpu") for _ in range(2)), key=lambda run: run.seconds)
            print(
                f"{len(listed)} cameras of {scene.name} at {height}p: "
                f"{run.video_seconds / run.seconds:.1f}x real time, peak {run.peak_gb:.2f} GB",
                flush=True,
            )


def _enlarge(source: Path, out: Path, height: int) -> Path:
    with av.open(source) as small, av.open(out, "w") as large:
        options = {"preset": "veryfast", "bf": "0", "g": "50"}
        stream = large.add_stream(
            "libx264", 25, options, width=height * 16 // 9, height=height, bit_rate=BIT_RATES[height]
        )
        assert isinstance(stream, av.VideoStream)
        for frame in small.decode(video=0):
            frame.pict_type = av.video.frame.PictureType.NONE
            large.mux(stream.encode(frame))
        large.mux(stream.encode())
    return out


if __name__ == "__main__":
    main(app)
