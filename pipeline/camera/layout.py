"""Choosing the panes that find the most vehicles for the pixels that they cost.

A layout is an overview of the whole view, then close-ups of the parts where vehicles are too small in it. Its merit is

    (vehicles that it is expected to find) / (pixels) ** THRIFT

with `DEAR_THRIFT` for the pixels beyond those of the detector's own scale.
"""

from itertools import product
from typing import TypeAlias

import cv2
import numpy as np

from detectors import Detector
from pipeline.camera.traffic_map import TrafficMap
from pipeline.camera.view import Pane, View, extent
from pipeline.tracking.motion import Array

Layout: TypeAlias = tuple[Pane, ...]

# With YOLO11n, half the vehicles whose box has this side in its input are followed, and 9 in 10 at twice that.
HALF_FOUND_PIXELS, STEEPNESS = 16.0, 3.0
THRIFT = 0.17  # twice the pixels must find an eighth more
DEAR_THRIFT = 0.32  # or a quarter more
FRAME_PIXELS = 20_000  # what tracking a frame costs, as pixels of the detector's
PANE_PIXELS = 50_000  # and scaling, gating and merging a pane, with the fixed cost of a call to the network
MAX_PIXELS = 4_500_000  # a frame: a quarter of a second on one core
WORTH_CHANGING = 1.05  # times the merit: the forecast is rough, and a change may cost a compilation
UNSEEN_SPOTS = 3.0  # are supposed to lie anywhere, at the size for which the detector's own scale is the best
OVERVIEW_STEPS = 0.6, 0.8, 1.3, 1.6, 2.0, 2.5, 3.2, 4.0  # times the detector's own scale, which is tried too
CLOSE_UP_STEP = 1.25  # from one scale to the next, and at least from the overview's
MAX_CLOSE_UPS = 2
MAX_SCALE = 1.0  # a vehicle that must be enlarged to be found is too small for a crop that tells it from others
# Width and height. They are few, because each is compiled.
CLOSE_UP_SIZES = tuple(product((384, 576, 832, 1216, 1728), (128, 192, 288, 448)))
GRID = 48  # cells along each side of the view, on which close-ups are placed
SPREAD = 0.7, 0.2  # of the view, across and down: how far from a lone spot others like it are expected


def choose_layout(traffic: TrafficMap, view: View, detector: Detector, current: Layout) -> Layout:
    """The layout of most merit, or `current` if that is nearly as good."""
    if not len(traffic):
        return current
    forecast = _Forecast(traffic, view)
    layouts = [_with_close_ups(overview, forecast, view, detector) for overview in _overviews(view, detector)]
    best = max(layouts, key=forecast.merit)
    return best if forecast.merit(best) > WORTH_CHANGING * forecast.merit(current) else current


def _share_found(sides: Array | float) -> Array:
    return np.asarray(1 / (1 + (HALF_FOUND_PIXELS / sides) ** STEEPNESS))


def _cost(layout: Layout) -> int:
    return FRAME_PIXELS + sum(pane.size[0] * pane.size[1] + PANE_PIXELS for pane in layout)


