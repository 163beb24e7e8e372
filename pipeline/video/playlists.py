"""Fetching the parts of an HLS stream over HTTPS. FFmpeg would check the certificate on its first request only."""

import base64
import http.client
import io
import re
import ssl
import string
import urllib.error
import urllib.request
from urllib.parse import quote, unquote, urljoin, urlsplit

import av

from pipeline.config import Camera
from pipeline.video.tls import Trust, refusal
from reid.errors import InputError

MAX_PART_BYTES = 500_000_000  # a segment of 10 s at 100 Mbit/s is a quarter of this
_REFERENCE = re.compile(r'(?m)^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]+')


class _SecureLogins(urllib.request.HTTPPasswordMgrWithDefaultRealm):
    """Its parent ignores the scheme, and would give the password for a segment on the same host without TLS."""

    def find_user_password(self, realm: str | None, authuri: str) -> tuple[str | None, str | None]:
        return super().find_user_password(realm, authuri) if authuri.startswith("https://") else (None, None)


class PlaylistFetcher:
    """Opens a playlist's addresses for FFmpeg. The login goes to the camera's own host, over TLS, and no other."""

    def __init__(self, camera: Camera, trust: Trust, seconds: float) -> None:
        self._camera, self._seconds = camera, seconds
        url = urlsplit(camera.stream_url())
        host = url.netloc.rpartition("@")[2]
        self.address = url._replace(netloc=host).geturl()
        """Of the playlist, without the login."""
        logins = _SecureLogins()
        if url.username:
            logins.add_password(None, f"https://{host}/", unquote(url.username), unquote(url.password or ""))
        self._opener = urllib.request.build_opener(
            urllib.request.HTTPSHandler(context=trust.context()),
            urllib.request.HTTPBasicAuthHandler(logins),
            urllib.request.HTTPDigestAuthHandler(logins),
            urllib.request.HTTPCookieProcessor(),
        )

    def open(self, url: str, flags: int, options: dict[str, str]) -> io.BytesIO:
        """PyAV's `io_open`."""
        if url.startswith("crypto+"):
            return io.BytesIO(_decrypted(self._fetch(url.removeprefix("crypto+"), options), options))
        return io.BytesIO(self._fetch(url, options))

    def _fetch(self, url: str, options: dict[str, str]) -> bytes:
        if not url.startswith(("https://", "http://")):
            raise InputError("its playlist names something that is not on the web")
        first, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        headers = {"Range": f"bytes={first}-{end - 1}"} if end else {}
        request = urllib.request.Request(quote(url, safe=string.punctuation), headers=headers)
        try:
            with self._opener.open(request, timeout=self._seconds) as response:
                content: bytes = response.read(MAX_PART_BYTES + 1)
        except urllib.error.HTTPError as error:
            raise InputError(f"the server answered a request for a part of the stream with {error.code}") from None
        except urllib.error.URLError as error:
            if isinstance(error.reason, ssl.SSLCertVerificationError):
                raise refusal(error.reason, self._camera) from None
            raise (error.reason if isinstance(error.reason, OSError) else error) from None
        except http.client.HTTPException:  # its text can hold the address
            raise InputError("a part of the stream could not be fetched") from None
        if len(content) > MAX_PART_BYTES:
            raise InputError(f"a part of the stream is larger than the limit of {MAX_PART_BYTES // 10**6} MB")
        if content.startswith(b"#EXTM3U"):  # FFmpeg cannot know where a redirection led
            playlist = content.decode(errors="replace")
            return _REFERENCE.sub(lambda found: urljoin(response.url, found[0]), playlist).encode()
        return content


def _decrypted(segment: bytes, options: dict[str, str]) -> bytes:
    address = f"crypto:data:application/octet-stream;base64,{base64.b64encode(segment).decode()}"
    with av.open(address, "r", format="data", options={name: options[name] for name in ("key", "iv")}) as container:
        return b"".join(bytes(packet) for packet in container.demux() if packet.size)
