"""Serving the page and the HTTP API."""

import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress

import uvicorn

from pipeline.store.engine import Store
from pipeline.web.app import create_app
from pipeline.web.guard import Access, is_loopback
from pipeline.web.tokens import kept_for_scripts, new_token
from reid.console import stderr
from reid.errors import InputError

_GRACE_SECONDS = 5  # for requests under way, once told to stop


def serve(
    store: Store,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    allowed_hosts: Iterable[str] = (),
    reid: str | None = None,
    detector: str | None = None,
    device: str = "auto",
    stop: threading.Event | None = None,
    on_ready: Callable[[str], object] = lambda url: stderr.print(f"Open {url} in a browser. Ctrl+C stops the server."),
) -> None:
    """Serve until interrupted or until `stop` is set. Port 0 takes a free one; `on_ready` is told the link.

    With no `token`, one is made, and the link carries it. `allowed_hosts` are other names that browsers use.
    `reid`, `detector` and `device` are for search by photograph, as in `embed_photograph`.
    """
    host = host.strip("[]").lower()
    names = frozenset(name.lower() for name in (host, socket.gethostname(), *allowed_hosts))
    access = Access(token or new_token(), names)
    app = create_app(store, access, {"reid": reid, "detector": detector, "device": device}, lambda: server.should_exit)
    settings = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # the addresses asked for say who was looked up
        server_header=False,
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server: _Server = _Server(settings, stop or threading.Event())
    with _listen(host, port) as listener:
        if not is_loopback(host):
            stderr.print("This is plain HTTP. On a network that others share, put a TLS proxy in front of it.")
        shown = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        port = listener.getsockname()[1]
        # Browsers do not send what follows the #, so the token stays out of a proxy's log.
        link = f"http://{shown}:{port}/" + ("" if token else f"#token={access.token}")
        token_file = nullcontext() if token else kept_for_scripts(access.token, host, port)
        with token_file, suppress(KeyboardInterrupt):  # uvicorn raises it again after shutting down
            on_ready(link)
            server.run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stop: threading.Event) -> None:
        super().__init__(config)
        self._stop = stop

    async def on_tick(self, counter: int) -> bool:
        self.should_exit |= self._stop.is_set()
        return await super().on_tick(counter)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InputError(
            f"cannot listen on {host} port {port}: {reason}. Choose another with --port or --host"
        ) from None
    # Connections inherit it. asyncio sets it only on sockets that it made, and without it each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
