"""Making sure that a camera is the one that its address names, before it is given the password."""

import base64
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import certifi

from pipeline.config import Camera
from reid.errors import InputError

SECURE_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}


@dataclass(frozen=True)
class Trust:
    """Which certificates a camera may show."""

    file: str
    """Of authorities, or of the camera's own certificate."""
    own_name: str | None = None
    """In the camera's own certificate. It seldom matches the address, and need not, since no one else can show it."""

    def ffmpeg_options(self) -> dict[str, str]:
        """FFmpeg checks nothing unless told to, and its wheels do not know where this system keeps its authorities."""
        return {"tls_verify": "1", "ca_file": self.file} | ({"verifyhost": self.own_name} if self.own_name else {})

    def context(self) -> ssl.SSLContext:
        """The same check, for connections that Python makes."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.file)
        context.check_hostname = not self.own_name
        return context


def find_trust(camera: Camera, seconds: float) -> Trust:
    """A camera that has a `certificate` is asked whether it is its own, and has `seconds` to answer."""
    if not camera.certificate:
        return Trust(ssl.get_default_verify_paths().cafile or certifi.where())
    trust = Trust(camera.certificate)
    context = trust.context()
    context.check_hostname = False
    return Trust(trust.file, _own_name(camera, context, seconds)) if _is_secure(camera) else trust


def check_certificate(camera: Camera, trust: Trust, seconds: float) -> None:
    """Raises an `InputError` if the certificate is why a connection failed. FFmpeg does not say."""
    if _is_secure(camera):
        with suppress(OSError):
            _connect(camera, trust.context(), seconds).close()


def refusal(error: ssl.SSLCertVerificationError, camera: Camera) -> InputError:
    """What to tell the user."""
    fix = (
        f"Is {camera.certificate} its present one?"
        if camera.certificate
        else "If it is self-signed, save it to a file and name that as the camera's `certificate:`"
    )
    return InputError(f"its certificate is not trusted ({error.verify_message.rstrip('.')}). {fix}")


def _is_secure(camera: Camera) -> bool:
    return camera.stream_url().partition(":")[0] in SECURE_PORTS


def _connect(camera: Camera, context: ssl.SSLContext, seconds: float) -> ssl.SSLSocket:
    url = urlsplit(camera.stream_url())
    with socket.create_connection((url.hostname, url.port or SECURE_PORTS[url.scheme]), seconds) as plain:
        try:
            return context.wrap_socket(plain, server_hostname=url.hostname)
        except ssl.SSLCertVerificationError as error:
            raise refusal(error, camera) from None


def _own_name(camera: Camera, context: ssl.SSLContext, seconds: float) -> str | None:
    with _connect(camera, context, seconds) as connection:
        encoded = connection.getpeercert(binary_form=True) or b""
        fields: dict[str, Any] = connection.getpeercert() or {}
    if base64.b64encode(encoded) not in b"".join(Path(camera.certificate or "").read_bytes().split()):
        return None
    names = [*fields.get("subjectAltName", ()), *(pair for part in fields["subject"] for pair in part)]
    return next((name for kind, name in names if kind in ("DNS", "IP Address", "commonName")), None)
