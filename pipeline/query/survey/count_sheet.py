"""The rows of a CSV of counts, as people save them: with titles above, any separator, and their own headings."""

import csv
import logging
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from reid.errors import InputError

log = logging.getLogger(__name__)

MAX_BYTES = 10_000_000  # a week of quarter hours at a junction is a twentieth of this
TITLE_ROWS = 30  # that may stand above the headings
EXAMPLE = "start,end,origin,destination,class,vehicles"

_HEADINGS = {
    "date": ("date", "day"),
    "start": ("start", "start time", "time start", "from time", "time from", "begin", "time", "interval", "period"),
    "end": ("end", "end time", "time end", "to time", "time to", "until", "finish"),
    "origin": ("origin", "from", "from line", "entry"),
    "destination": ("destination", "to", "to line", "exit"),
    "line": ("line",),
    "direction": ("direction",),
    "class": ("class", "vehicle class", "type", "vehicle type"),
    "vehicles": ("vehicles", "count", "counts", "volume", "total", "all", "all vehicles"),
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings}


def read_sheet(path: Path, classes: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, and its cells by column. A heading among `classes` gives the column "=" + that class."""
    rows = _rows(path)
    where, headings = next(rows)
    known = {name: f"={name}" for name in classes} | _COLUMNS
    columns = [known.get(_plain(heading)) for heading in headings]
    if unused := [heading for heading, column in zip(headings, columns, strict=True) if heading and not column]:
        log.warning("%s: these columns are not used: %s", where, ", ".join(unused))
    if twice := next((column for column in columns if column and columns.count(column) > 1), None):
        same = [heading for heading, column in zip(headings, columns, strict=True) if column == twice]
        raise InputError(f"{where}: the columns {same[0]!r} and {same[1]!r} mean the same. Keep one, or add them up")
    for where, cells in rows:
        if any(cells[len(columns) :]):
            raise InputError(f"{where}: the row has more cells than there are headings. Put quotes around a comma")
        is_note = cells[0].startswith("# ") or not (any(cells[1:]) or cells[0][0].isdigit())
        if not is_note and cells != headings:
            padded = [*cells, *[""] * len(columns)]
            yield where, {column: cell for column, cell in zip(columns, padded, strict=False) if column}


def _plain(heading: str) -> str:
    """In lower case, without a unit or a remark in brackets."""
    return " ".join(re.sub(r"\(.*\)|\[.*\]|[\W_]", " ", heading).casefold().split())


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The headings, and the rows below them that are not empty."""
    lines = _text(path).splitlines()
    first, separator = _find_headings(path, lines)
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield f"{path}:{first + reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{path}:{first + reader.line_num}: not valid CSV: {error}") from None


def _find_headings(path: Path, lines: list[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:TITLE_ROWS]):
        for separator in ",;\t|":
            columns = {_COLUMNS.get(_plain(cell)) for cell in line[:2000].split(separator)}
            if "start" in columns and (columns >= {"origin", "destination"} or "line" in columns):
                return number, separator
    raise InputError(f"{path} has no row of headings such as `{EXAMPLE}`")


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
