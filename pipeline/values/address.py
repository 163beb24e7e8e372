"""Addresses as people paste them: complete for whoever connects, and without secrets for everyone else."""

import os
import re
from urllib.parse import quote, unquote

from reid.errors import InputError

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_DEVICE = re.compile(r"\d{1,2}|/dev/(video\d+|v4l/.+)|video=.+")
_BARE_PERCENT = re.compile(r"%(?![\da-fA-F]{2})")
# People paste passwords without escaping them, so the login runs to the last @ that is not in a parameter.
_URL = re.compile(
    r"(?P<scheme>[\w+]+)://(?:(?P<login>.*?)@)??"
    r"(?P<host>(?:[\w.${}-]+|\[[\da-fA-F:]+\])(?::(?:\d+|\$\{\w+\}))?)(?P<rest>[/?][^@=]*(?:=.*)?)?"
)


def is_address(source: str) -> bool:
    """Whether `source` is a URL or a device, as opposed to files on this machine."""
    return ("://" in source and not source.startswith("file://")) or is_device(source) or source.startswith("${")


def is_device(source: str) -> bool:
    """Whether `source` is a camera plugged into this machine: by number, by path, or on Windows as `video=NAME`."""
    return bool(_DEVICE.fullmatch(source))


def display_name(source: str) -> str:
    """`source` as it may be logged and stored. Only the host of a URL is safe: passwords also turn up in paths."""
    if "://" not in source:
        return source
    url = _URL.fullmatch(source)
    return f"{url['scheme']}://{url['host']}" if url else "a stream"


def has_variables(text: str) -> bool:
    """Whether `text` needs the environment."""
    return bool(_VARIABLE.search(text))


def stream_url(source: str, username: str | None, password: str | None) -> str:
    """The address to open. Never show it."""
    url = complete_url(source, username, password)
    parts = _URL.fullmatch(url)
    if not is_device(url) and not (parts and parts["scheme"] in SCHEMES):
        raise InputError(f"expected an address like rtsp://host:554/path, with one of the schemes {', '.join(SCHEMES)}")
    return url


def complete_url(written: str, username: str | None = None, password: str | None = None) -> str:
    """A URL with its login escaped, and `${NAME}` read from this process's environment."""
    written = expand_variables(written) if written.startswith("${") else written
    url = _URL.fullmatch(written)
    if not url:
        return written
    given_user, _, given_password = (url["login"] or "").partition(":")
    user = quote(expand_variables(username or _unescape(given_user)), safe="")
    secret = quote(expand_variables(password or _unescape(given_password)), safe="")
    login = f"{user}:{secret}@" if secret else f"{user}@" if user else ""
    rest = _BARE_PERCENT.sub("%25", url["rest"] or "").replace("#", "%23").replace(" ", "%20")
    rest = _VARIABLE.sub(lambda name: quote(expand_variables(name[0])), rest)
    return f"{url['scheme'].lower()}://{login}{expand_variables(url['host'])}{rest}"


def _unescape(text: str) -> str:
    """Undo percent-escapes, unless `text` shows that it was never escaped."""
    return text if re.search(r"[@#/? ]", text) or _BARE_PERCENT.search(text) else unquote(text)


def expand_variables(text: str) -> str:
    """With each `${NAME}` read from this process's environment."""
    try:
        return _VARIABLE.sub(lambda name: os.environ[name[1]], text)
    except KeyError as error:
        raise InputError(f"the environment variable {error.args[0]} is not set. Export it before the run") from None