class _Forecast:
    """How many vehicles a layout would find in each cell of a grid over the view."""

    def __init__(self, traffic: TrafficMap, view: View) -> None:
        self._origin, self.cell = np.array(view.window[:2]), np.divide(extent(view.window), GRID)
        boxes = traffic.boxes(view.frame_size)
        centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
        self._sides = np.sqrt(sizes.prod(axis=1))
        # Each spot is a bell as wide as its vehicle, and wider while spots are few. Sizes vary least along a row.
        spread = np.hypot(sizes / self.cell / 2, GRID * np.array(SPREAD) / np.sqrt(len(boxes))).clip(min=0.5)
        offsets = np.arange(GRID) + 0.5 - ((centres - self._origin) / self.cell)[..., None]  # (spots, 2, GRID)
        bells = np.exp(-0.5 * (offsets / spread[..., None]) ** 2) + 1e-12
        bells /= bells.sum(axis=2, keepdims=True)
        self._across, self._down = bells[:, 0], bells[:, 1]
        suited = HALF_FOUND_PIXELS * (STEEPNESS / (2 * THRIFT) - 1) ** (1 / STEEPNESS)
        self._unseen_side = suited / Pane(view.window, view.input_size).scale
        self._dear_from = _cost((Pane(view.window, view.input_size),))
        self._found: dict[float, Array] = {}

    def at_scale(self, scale: float) -> Array:
        """(GRID, GRID), were all of the view seen at this scale."""
        if scale not in self._found:
            seen = (self._down.T * _share_found(scale * self._sides)) @ self._across
            self._found[scale] = seen + UNSEEN_SPOTS / GRID**2 * _share_found(scale * self._unseen_side)
        return self._found[scale]

    def found(self, layout: Layout) -> Array:
        """(GRID, GRID)"""
        found = np.zeros((GRID, GRID))
        for pane in layout:
            (left, top), (right, bottom) = ((np.reshape(pane.window, (2, 2)) - self._origin) / self.cell).round()
            cells = slice(int(top), int(bottom)), slice(int(left), int(right))
            found[cells] = np.maximum(found, self.at_scale(pane.scale))[cells]
        return found

    def merit(self, layout: Layout) -> float:
        return float(self.found(layout).sum() / self.price(_cost(layout)))

    def price(self, cost: int) -> float:
        """What the vehicles found are divided by."""
        return float(cost**THRIFT * max(cost / self._dear_from, 1) ** (DEAR_THRIFT - THRIFT))

    def centre(self, corner: tuple[int, int], cells: tuple[int, int]) -> tuple[float, float]:
        """In pixels of the frame, of a block of cells."""
        x, y = self._origin + (corner + np.divide(cells, 2)) * self.cell
        return float(x), float(y)


def _overviews(view: View, detector: Detector) -> list[Pane]:
    usual, (width, height) = Pane(view.window, view.input_size), extent(view.window)
    if not detector.any_size:
        return [usual]
    sides = [round(step * max(usual.size)) for step in OVERVIEW_STEPS]
    panes = [Pane(view.window, detector.input_size(width, height, side)) for side in sides]
    return [usual, *(pane for pane in panes if pane.scale <= MAX_SCALE and _cost((pane,)) <= MAX_PIXELS)]


def _with_close_ups(overview: Pane, forecast: _Forecast, view: View, detector: Detector) -> Layout:
    """A shrunk overview gets none: between far vehicles and near ones lie those that it would lose."""
    layout: Layout = (overview,)
    if overview.size < view.input_size:
        return layout
    for _ in range(MAX_CLOSE_UPS):
        if not (close_up := _best_close_up(layout, forecast, view, detector)):
            break
        layout += (close_up,)
    return layout


def _best_close_up(layout: Layout, forecast: _Forecast, view: View, detector: Detector) -> Pane | None:
    """The one that adds most to the layout's merit, if any does."""
    sizes = (
        [detector.input_size(*size, max(size)) for size in CLOSE_UP_SIZES] if detector.any_size else [layout[0].size]
    )
    found, cost, (view_width, view_height) = forecast.found(layout), _cost(layout), extent(view.window)
    already = float(found.sum())
    best, best_merit, scale = None, already / forecast.price(cost), MAX_SCALE
    while scale >= CLOSE_UP_STEP * layout[0].scale:
        sums = cv2.integral((forecast.at_scale(scale) - found).clip(min=0))
        for width, height in sizes:
            across, down = round(GRID * width / scale / view_width), round(GRID * height / scale / view_height)
            new_cost = cost + width * height + PANE_PIXELS
            fits = 0 < across <= GRID and 0 < down <= GRID and new_cost <= MAX_PIXELS
            if not fits or (already + sums[-1, -1]) / forecast.price(new_cost) <= best_merit:
                continue
            gains = sums[down:, across:] - sums[:-down, across:] - sums[down:, :-across] + sums[:-down, :-across]
            _, gain, _, (column, row) = cv2.minMaxLoc(gains)
            if (merit := (already + gain) / forecast.price(new_cost)) > best_merit:
                centre = forecast.centre((column, row), (across, down))
                best, best_merit = view.around(centre, (width, height), scale), merit
        scale /= CLOSE_UP_STEP
    return best
