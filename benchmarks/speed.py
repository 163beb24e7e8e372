"""`python -m benchmarks.speed SCENE... --weights yolo11n.pt`: the whole pipeline beside the peer, in one run.

A scene is a folder with `cams.yaml`, one video a camera, and `truth.txt`. Run it on an idle machine.
"""

import statistics
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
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

PEERS = "--openvino --stride 3", "--openvino --stride 5", "--openvino --stride 1", "--stride 3"
BIT_RATES = {720: 2_000_000, 1080: 4_000_000}  # as IP cameras are commonly set

app = new_app()


@app.command()
def speed(
    scenes: list[Path],
    weights: Annotated[Path, typer.Option(help="The detector, for both.")],
    rounds: int = 3,
    peer: Annotated[Path | None, typer.Option(help="Another script with the arguments of stock_tracker.py.")] = None,
    wide: Annotated[bool, typer.Option(help="Also the peer's other settings.")] = False,
    capacity: Annotated[bool, typer.Option(help="Also the first scene with more cameras and larger frames.")] = False,
) -> None:
    for scene in scenes:
        compare(scene, weights, "cpu", PEERS if wide else PEERS[:1], rounds, peer)
    if capacity:
        _capacity(scenes[0], weights)


def compare(
    scene: Path, weights: Path, device: str, peers: Sequence[str], rounds: int, peer: Path | None = None
) -> Run:
    """Print our times beside the peer's with each of these options, the first in turns. Returns one of our runs."""
    command: list[str | Path] = [peer] if peer else ["-m", "benchmarks.stock_tracker", "--weights", weights]
    cameras, (rival, *others) = scene / "cams.yaml", peers
    run_crosscam(cameras, weights, device)  # fills the caches
    pairs = [(run_crosscam(cameras, weights, device), run_peer(command, scene, rival.split())) for _ in range(rounds)]
    ours, theirs = zip(*pairs, strict=True)
    seconds = statistics.median(run.seconds for run in ours)
    print(f"{scene.name}: {ours[0].video_seconds:.0f} s of video, {core_count()} cores, medians of {rounds}")
    _show("crosscam", ours, seconds)
    _show(f"peer {rival}", theirs, seconds)
    for options in others:
        _show(f"peer {options}, once", [run_peer(command, scene, options.split())], seconds)
    print(f"  decoding alone: {_decoding_seconds(load_site(cameras).cameras):.1f} s", flush=True)
    return pairs[0][0]


def _show(name: str, runs: Sequence[Run], our_seconds: float) -> None:
    seconds, start_up, peak = (
        statistics.median(getattr(run, key) for run in runs) for key in ("seconds", "start_up_seconds", "peak_gb")
    )
    scores = runs[0].scores
    assert scores
    print(
        f"  {name}: {seconds:.1f} s ({seconds / our_seconds:.2f}x ours), "
        f"IDF1 {scores.within_cameras.idf1:.1f} within and {scores.across_cameras.idf1:.1f} across cameras, "
        f"start-up {start_up:.1f} s, peak {peak:.2f} GB",
        flush=True,
    )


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
            for count in (1, 4, 16):
                listed = [{"id": str(n), "source": v.name} for n, v in enumerate(islice(cycle(videos), count))]
                (site := Path(folder, "cams.yaml")).write_text(yaml.safe_dump({"cameras": listed}))
                run = run_crosscam(site, weights, "cpu")
                print(
                    f"{count} cameras of {scene.name} at {height}p: {run.seconds / count:.2f} s each, "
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
