"""Fetching Ultralytics' published weights into the per-user cache."""

import io
import logging
import os
import zipfile
from pathlib import Path

from reid.runtime import InputError, cache_dir
from reid.runtime.files import replacing

log = logging.getLogger(__name__)

RELEASE_URL = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
HUB_DETECTOR = "facebook/detr-resnet-50"  # the way out where GitHub is blocked
TIMEOUT_SECONDS = 20


class DownloadError(InputError):
    """A model could not be fetched."""

    def __init__(self, model: str, cause: str, way_out: str) -> None:
        self.problem = f"cannot download {model} ({cause})"
        super().__init__(f"{self.problem}. {way_out}")


def fetch_weights(file_name: str) -> Path:
    """The cached copy of a published checkpoint. `CROSSCAM_WEIGHTS_URL` names a mirror to fetch it from."""
    path = cache_dir("weights") / file_name
    if path.exists():
        return path
    import requests

    url = f"{(os.environ.get('CROSSCAM_WEIGHTS_URL') or RELEASE_URL).rstrip('/')}/{file_name}"
    log.info("downloading %s to %s", file_name, path.parent)
    try:  # the messages leave out a mirror's address, which may hold a password
        response = requests.get(url, timeout=TIMEOUT_SECONDS)
    except (requests.RequestException, ValueError) as error:
        raise _failure(file_name, f"the connection failed: {type(error).__name__}") from None
    if not response.ok:
        raise _failure(file_name, f"the server answered {response.status_code}")
    if not zipfile.is_zipfile(io.BytesIO(response.content)):  # such as the sign-in page of a proxy
        raise _failure(file_name, "what arrived is not a whole checkpoint")
    with replacing(path) as scratch:
        scratch.write_bytes(response.content)
    return path


def _failure(file_name: str, cause: str) -> DownloadError:
    return DownloadError(
        file_name,
        cause,
        "There are two ways out:\n"
        f"  --detector FILE, with a copy of {RELEASE_URL}/{file_name}\n"
        f"  --detector {HUB_DETECTOR}, which comes from Hugging Face and is slower",
    )
