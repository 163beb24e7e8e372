"""Matplotlib figures that go straight to a file, with no window and no global state."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from reid.runtime.files import replacing, require_suffix

CELL_INCHES = 1.15


@contextmanager
def canvas(out: Path, width_inches: float, height_inches: float) -> Iterator[Figure]:
    require_suffix(out, ".png", ".pdf", ".svg")
    figure = Figure((width_inches, height_inches), dpi=130, layout="constrained")
    yield figure
    with replacing(out) as scratch:
        figure.savefig(scratch)


@contextmanager
def image_grid(out: Path, rows: int, titles: Sequence[str]) -> Iterator[Any]:
    """Axes (rows, columns) without ticks, with a title over each column."""
    with canvas(out, CELL_INCHES * len(titles), CELL_INCHES * rows + 0.25) as figure:
        cells = figure.subplots(rows, len(titles), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
        for cell, title in zip(cells[0], titles, strict=True):
            cell.set_title(title, fontsize=9)
        yield cells
