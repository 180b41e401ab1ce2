"""Lays a forecast out as boxes and text, which become the debug image and RViz's markers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from operator import itemgetter
from typing import NamedTuple

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.timeline import Segment
from anticipation_ros.display import summary
from anticipation_ros.display.summary import GREY, INK, Colour, Row, colour_of, fitted, percent

WIDTH, HEIGHT = 960, 540  # In pixels, with y down.
CHARACTER_WIDTH = 0.56  # Of the text's size, on average.

_PANEL: Colour = (36, 41, 49)
_WHITE: Colour = (235, 238, 242)
_SOON: Colour = (240, 190, 80)
_LEFT, _RIGHT, _MIDDLE = 20, WIDTH - 20, 530
_CHART_TOP, _CHART_BOTTOM = 88, 330
_TABLE_TOP, _LINE, _LINES = 384, 22, 6
_SMALL, _NORMAL, _LARGE = 12, 14, 20


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    colour: Colour


class Text(NamedTuple):
    x: float
    y: float  # Of its middle.
    text: str
    colour: Colour = _WHITE
    size: int = _NORMAL
    centred: bool = False  # Otherwise x is its left end.


Shape = Box | Text


def lay_out(history: History | None, forecast: Forecast) -> list[Shape]:
    """Return the shapes, back to front."""
    return [
        Box(0, 0, WIDTH, HEIGHT, INK),
        *_heading(forecast),
        *_Chart(forecast).shapes(history),
        *_coming(forecast),
        *_objects(forecast),
    ]


def _heading(forecast: Forecast) -> Iterator[Shape]:
    yield Box(_LEFT, 16, _LEFT + 100, 44, summary.STATUS_COLOURS[forecast.status])
    yield Text(_LEFT + 50, 30, forecast.status.name, INK, centred=True)
    yield Text(_LEFT + 114, 30, fitted(summary.headline(forecast), 70), size=_LARGE)
    yield Text(_LEFT + 114, 55, fitted(forecast.health.text, 120), GREY, _SMALL)


class _Chart:
    """Time runs to the right, and a row is as tall as it is probable."""

    def __init__(self, forecast: Forecast) -> None:
        self._forecast = forecast
        self._first_s, self._last_s = summary.window_s(forecast)

    def shapes(self, history: History | None) -> Iterator[Shape]:
        now = self._x(0)
        yield Box(_LEFT, _CHART_TOP, _RIGHT, _CHART_BOTTOM, _PANEL)
        yield from self._rows(summary.pasts(history, self._forecast))
        yield from self._rows(summary.futures(self._forecast))
        yield Box(now - 1, _CHART_TOP - 18, now + 1, _CHART_BOTTOM + 6, _WHITE)
        yield Text(_LEFT, _CHART_TOP - 11, "Past", GREY, _SMALL)
        caption = "Futures, each as tall as it is likely. Blank: the task is over."
        yield Text(now + 8, _CHART_TOP - 11, caption, GREY, _SMALL)
        yield from self._axis()

    def _x(self, time_s: float) -> float:
        share = (time_s - self._first_s) / (self._last_s - self._first_s)
        return _LEFT + share * (_RIGHT - _LEFT)

    def _axis(self) -> Iterator[Shape]:
        steps_s = (0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200)
        step_s = next((step for step in steps_s if self._last_s / step <= 8), self._last_s / 4)
        for index in range(math.ceil(self._first_s / step_s), int(self._last_s / step_s) + 1):
            x, label = self._x(index * step_s), f"{index * step_s:+g} s" if index else "now"
            yield Box(x, _CHART_BOTTOM, x + 1, _CHART_BOTTOM + 5, GREY)
            yield Text(min(x, _RIGHT - 10), _CHART_BOTTOM + 16, label, GREY, _SMALL, centred=True)

    def _rows(self, rows: list[Row]) -> Iterator[Shape]:
        # Rows that begin alike become neighbours, so the chart reads as a tree that grows from now.
        rows = sorted(rows, key=lambda r: (_names(r)[:2], [s.duration_s for s in r.segments]))
        height = _CHART_BOTTOM - _CHART_TOP
        edges = list(accumulate((row.weight * height for row in rows), initial=_CHART_TOP))
        paths = [_names(row) for row in rows]
        labels = []
        for depth in range(max((len(row.segments) for row in rows), default=0)):
            beginnings = (path[: depth + 1] for path in paths)
            lanes = zip(beginnings, rows, edges, edges[1:], strict=False)
            for names, branch in groupby(lanes, key=itemgetter(0)):
                if depth < len(names):
                    boxes = [self._box(row.segments[depth], a, b) for _, row, a, b in branch]
                    yield from (box for box in boxes if box.right - box.left >= 0.5)
                    labels += _label(names[-1], boxes)
        yield from labels

    def _box(self, segment: Segment, top: float, bottom: float) -> Box:
        colour = colour_of(segment.activity, self._forecast.vocabulary)
        return Box(self._x(segment.start_s), top, self._x(segment.end_s), bottom, colour)


def _names(row: Row) -> tuple[str, ...]:
    return tuple(segment.activity for segment in row.segments)


def _label(name: str, stack: Sequence[Box]) -> list[Text]:
    """Name a stack of boxes, near its middle, where a line of text lies wholly on it."""
    top, bottom, reach = stack[0].top, stack[-1].bottom, _SMALL / 2
    middle, best, spot = (top + bottom) / 2, 4, None
    places = [middle, *((box.top + box.bottom) / 2 for box in stack)]
    for y in sorted(places, key=lambda y: abs(y - middle)):
        if top <= y - reach and y + reach <= bottom:
            under = [box for box in stack if box.top < y + reach and box.bottom > y - reach]
            left, right = max(box.left for box in under), min(box.right for box in under)
            room = int((right - left - 2) / (CHARACTER_WIDTH * _SMALL))
            if room >= len(name):
                return [Text((left + right) / 2, y, fitted(name, room), INK, _SMALL, centred=True)]
            if room > best:
                best, spot = room, ((left + right) / 2, y)
    return [Text(*spot, fitted(name, best), INK, _SMALL, centred=True)] if spot else []


def _coming(forecast: Forecast) -> Iterator[Shape]:
    caption = f"To start within {forecast.horizon_s:g} s, and when (10 to 90%)"
    yield Text(_LEFT, _TABLE_TOP, caption, GREY, _SMALL)
    for line, (activity, probability, when) in enumerate(summary.coming(forecast, _LINES), 1):
        y = _TABLE_TOP + line * _LINE
        yield from _meter(_LEFT, y, activity, probability, colour_of(activity, forecast.vocabulary))
        yield Text(_LEFT + 330, y, when, GREY)


def _objects(forecast: Forecast) -> Iterator[Shape]:
    objects = summary.watched(forecast, _LINES - 1)
    yield Text(_MIDDLE, _TABLE_TOP, "Hands", GREY, _SMALL)
    yield Text(
        _MIDDLE + 50, _TABLE_TOP, fitted(summary.hands(forecast.short_range), 55), size=_SMALL
    )
    if objects:
        caption = f"To be reached for or moved within {forecast.short_range.window_s:.2g} s"
        yield Text(_MIDDLE, _TABLE_TOP + _LINE, caption, GREY, _SMALL)
    for line, o in enumerate(objects, 2):
        y = _TABLE_TOP + line * _LINE
        yield from _meter(_MIDDLE, y, o.id, o.handled_soon, _SOON)
        yield Text(_MIDDLE + 330, y, f"now {percent(o.handled_now)}", GREY)


def _meter(x: float, y: float, name: str, probability: float, colour: Colour) -> Iterator[Shape]:
    yield Text(x, y, fitted(name, 19))
    yield Box(x + 160, y - 7, x + 270, y + 7, _PANEL)
    if probability >= 0.005:
        yield Box(x + 160, y - 7, x + 160 + 110 * min(probability, 1), y + 7, colour)
    yield Text(x + 278, y, percent(probability))
