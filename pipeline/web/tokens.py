"""The token that a server makes for itself, in a file that only its owner's scripts can read."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from pipeline.values.escaping import file_name
from reid.errors import InputError

log = logging.getLogger(__name__)


def new_token() -> str:
    """192 random bits."""
    return secrets.token_hex(24)


@contextmanager
def kept_for_scripts(token: str, host: str, port: int) -> Iterator[None]:
    """While the server that has this address is running."""
    path = _token_file(host, port)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # left by a server that was killed
        with os.fdopen(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "w") as file:
            file.write(token)
    except OSError as error:
        log.warning("cannot write %s (%s), so scripts must take the token from the link", path, error.strerror)
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()


def read_token(host: str, port: int) -> str:
    """The token that this user's server on that address made."""
    try:
        return _token_file(host, port).read_text()
    except OSError:
        raise InputError(
            f"no server of yours on {host} port {port} has made a token. "
            "Give the --host and --port that it was started with, or use the token that it was given"
        ) from None


def _token_file(host: str, port: int) -> Path:
    return platformdirs.user_state_path("crosscam") / "tokens" / file_name(f"{host.strip('[]').lower()}-{port}")
