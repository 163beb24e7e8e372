"""The route for the survey's workbook."""

import tempfile
import threading
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import Response

from pipeline.query.options import Option
from pipeline.web.parameters import Db, Filtered, taking

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_one_report = threading.Lock()  # a long period's takes a core for seconds, and a run may need the others

router = APIRouter()


@router.get("/report", response_class=Response, responses={200: {"content": {XLSX: {}}}})
@taking(Option("title", str | None, "The workbook's heading."))
def report(store: Db, query: Filtered) -> Response:
    """The survey, as `pipeline.export --format report` writes it."""
    from pipeline.export.formats import export_results

    with _one_report, tempfile.TemporaryDirectory() as folder:
        export_results(store, "report", out := Path(folder, "survey.xlsx"), **query.given())
        headers = {"Content-Disposition": f'attachment; filename="{out.name}"'}
        return Response(out.read_bytes(), headers=headers, media_type=XLSX)
