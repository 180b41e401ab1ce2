"""What is in a bag: each topic's rate, gaps, clock and faults, in one pass and constant memory."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.core.topics import Topic
from anticipation_ros.io.bags.cdr import Message
from anticipation_ros.io.bags.foreign import READ_AS
from anticipation_ros.io.bags.reader import Bag
from anticipation_ros.io.camera import Camera
from anticipation_ros.models.common.progress import progress

_BINS_PER_E = 100  # Intervals are counted in bins 1% wide.
_GAP_PERIODS = 5  # An interval this many times the usual one is a gap.


@dataclass
class Survey:
    """One topic. Times go by the header's stamp where there is one, else by the time received."""

    topic: str
    type: str
    role: Topic | None  # Which of our topics it can stand for.
    messages: int = 0
    zero_stamps: int = 0
    repeated_stamps: int = 0
    backward_stamps: int = 0
    longest_interval_s: float | None = None
    faulty: int = 0
    fault: str = ""  # The first.
    first_receive_ns: int = 0
    last_receive_ns: int = 0
    _last_ns: int = 0
    _last_was_stamped: bool = False
    _stamped: int = 0
    _skews_ns: int = 0
    _intervals: dict[int, tuple[int, float]] = field(default_factory=dict)  # Count and sum, by bin.

    def add(self, message: Message) -> None:
        stamp_ns = message.stamp_ns
        if stamp_ns:
            self._stamped += 1
            self._skews_ns += message.receive_ns - stamp_ns
        # A simulator's clock starts at zero, so only a later zero is a fault.
        self.zero_stamps += stamp_ns == 0 and self.messages > 0
        time_ns = stamp_ns or message.receive_ns
        if not self.messages:
            self.first_receive_ns = message.receive_ns
        elif bool(stamp_ns) != self._last_was_stamped:
            pass  # The two times are of different clocks.
        elif (interval_s := to_s(time_ns - self._last_ns)) > 0:
            key = round(_BINS_PER_E * math.log(interval_s))
            count, total_s = self._intervals.get(key, (0, 0.0))
            self._intervals[key] = count + 1, total_s + interval_s
            self.longest_interval_s = max(self.longest_interval_s or 0, interval_s)
        elif stamp_ns:
            self.repeated_stamps += interval_s == 0
            self.backward_stamps += interval_s < 0
        self.messages += 1
        self._last_was_stamped = bool(stamp_ns)
        self._last_ns, self.last_receive_ns = time_ns, message.receive_ns

    @property
    def read_as(self) -> str | None:
        return self.role.name if self.role else None

    @property
    def rate_hz(self) -> float | None:
        """The rate outside the gaps."""
        gap_s = self._gap_s()
        usual = [(seconds, count) for seconds, count in self._bins() if seconds <= gap_s]
        return sum(n for _, n in usual) / sum(s * n for s, n in usual) if usual else None

    @property
    def gaps(self) -> int:
        gap_s = self._gap_s()
        return sum(count for seconds, count in self._bins() if seconds > gap_s)

    @property
    def skew_s(self) -> float | None:
        """How long after its stamp a message is received, on average."""
        return to_s(self._skews_ns // self._stamped) if self._stamped else None

    def _bins(self) -> list[tuple[float, int]]:
        return [(total_s / n, n) for _, (n, total_s) in sorted(self._intervals.items())]

    def _gap_s(self) -> float:
        # The upper quartile, not the median, since messages may come in bursts.
        left = 0.75 * sum(count for count, _ in self._intervals.values())
        for seconds, count in self._bins():
            if (left := left - count) <= 0:
                return _GAP_PERIODS * seconds
        return math.inf


def survey(bag: Bag, inspect: Callable[[Any], None]) -> list[Survey]:
    """Read a whole bag. `inspect` sees each input's value, and raises `InputError` on a bad one."""
    roles = bag.candidates(topics.ALL)
    found = {}
    for topic, type_name, _ in bag.channels:
        role = roles.get(topic)
        found[topic, type_name] = Survey(
            topic,
            type_name,
            role if role and role.type in READ_AS.get(type_name, [type_name]) else None,
        )
    cameras = defaultdict[str, Camera](Camera)
    total = sum(channel.messages for channel in bag.channels)
    for message in progress(bag.messages(), f"Reading {bag.name}", total):
        entry = found[message.topic, message.type]
        entry.add(message)
        if entry.role in topics.INPUTS:
            try:
                values = [bag.translated(message).value()]
                if isinstance(values[0], Image):
                    values = cameras[message.topic].frames(values[0], message.receive_ns)
                for value in values:
                    inspect(value)
            except InputError as error:
                entry.faulty += 1
                entry.fault = entry.fault or str(error)
    return list(found.values())
