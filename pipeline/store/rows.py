"""Reading and changing many rows at once."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import sqlalchemy as sa

T = TypeVar("T")
Row: TypeAlias = sa.Row[*tuple[Any, ...]]


def chunks(items: Sequence[T], size: int = 2000) -> Iterator[Sequence[T]]:
    """Slices that are short enough for an IN list."""
    return (items[first : first + size] for first in range(0, len(items), size))


def rows_with(
    connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], column: sa.Column[Any], values: Any
) -> list[Row]:
    """The rows of `query` whose `column` is among `values`, however many those are."""
    return [row for some in chunks(sorted(values)) for row in connection.execute(query.where(column.in_(some)))]


def plain_rows(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> Sequence[Any]:
    """The driver's own tuples, which cost less than rows by the hundred thousand. Only for numbers and text."""
    with connection.execute(query) as result:
        return result.cursor.fetchall()


def delete_with(connection: sa.Connection, column: sa.Column[Any], values: Any) -> None:
    """Delete the rows whose `column` is among `values`."""
    for some in chunks(sorted(values)):
        connection.execute(sa.delete(column.table).where(column.in_(some)))


def insert_all(connection: sa.Connection, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert `rows`, of which there may be none."""
    if rows:
        connection.execute(sa.insert(table), rows)


def update_all(connection: sa.Connection, table: sa.Table, rows: dict[Any, dict[str, Any]]) -> None:
    """Change the same columns in each of the rows whose ids are the keys of `rows`."""
    if rows:
        changes = [values | {"row_id": key} for key, values in rows.items()]
        connection.execute(sa.update(table).where(table.c.id == sa.bindparam("row_id")), changes)


def unindexed(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """Conditions to check on rows that were found another way.

    Having no statistics, SQLite takes a camera or a model for rare, and would read all its rows for each look-up.
    """
    return sa.Grouping(sa.and_(*conditions)).is_(sa.true()) if conditions else sa.true()
