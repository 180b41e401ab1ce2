"""The words, colours and rows that every view of a forecast shares."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Iterator
from typing import NamedTuple

from anticipation_ros.core.clock import to_s
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.outlook import ShortRange, WatchedObject
from anticipation_ros.core.status import Status
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.vocabulary import RESERVED, Vocabulary

Colour = tuple[int, int, int]

INK: Colour = (20, 23, 28)  # For text on an activity's colour.
GREY: Colour = (140, 147, 158)
STATUS_COLOURS: dict[Status, Colour] = {
    Status.OK: (110, 205, 140),
    Status.WAITING: GREY,
    Status.DEGRADED: (240, 190, 80),
    Status.STALE: (240, 120, 110),
}

_MOST_ROWS = 64
_LEAST_PROBABILITY = 0.05  # Of an activity that is worth naming as coming.


class Row(NamedTuple):
    """A future, or an account of the past. Its segments run outwards from now."""

    weight: float
    segments: tuple[Segment, ...]


class Coming(NamedTuple):
    activity: str
    probability: float  # That it starts within the horizon.
    when: str


def window_s(forecast: Forecast) -> tuple[float, float]:
    """The times at the left and right edges. They hold still, so that the view does."""
    return -forecast.horizon_s / 3, forecast.horizon_s


def colour_of(activity: str, vocabulary: Vocabulary) -> Colour:
    if activity in RESERVED or activity not in vocabulary:
        return GREY
    index = vocabulary.index(activity)
    # Steps of the golden ratio keep hues apart, and lightness parts those that still meet.
    lightness = (0.62, 0.72, 0.82)[index % 3]
    red, green, blue = colorsys.hls_to_rgb((0.58 + 0.618034 * index) % 1, lightness, 0.68)
    return round(255 * red), round(255 * green), round(255 * blue)


def futures(forecast: Forecast) -> list[Row]:
    """Heaviest first, cut to the window."""
    return [
        Row(timeline.weight, _cut(timeline.segments, 0.0, forecast.horizon_s))
        for timeline in forecast.timelines[:_MOST_ROWS]
    ]


def pasts(history: History | None, forecast: Forecast) -> list[Row]:
    """Heaviest first, cut to the window. A history of another session is no past of this one."""
    if history is None or history.session_start_ns != forecast.session_start_ns:
        return []
    rows = []
    for account in history.accounts:
        time_s, segments = to_s(history.stamp_ns - forecast.stamp_ns), []
        for activity, duration_s, _ in reversed(account.spans):
            time_s -= duration_s
            segments.append(Segment(activity, time_s, duration_s))
        rows.append(Row(account.weight, _cut(tuple(segments), window_s(forecast)[0], 0.0)))
    return rows


def headline(forecast: Forecast) -> str:
    if not forecast.health.has_data or math.isnan(forecast.current_probability):
        return "No forecast"
    text = f"{forecast.current_activity} ({forecast.current_probability:.0%})"
    left_s = forecast.current_time_left_s
    if math.isfinite(left_s):
        text += f", about {left_s:.0f} s left"
    task, probability = forecast.likeliest_task
    return f"{text}; task: {task} ({probability:.0%})" if task else text


def coming(forecast: Forecast, most: int) -> list[Coming]:
    """The likeliest activities to start within the horizon, soonest first."""
    if not len(forecast.started_by):
        return []
    odds = dict(zip(forecast.vocabulary.own, forecast.started_by[-1].tolist(), strict=False))
    likely = [name for name, probability in odds.items() if probability >= _LEAST_PROBABILITY]
    likely = sorted(likely, key=odds.__getitem__, reverse=True)[:most]
    return [
        Coming(name, odds[name], "in {1:.0f} s ({0:.0f} to {2:.0f})".format(*forecast.when(name)))
        for name in sorted(likely, key=lambda name: forecast.when(name).median_s)
    ]


def hands(short: ShortRange) -> str:
    if math.isnan(short.sub_activity_probability):
        return f"{short.health.status.name}: {short.health.text}"
    text = f"{short.sub_activity} now, {short.sub_activity_ahead} in {short.look_ahead_s:.2g} s"
    return text if short.health.status is Status.OK else f"{short.health.status.name}: {text}"


def watched(forecast: Forecast, most: int) -> list[WatchedObject]:
    """The objects that are likeliest to be handled, in an order that holds still."""
    objects = sorted(
        forecast.short_range.objects,
        key=lambda o: 1.0 if math.isnan(o.handled_soon) else -o.handled_soon,
    )
    return sorted(objects[:most], key=lambda o: o.id)


def percent(probability: float) -> str:
    return "?" if math.isnan(probability) else f"{probability:.0%}"


def fitted(text: str, characters: int) -> str:
    """One line of at most that length. Names come from topics, and may hold control codes."""
    text = "".join(c if c.isprintable() else " " for c in text[: characters + 1])
    return text if len(text) <= characters else text[: characters - 1] + "…"


def _cut(segments: tuple[Segment, ...], low_s: float, high_s: float) -> tuple[Segment, ...]:
    def inside() -> Iterator[Segment]:
        for segment in segments:
            start_s, end_s = max(segment.start_s, low_s), min(segment.end_s, high_s)
            if start_s < end_s:
                yield Segment(segment.activity, start_s, end_s - start_s)

    return tuple(inside())
