"""Posting to a webhook's receiver, without ever showing its address or key."""

import hmac
import logging
import threading
from collections.abc import Sequence
from datetime import UTC
from importlib.metadata import version

import requests

from pipeline.config.webhook import Webhook
from pipeline.query.events import Event
from pipeline.query.formats import to_json
from pipeline.values.address import display_name

THREAD_NAME = "webhook"
CONNECT_SECONDS, ANSWER_SECONDS = 5.0, 30.0

for _name in ("urllib3.connection", "urllib3.connectionpool"):  # they log the path of each request
    logging.getLogger(_name).addFilter(lambda _: threading.current_thread().name != THREAD_NAME)


class NotAcceptedError(Exception):
    """The receiver may not have got a post. The message is safe to show."""


class Receiver:
    """Raises `InputError` at once if a variable is not set. Post only on a thread called `THREAD_NAME`."""

    def __init__(self, webhook: Webhook) -> None:
        self._url, self._key = webhook.address(), webhook.key()
        self._headers = {"Content-Type": "application/json", "User-Agent": f"crosscam/{version('crosscam')}"}
        self.name = display_name(self._url)

    def post(self, events: Sequence[Event]) -> None:
        body, headers = to_json({"events": events}, UTC).encode(), dict(self._headers)
        if self._key:
            headers["Crosscam-Signature"] = f"sha256={hmac.digest(self._key, body, 'sha256').hex()}"
        timeout = CONNECT_SECONDS, ANSWER_SECONDS
        try:  # a redirect would turn the post into a GET, and the answer's body is never read
            answer = requests.post(
                self._url, body, headers=headers, timeout=timeout, allow_redirects=False, stream=True
            )
        except (OSError, ValueError) as error:
            raise NotAcceptedError(_cause(error)) from None
        answer.close()
        if not 200 <= answer.status_code < 300:
            raise NotAcceptedError(f"it answered with status {answer.status_code}")


def _cause(error: Exception) -> str:
    """The library's own messages quote the address."""
    if isinstance(error, requests.Timeout):
        return "it did not answer in time"
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate is not trusted, or it does not speak TLS"
    if isinstance(error, requests.ConnectionError):
        return "it cannot be reached, or hung up"
    return type(error).__name__
