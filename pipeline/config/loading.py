"""From a cameras file to settings, or to a message that says which line to change."""

import re
import ssl
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pipeline.config.settings import Camera, Site
from pipeline.config.sources import find_files, local_path
from pipeline.values.address import is_address
from pipeline.values.times import parse_zone
from reid.document import Document
from reid.errors import InputError
from reid.settings import validate

_MISTYPED_URL = re.compile(r"(?i)^(rtsp|rtmp|http)s?\b[:/]|\w\w:.*@|\?.*=")


def load_site(path: str | Path, *, find_sources: bool = True, **overrides: Any) -> Site:
    """Read a cameras file. Paths in it are relative to the file. `overrides` replace top-level keys unless None.

    Without `find_sources`, the videos need not exist, and the site cannot be run.
    """
    document, folder = Document.read(Path(path)), Path(path).absolute().parent
    site = validate(Site, document, timezone=_zone(document))
    remote = bool(overrides.get("ray") or site.ray)  # then `${NAME}` is read on the nodes, and not here
    cameras = (
        c if not find_sources or (remote and c.needs_environment) else _locate(document, i, c, folder)
        for i, c in enumerate(site.cameras)
    )
    if find_sources:
        cameras = (_locate_certificate(document, i, c, folder) for i, c in enumerate(cameras))
    located: dict[str, Any] = {"cameras": tuple(cameras)}
    if "db" in site.model_fields_set and "://" not in site.db and not site.db.startswith("${"):
        located["db"] = str(local_path(site.db, folder))
    for key, model in (("detector", site.detector), ("reid", site.reid)):
        if local_path(model, folder).exists():
            located[key] = str(local_path(model, folder))
    given = {
        key: str(value) if isinstance(value, Path) else value for key, value in overrides.items() if value is not None
    }
    return validate(Site, Document("options", dict(site) | located | given))


def _zone(document: Document) -> ZoneInfo | None:
    """It is read first, since times are read in it."""
    name = document.values.get("timezone") if isinstance(document.values, dict) else None
    try:
        return None if name is None else parse_zone(name)
    except InputError as error:
        raise InputError(document.describe(("timezone",), str(error))) from None


def _locate(document: Document, index: int, camera: Camera, folder: Path) -> Camera:
    """Check that the source can be found, and make it independent of the working directory."""
    try:
        if is_address(camera.source) and not (camera.source.isdigit() and (folder / camera.source).exists()):
            camera.stream_url()
            return camera
        source = local_path(camera.source.removeprefix("file://"), folder)
        if _MISTYPED_URL.search(camera.source) and not source.exists():  # naming it could give its password away
            raise InputError("it is neither a file nor an address like rtsp://host:554/path")
        find_files(source)
    except OSError as error:
        raise InputError(document.describe(("cameras", index, "source"), str(error.strerror))) from None
    except InputError as error:
        raise InputError(document.describe(("cameras", index, "source"), str(error))) from None
    return camera.model_copy(update={"source": str(source)})


def _locate_certificate(document: Document, index: int, camera: Camera, folder: Path) -> Camera:
    if not camera.certificate:
        return camera
    path = local_path(camera.certificate, folder)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError as error:
        not_pem = "it holds no certificate in PEM form. Convert a binary one with `openssl x509 -in FILE -out FILE.pem`"
        problem = f"{path}: {not_pem if isinstance(error, ssl.SSLError) else error.strerror}"
        raise InputError(document.describe(("cameras", index, "certificate"), problem)) from None
    return camera.model_copy(update={"certificate": str(path)})
