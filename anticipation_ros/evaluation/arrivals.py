"""A bag's messages in the order in which they arrived, timed on the labels' clock."""

from __future__ import annotations

import statistics
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.observations import Image
from anticipation_ros.core.topics import Topic
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.bags.streams import camera_of
from anticipation_ros.io.camera import ROUNDED, Camera
from anticipation_ros.pipeline.feed import JUMP_NS, SKEW_NS


class Faulty(NamedTuple):
    kind: type
    error: InputError


def arrivals(bag: Bag, wanted: Collection[Topic], notes: list[str]) -> Iterator[tuple[int, Any]]:
    """Yield each time of arrival with its value, or with a `Faulty`."""
    matched = bag.matched(wanted)
    # One topic tells the time. Events, which may be dated back, are the last choice.
    clock = min(matched, key=lambda name: topics.ALL.index(matched[name]), default=None)
    skew_ns = _skew_ns(bag, matched[clock]) if clock else 0
    if skew_ns:
        notes.append(
            f"the stamps are {abs(to_s(skew_ns)):.0f} s off the recorder's clock, so messages "
            "are taken to arrive at their stamps and no delay is seen"
        )
    followed, newest_ns = clock if skew_ns else None, 0
    camera = camera_of(bag) if topics.IMAGE in wanted else Camera()
    for message in bag.messages(wanted):
        if message.topic == followed and (message.stamp_ns or 0) > newest_ns:
            # A simulator's clock need not run at the recorder's rate.
            newest_ns = message.stamp_ns or 0
            skew_ns = message.receive_ns - newest_ns
        try:
            values = [message.value()]
            if isinstance(values[0], Image):
                values = camera.frames(values[0], message.receive_ns)
        except InputError as error:
            values = [Faulty(matched[message.topic].value, error)]
        yield from ((message.receive_ns - skew_ns, value) for value in values)
    if camera.restamped:
        notes.append(f"the camera's stamps {ROUNDED}, so its images go by the time received")


def recorded(bag: Bag, notes: list[str]) -> Iterator[tuple[int, Forecast]]:
    """Yield the forecasts that a bag holds, less those that cannot be read as one."""
    dropped, fault = 0, ""
    for arrival_ns, value in arrivals(bag, [topics.FUTURE_ACTIVITIES], notes):
        if isinstance(value, Faulty):
            dropped, fault = dropped + 1, str(value.error)
        elif not _sound(value):
            dropped, fault = dropped + 1, "their grids do not hold probabilities over time"
        else:
            yield arrival_ns, value
    if dropped:
        notes.append(f"{dropped} messages on future_activities were dropped: {fault}")


def _sound(forecast: Forecast) -> bool:
    grids = forecast.probabilities, forecast.started_by
    return not len(grids[0]) or (
        forecast.time_step_s > 0 and all(((g >= -1e-3) & (g <= 1 + 1e-3)).all() for g in grids)
    )


def _skew_ns(bag: Bag, topic: Topic) -> int:
    """Return from the stamps' clock to the recorder's, or 0 if they are one clock."""
    delays_ns = (m.receive_ns - stamp_ns for m in bag.messages([topic]) if (stamp_ns := m.stamp_ns))
    delay_ns = statistics.median_low(list(islice(delays_ns, 25)) or [0])
    return 0 if -JUMP_NS <= delay_ns <= SKEW_NS else delay_ns
