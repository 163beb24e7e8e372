"""Unix time in SQL, which SQLite and PostgreSQL spell differently."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class Epoch(FunctionElement[float]):
    """A time column as Unix seconds, to the millisecond. Numbers can be added to, and load far faster than times."""

    type = sa.Double()
    inherit_cache = True


@compiles(Epoch, "sqlite")
def _on_sqlite(element: Epoch, compiler: SQLCompiler, **options: Any) -> str:
    # Whole milliseconds, or 08:00:00 could come out a hair before 08:00 and be counted in the hour before.
    return f"(CAST((julianday({compiler.process(element.clauses, **options)}) - 2440587.5) * 864e5 + 0.5 AS INT) / 1e3)"


@compiles(Epoch, "postgresql")
def _on_postgresql(element: Epoch, compiler: SQLCompiler, **options: Any) -> str:
    return f"(round(date_part('epoch', {compiler.process(element.clauses, **options)}) * 1000) / 1000)"
