"""Opening a file, a URL or a device, and saying why it failed without giving the address away."""

from __future__ import annotations

import errno
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from pipeline.config import Camera
from pipeline.values.address import is_device
from pipeline.video.playlists import PlaylistFetcher
from pipeline.video.tls import Trust, check_certificate, find_trust
from reid.errors import InputError
from reid.images import MAX_PIXELS

OPEN_SECONDS = 10.0
STALL_SECONDS = 5.0  # without a packet, before a connection is given up
SEGMENTED_STALL_SECONDS = 30.0  # HLS sends nothing between segments, which can be 10 s long

# Servers give segments any name. An address cannot lead to a local file whatever its segments are called.
_ANY_SEGMENT_NAME = {"extension_picky": "0", "allowed_extensions": "ALL"}
_SINGLE_REQUEST_FORMATS = ",".join(sorted(av.formats_available - {"hls", "dash"}))


def open_file(path: Path) -> InputContainer:
    """Open a file that has a picture of a sane size."""
    options = _ANY_SEGMENT_NAME if path.suffix.lower() == ".m3u8" else {}
    return _open(str(path.absolute()), options)  # a relative name with a colon would be taken for a protocol


def open_address(camera: Camera) -> InputContainer:
    """Connect to a camera's URL or device. FFmpeg's errors hold the password: show only their `failure_cause`."""
    trust, deadline = find_trust(camera, OPEN_SECONDS), time.monotonic() + OPEN_SECONDS
    try:
        return _connect(camera, trust)
    except av.FFmpegError:
        if time.monotonic() >= deadline:  # cut off in mid-handshake, RTSP blames whatever it was doing
            raise TimeoutError from None
        check_certificate(camera, trust, STALL_SECONDS)
        raise


def _connect(camera: Camera, trust: Trust) -> InputContainer:
    address, format, options = camera.stream_url(), None, trust.ffmpeg_options() | _ANY_SEGMENT_NAME
    if is_device(address):
        address, format, options = device_arguments(address, sys.platform)
    # FFmpeg's time-out only ends the thread that reads. Ours, which is punctual, comes first.
    timeout = OPEN_SECONDS, 2 + (SEGMENTED_STALL_SECONDS if address.startswith("http") else STALL_SECONDS)
    # A short look at the stream leaves a short backlog.
    options |= {"rtsp_transport": camera.transport, "analyzeduration": "500000"}
    if not address.startswith("https"):
        return _open(address, options, format=format, timeout=timeout)
    with suppress(av.ArgumentError):  # it is a playlist
        return _open(address, options | {"format_whitelist": _SINGLE_REQUEST_FORMATS}, timeout=timeout)
    fetcher = PlaylistFetcher(camera, trust, OPEN_SECONDS)
    options |= {"http_persistent": "0", "http_multiple": "0"}  # both need connections of FFmpeg's own
    return _open(fetcher.address, options, format="hls", timeout=timeout, io_open=fetcher.open)


def device_arguments(device: str, platform: str) -> tuple[str, str, dict[str, str]]:
    """The name, format and options with which FFmpeg opens a camera that is plugged in."""
    if platform == "darwin":
        return device, "avfoundation", {"framerate": "30"}
    if platform != "win32":
        return f"/dev/video{device}" if device.isdigit() else device, "v4l2", {}
    if not device.startswith("video="):
        raise InputError("on Windows, name the device as Device Manager does, such as video=Integrated Camera")
    return device, "dshow", {}


def video_stream(container: InputContainer) -> av.VideoStream:
    """The main picture of a container that was opened here."""
    stream = container.streams.best("video")
    assert isinstance(stream, av.VideoStream)
    return stream


def packets(container: InputContainer, *streams: av.stream.Stream) -> Iterator[av.Packet[Any]]:
    """Those that hold data, of these streams or of all."""
    with suppress(IndexError):  # after the last packet, PyAV stumbles over streams that appeared since opening
        yield from (packet for packet in container.demux(*streams) if packet.size)


def has_timestamps(container: InputContainer) -> bool:
    """False for bare H.264 and MJPEG, for which FFmpeg makes up 25 frames a second."""
    return av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)


def is_segmented(container: InputContainer) -> bool:
    """Whether the video comes in bursts, a segment at a time."""
    return container.format.name in ("hls", "dash")


def is_snapshot(container: InputContainer) -> bool:
    """Whether an address gives one picture, and then ends."""
    name = container.format.name
    return name == "image2" or (name.endswith("_pipe") and (container.size or 0) > 0)


def is_finite(container: InputContainer) -> bool:
    """Whether an address holds a finished recording: a file of known size, or a playlist that has ended."""
    if is_segmented(container):
        return bool(container.duration)
    return is_snapshot(container) or (not container.format.no_file and (container.size or 0) > 0)


def failure_cause(error: Exception, camera: Camera) -> str:
    """What went wrong, in words that hold no part of the address."""
    if not isinstance(error, av.FFmpegError | OSError):
        return str(error) if isinstance(error, InputError) else f"an unforeseen {type(error).__name__}"
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return "the camera refused the username or password"
    if isinstance(error, av.HTTPNotFoundError):
        return "the camera has no stream at this path"
    if isinstance(error, av.ExitError | TimeoutError):
        return "the camera did not answer in time"
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused: check the host and the port"
    if error.errno == errno.EPROTONOSUPPORT:
        other = "udp" if camera.transport == "tcp" else "tcp"
        return f"the camera refuses {camera.transport.upper()}: set `transport: {other}` for it"
    return str(error.strerror or type(error).__name__)


def _open(address: str, options: dict[str, str], **arguments: Any) -> InputContainer:
    options = options | {"correct_ts_overflow": "0"}  # or a clock that steps back is taken to leap 26 hours on
    container: InputContainer = av.open(address, mode="r", options=options, metadata_errors="replace", **arguments)
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        container.close()
        raise InputError("it holds no video")
    if stream.width * stream.height > MAX_PIXELS:
        container.close()
        raise InputError(f"its picture is larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    return container
