"""Who may ask. Loopback is no protection: every account on the machine, and every page in a browser, can reach it."""

import hashlib
import hmac
import ipaddress
import re
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reid.errors import InputError

MIN_TOKEN_LENGTH = 16
MAX_UPLOAD_BYTES = 25_000_000  # a 50-megapixel JPEG fits

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self' blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # or an erased vehicle would live on in browsers' caches
}


@dataclass(frozen=True)
class Access:
    """What a request must show."""

    token: str = field(repr=False)
    names: frozenset[str] = frozenset()
    """The host names by which the server may be reached, in lower case."""

    def __post_init__(self) -> None:
        if not re.fullmatch(rf"[!-~]{{{MIN_TOKEN_LENGTH},}}", self.token):
            raise InputError(
                f"the token must be at least {MIN_TOKEN_LENGTH} ASCII characters with no spaces. "
                "Make one with: openssl rand -hex 24"
            )

    def cookie(self, request: Request) -> tuple[str, str]:
        """A name and value that stand for the token in a browser, where pictures and streams cannot carry a header."""
        port = re.search(r":(\d+)$", request.headers["host"])  # ports share cookies, so two servers need two names
        value = hmac.new(self.token.encode(), b"cookie", hashlib.sha256).hexdigest()
        return f"crosscam-{port[1]}" if port else "crosscam", value

    def knows_host(self, header: str) -> bool:
        """A stranger's name that resolves to this machine would make the stranger's page our own origin."""
        parts = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?", header.lower())
        name = (parts[1] or parts[2]) if parts else None
        return bool(name and (name == "localhost" or name in self.names or _address(name)))

    def admits(self, request: Request) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        name, value = self.cookie(request)
        given, right = (bearer, self.token) if scheme.lower() == "bearer" else (request.cookies.get(name, ""), value)
        return hmac.compare_digest(given.strip().encode(), right.encode())


def is_loopback(host: str) -> bool:
    """Judged without a name look-up."""
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Guard:
    """Middleware that checks each request before anything reads it. Only the page's own files need no token."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:  # a chunked upload declares no length
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_UPLOAD_BYTES:
                raise _too_large()
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        app = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers) if refusal else self._app
        await app(scope, receive_within_limit, send_with_headers)

    def _refusal(self, request: Request) -> HTTPException | None:
        host, origin, path = request.headers.get("host", ""), request.headers.get("origin"), request.scope["path"]
        if not self._access.knows_host(host):
            return HTTPException(400, "this server does not answer to that host name. Add it with --allow-host")
        public = path == "/" or path.startswith("/static/")
        foreign = origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}")
        if foreign or (not public and request.headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return HTTPException(403, "requests from other sites' pages are refused")
        if not public and not self._access.admits(request):
            detail = "the token is missing or wrong. It is in the link that the server printed, or in CROSSCAM_TOKEN"
            return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        return _too_large() if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES else None


def _too_large() -> HTTPException:
    return HTTPException(413, f"an upload can be at most {MAX_UPLOAD_BYTES // 1_000_000} MB")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
