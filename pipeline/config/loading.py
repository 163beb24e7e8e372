"""From a cameras file to settings, or to a message that says which line to change."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from pipeline.config.document import Document
from pipeline.config.settings import Camera, MistakeError, Site
from pipeline.config.sources import find_files, local_path
from pipeline.values.address import is_address
from pipeline.values.times import parse_zone
from reid.errors import InputError

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_MISTYPED_URL = re.compile(r"(?i)^(rtsp|rtmp|http)s?\b[:/]|\w\w:.*@|\?.*=")
_PLAIN_WORDS = {
    "missing": "this is required. Add it",
    "model_type": "expected keys and values, such as `cameras:` for the file, or `id:` and `source:` for a camera",
    "tuple_type": "expected a list. Write it as [a, b], or start each item with a dash",
    "string_type": "expected one piece of text. Put it in single quotes",
    "float_parsing": "expected a plain number, such as 2.5",
}


def load_site(path: str | Path, **overrides: Any) -> Site:
    """Read a cameras file. Paths in it are relative to the file. `overrides` replace top-level keys unless None."""
    document = Document.read(Path(path))
    zone = None
    with suppress(InputError, KeyError, TypeError):  # if it is wrong, validation says so, with the line
        zone = parse_zone(document.values["timezone"])
    try:
        site = Site.model_validate(document.values, context={"timezone": zone})
    except ValidationError as failure:
        errors = failure.errors(include_input=False)
        # A list whose items all failed is also "too short", and a wrong zone also leaves each start without one.
        causes = [e for e in errors if e["loc"] == ("timezone",)] or [
            e for e in errors if not any(o is not e and o["loc"][: len(e["loc"])] == e["loc"] for o in errors[:50])
        ]
        raise InputError("\n".join(_explain(document, error) for error in causes[:10] or errors[:1])) from None

    folder = document.path.absolute().parent
    remote = bool(overrides.get("ray") or site.ray)  # then `${NAME}` is read on the nodes, and not here
    cameras = (
        c if remote and c.needs_environment else _locate(document, i, c, folder) for i, c in enumerate(site.cameras)
    )
    located: dict[str, Any] = {"cameras": tuple(cameras)}
    if "db" in site.model_fields_set and "://" not in site.db and not site.db.startswith("${"):
        located["db"] = str(local_path(site.db, folder))
    for key, model in (("detector", site.detector), ("reid", site.reid)):
        if local_path(model, folder).exists():
            located[key] = str(local_path(model, folder))
    given = {
        key: str(value) if isinstance(value, Path) else value for key, value in overrides.items() if value is not None
    }
    try:
        return Site.model_validate(dict(site) | located | given)
    except ValidationError as failure:
        error = failure.errors()[0]
        raise InputError(f"{'.'.join(map(str, error['loc']))}: {error['msg']}") from None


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


def _explain(document: Document, error: "ErrorDetails") -> str:
    cause = error.get("ctx", {}).get("error")
    where = error["loc"] + (cause.where if isinstance(cause, MistakeError) else ())
    message = str(cause) if cause else _PLAIN_WORDS.get(error["type"], error["msg"].replace("Tuple", "The list"))
    return document.describe(where, message.replace(" after validation", ""))
