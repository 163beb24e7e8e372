"""Footage that tests make: coloured boxes that cross a grey road, and a detector that finds them cheaply."""

import http.server
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import av
import cv2
import numpy as np
import sqlalchemy as sa

from detectors import Detector
from pipeline.store import schema as s
from pipeline.store.engine import Store
from reid.runtime import Runner

SIZE, FPS = (320, 192), 10
START = "2026-03-02T08:00:00Z"
EPOCH = 1772438400.0
CROSSING_SECONDS, EVERY_SECONDS = 3.0, 2.0
COLOURS = [(255, 60, 60), (60, 255, 60), (90, 90, 255), (255, 255, 60), (255, 60, 255), (60, 255, 255)]


def box_at(vehicle, seconds):
    """As x, y, width and height in fractions of the frame; None when it is out of view. Vehicle n enters at 2n s."""
    progress = (seconds - vehicle * EVERY_SECONDS) / CROSSING_SECONDS
    return (0.02 + 0.8 * progress, 0.15 + 0.45 * (vehicle % 2), 0.15, 0.2) if 0 <= progress < 1 else None


def picture(seconds, size=SIZE, vehicles=None):
    """`vehicles` lists those that come; by default they never stop coming."""
    image = np.full((size[1], size[0], 3), 60, np.uint8)
    latest = int(seconds // EVERY_SECONDS)
    for vehicle in (latest - 1, latest):
        if vehicle >= 0 and (vehicles is None or vehicle in vehicles) and (box := box_at(vehicle, seconds)):
            x, y, width, height = np.round(np.multiply(box, size * 2)).astype(int)
            image[y : y + height, x : x + width] = COLOURS[vehicle % len(COLOURS)]
            image[y + height // 3 : y + height // 2, x + 4 : x + 8 + 5 * (vehicle % 5)] = 10
    return image


def write_video(path, seconds=6, first=0, *, times=None, draw=None, size=SIZE, vehicles=None, **encoding):
    """The scene from `first` on. `times` are the frames' times, if not ten a second."""
    times = [index / FPS for index in range(round(seconds * FPS))] if times is None else times
    draw = draw or (lambda seconds: picture(first + seconds, size, vehicles))
    return encode(path, ((each, draw(each)) for each in times), **encoding)


def encode(path, frames, codec="libx264", pixels="yuv420p", rate=FPS, format=None, rotation=0, tags=(), **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    aspect, options = options.pop("aspect", None), {"g": "10", "bf": "0"} | options
    if codec == "mjpeg":
        options["qmax"] = "2"
    if codec == "libx265":
        options["x265-params"] = "log-level=none:pools=none:frame-threads=1"
    tick = Fraction(1, rate if Path(path).suffix in (".avi", ".h264", ".h265", ".mjpeg") else 1000)
    faststart = {"movflags": "faststart"} if Path(path).suffix == ".mp4" else {}
    with av.open(str(Path(path).absolute()), "w", format=format, container_options=faststart) as out:
        out.metadata.update(dict(tags))
        stream = out.add_stream(codec, rate, options=options | {"threads": "1"}, time_base=tick)
        for index, (seconds, image) in enumerate(frames):
            if not index:
                stream.height, stream.width, stream.pix_fmt = *image.shape[:2], pixels
                if aspect:
                    stream.codec_context.sample_aspect_ratio = aspect
                if rotation:
                    stream.set_display_rotation(rotation)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame.pts, frame.time_base = round(seconds / tick), tick
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
    return Path(path)


def damage(path, packet):
    """Overwrite one packet of an MP4, counted from 0."""
    with av.open(path) as container:
        position, size = [(each.pos, each.size) for each in container.demux()][packet]
    with path.open("r+b") as file:
        file.seek(position)
        file.write(b"\xff" * size)
    return path


class BrightBoxes(Runner):
    backend, precision = "opencv", "f32"

    def submit(self, image):
        _, _, found, _ = cv2.connectedComponentsWithStats((image.max(axis=2) > 100).astype(np.uint8))
        rows = [(x, y, x + width, y + height, 0.9) for x, y, width, height, area in found[1:] if area > 200]
        result = Future()
        result.set_result(np.array(rows, np.float32).reshape(-1, 5))
        return result


def box_detector(*_, runner=None):
    return Detector("boxes", ("car",), runner or BrightBoxes(), 320)


def write_site(folder, *cameras, top=""):
    """A cameras file. Each camera is the inside of a flow mapping, such as `id: a, source: a.mp4`."""
    path = Path(folder, "cams.yaml")
    lines = [top, "" if "db:" in top else "db: site.db", "cameras:", *(f"  - {{{camera}}}" for camera in cameras)]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def rows(db, query):
    with Store(db) as store, store.reading() as connection:
        return connection.execute(query.select() if isinstance(query, sa.Table) else query).all()


def tracks(db):
    """Each tracklet as an array of (seconds since START, x, y, width, height), in order of camera and entry."""
    columns = *s.tracklets.c["id", "entered_at"], *s.boxes.c["seconds", "x", "y", "width", "height"]
    order = *s.tracklets.c["camera_id", "entered_at", "id"], s.boxes.c.position
    found = {}
    for id, entered, seconds, *box in rows(db, sa.select(*columns).join(s.boxes).order_by(*order)):
        found.setdefault(id, []).append((entered.timestamp() - EPOCH + seconds, *box))
    return [np.array(boxes) for boxes in found.values()]


def assert_same_tracks(found, expected, pixels=0.0):
    assert [len(track) for track in found] == [len(track) for track in expected]
    for track, reference in zip(found, expected, strict=True):
        np.testing.assert_allclose(track[:, 0], reference[:, 0], atol=2e-3)
        np.testing.assert_allclose(track[:, 1:], reference[:, 1:], atol=pixels)


def assert_on_the_vehicles(found, vehicles, size=SIZE):
    """One tracklet for each, with every box where the vehicle was at its time."""
    assert len(found) == len(vehicles)
    for track, vehicle in zip(found, vehicles, strict=True):
        truth = [box_at(vehicle, seconds + 1e-4) for seconds in track[:, 0]]
        np.testing.assert_allclose(track[:, 1:] / (size * 2), truth, atol=0.02)


@contextmanager
def web_server(handler):
    """Gives the address of a server on loopback."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.handle_error = lambda *_: None  # clients hang up in mid-answer
    handler.log_message = lambda *_: None
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def folder_server(folder):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

    return web_server(Handler)


def mjpeg_handler(password=None, draw=picture):
    """A camera that sends JPEGs as it takes them, with no timestamps. Vehicle n enters 2n s after `began`."""

    class Camera(http.server.BaseHTTPRequestHandler):
        began = time.time()

        def do_GET(self):
            if password and parse_qs(urlsplit(self.path).query).get("pwd") != [password]:
                return self.send_error(401)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            while True:
                jpeg = cv2.imencode(".jpg", draw(time.time() - self.began)[..., ::-1])[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(0.1)

    return Camera
