"""The ASGI application."""

import logging
import mimetypes
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

import sqlalchemy as sa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from pipeline.identity.corrections import ConflictError
from pipeline.store.engine import Store
from pipeline.web import footage, lines, operation, questions, report, rulings, stream
from pipeline.web.guard import Access, Guard
from reid.errors import InputError

log = logging.getLogger(__name__)

STATIC = Path(__file__).parent / "static"


class Problem(BaseModel):
    """Every error has this form."""

    detail: str


def create_app(
    store: Store, access: Access, models: Mapping[str, str | None], stopping: Callable[[], bool] = lambda: False
) -> FastAPI:
    """`models` are keyword arguments of `embed_photograph`. Event streams end when `stopping` says so."""
    # FastAPI's documentation pages load their scripts from other hosts.
    app = FastAPI(title="crosscam", version=version("crosscam"), docs_url=None, redoc_url=None)
    app.state.store, app.state.access, app.state.models, app.state.stopping = store, access, models, stopping
    app.add_middleware(Guard, access=access)
    for routes in (questions, report, lines, operation, rulings, footage, stream):
        app.include_router(routes.router, prefix="/api", responses={"4XX": {"model": Problem}})
    mimetypes.add_type("text/javascript", ".js")  # the registry of some Windows machines says text/plain
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.exception_handler(InputError)
    def bad_input(_: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 409 if isinstance(error, ConflictError) else 400)

    @app.exception_handler(RequestValidationError)
    def bad_parameter(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"detail": "; ".join(faults)}, 400)

    @app.exception_handler(sa.exc.OperationalError)
    def no_database(_: Request, error: sa.exc.OperationalError) -> JSONResponse:
        log.warning("cannot use the database: %s", error.orig)
        return JSONResponse({"detail": "the database is busy or cannot be reached"}, 503)

    return app
