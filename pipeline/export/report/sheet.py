"""Writing a worksheet from top to bottom, in one style."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache
from typing import Any, Literal, TypeAlias

import xlsxwriter
from rich.cells import cell_len

INK, PALE, AMBER, GREY = "#1F3A56", "#E8EEF4", "#FFF2CC", "#666666"
NOT_OBSERVED = "not observed"
NOTE_WIDTH = 100  # characters on a line of a note: about a printed page
WIDEST_COLUMN = 45  # characters
ROW_POINTS = 15  # the height of a row, at 72 to the inch

Kind: TypeAlias = Literal["text", "count", "share", "seconds", "ratio", "change", "minute", "second", "length"]
_NUMBER_FORMATS: dict[Kind, str] = {
    "text": "@",
    "count": "#,##0",
    "share": "0%",
    "seconds": "#,##0.0",
    "ratio": "0.00",
    "change": "+0.0%;-0.0%;0.0%",
    "minute": "yyyy-mm-dd hh:mm",
    "second": "yyyy-mm-dd hh:mm:ss",
    "length": "[h]:mm:ss",
}
_LEFT = "text", "minute", "second"

_Look: TypeAlias = dict[str, Any]
_HEADING: _Look = {"bold": True, "font_color": "#FFFFFF", "bg_color": INK}
_RULED: _Look = {"bottom": 1, "bottom_color": PALE}
_TOTAL: _Look = {"bold": True, "bg_color": PALE}
_DOUBTFUL: _Look = {"bg_color": AMBER}


@dataclass(frozen=True)
class Row:
    """A row of a table that stands out."""

    cells: Sequence[Any]
    total: bool = False
    doubtful: bool = False


class Book:
    """A workbook in memory. Text is only ever written as text, so none of it can become a formula or a link."""

    def __init__(self, title: str, zone: tzinfo) -> None:
        self.title, self.zone, self.file = title, zone, io.BytesIO()
        self.workbook = xlsxwriter.Workbook(self.file, {"in_memory": True})
        self.workbook.set_properties({"title": title})
        self.style = cache(lambda **properties: self.workbook.add_format({"valign": "vcenter", **properties}))
        self.sheets: list[Sheet] = []

    def sheet(self, name: str, heading: str) -> "Sheet":
        self.sheets.append(Sheet(self, name, heading))
        return self.sheets[-1]

    def finish(self) -> bytes:
        for sheet in self.sheets:
            for column, width in sheet.widths.items():
                sheet.page.set_column(column, column, min(width, WIDEST_COLUMN) + 3)
        self.workbook.close()
        return self.file.getvalue()


class Sheet:
    """`row` is the next free one."""

    def __init__(self, book: Book, name: str, heading: str) -> None:
        self.book, self.page, self.row = book, book.workbook.add_worksheet(name), 2
        self.widths: dict[int, int] = {}
        self.page.hide_gridlines(2)
        self.page.set_paper(9)  # A4
        self.page.fit_to_pages(1, 0)
        self.page.set_footer("&L&A&RPage &P of &N")
        self.page.set_row(0, 26)
        self.page.write_string(0, 0, heading, book.style(bold=True, font_size=16, font_color=INK))

    def heading(self, text: str) -> None:
        self.page.write_string(self.row, 0, text, self.book.style(bold=True, font_size=12, font_color=INK))
        self.row += 1

    def note(self, text: str) -> None:
        for line in textwrap.wrap(text, NOTE_WIDTH):
            self.page.write_string(self.row, 0, line, self.book.style(font_color=GREY))
            self.row += 1
        self.row += 1

    def facts(self, facts: Iterable[tuple[str, Any, Kind]]) -> None:
        """A name and a value on each row. A long value runs on over the empty cells beside it."""
        for name, value, kind in facts:
            self._write(0, name, "text", {"bold": True})
            self._write(1, value, kind, {"align": "left"}, may_run_on=kind == "text")
            self.row += 1
        self.row += 1

    def table(
        self, columns: Sequence[tuple[str, Kind]], rows: Iterable[Sequence[Any] | Row], is_main: bool = False
    ) -> range:
        """Returns the rows that it filled. The main table's headings filter it, and stay in sight and on each page."""
        top = self.row
        right = {"align": "right", "indent": 2 if is_main else 1}  # a filter's button covers a cell's end
        places = [{"align": "left"} if kind in _LEFT else right for _, kind in columns]
        for column, (title, _) in enumerate(columns):
            self._write(column, title, "text", _HEADING | places[column])
            self.widths[column] = max(self.widths[column], cell_len(title) + 2 * is_main)
        for row in rows:
            self.row += 1
            row = row if isinstance(row, Row) else Row(row)
            longest = max((cell_len(cell) for cell in row.cells if isinstance(cell, str)), default=0)
            if longest > WIDEST_COLUMN:  # it is wrapped, and not every program then makes the row taller
                self.page.set_row(self.row, ROW_POINTS * (longest // WIDEST_COLUMN + 2))
            look = _RULED | (_TOTAL if row.total else _DOUBTFUL if row.doubtful else {})
            for column, ((_, kind), value) in enumerate(zip(columns, row.cells, strict=True)):
                self._write(column, value, kind, look | places[column])
        filled = range(top + 1, self.row + 1)
        if is_main:
            self.page.autofilter(top, 0, self.row, len(columns) - 1)
            self.page.freeze_panes(top + 1, 0)
            self.page.repeat_rows(top)
        self.row += 2
        return filled

    def _write(self, column: int, value: Any, kind: Kind, look: _Look, may_run_on: bool = False) -> None:
        width = cell_len(value) if isinstance(value, str) else max(len(_NUMBER_FORMATS[kind]) * (kind in _LEFT), 8)
        if not may_run_on:
            self.widths[column] = max(self.widths.get(column, 0), width)
        style = self.book.style(
            num_format=_NUMBER_FORMATS[kind], text_wrap=width > WIDEST_COLUMN and not may_run_on, **look
        )
        if value is None:
            self.page.write_blank(self.row, column, None, style)
        elif isinstance(value, str):
            self.page.write_string(self.row, column, value, style)
        elif isinstance(value, datetime):  # a cell has no zone
            self.page.write_datetime(self.row, column, value.astimezone(self.book.zone).replace(tzinfo=None), style)
        else:
            self.page.write_number(self.row, column, value, style)
