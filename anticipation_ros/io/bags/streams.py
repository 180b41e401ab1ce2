"""A bag as a `Recording`: its labels, and its streams in the order of their stamps."""

from __future__ import annotations

import heapq
import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.core.limits import MAX_RECORDING_S
from anticipation_ros.core.observations import Event
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Scene
from anticipation_ros.core.topics import Topic
from anticipation_ros.io.bags.cdr import Message
from anticipation_ros.io.bags.matching import CAMERA
from anticipation_ros.io.bags.reader import Bag
from anticipation_ros.io.fingerprint import fingerprint
from anticipation_ros.io.labels.rows import checked

_log = logging.getLogger(__name__)

TRACKS = (topics.HUMAN, topics.OBJECTS)
_SENSED = (topics.FRAME_FEATURES, *TRACKS)
_YOUNG_NS = to_ns(60.0)  # A clock that reads less than this may have read zero just before.
_REORDERED = 8  # How many messages may overtake one, which is still put in its place.
_JUMP_NS = to_ns(1.0)  # A stamp further back than this is another clock, or the bag played again.


def bag_labels(bag: Bag) -> Recording | None:
    """Return the bag's Labels message, if it has one."""
    for message in bag.messages([topics.LABELS]):
        try:
            labels: Recording = message.value()
        except InputError as error:
            raise InputError(f"{bag.path}, {message.topic}: {error}") from None
        return checked(replace(labels, name=bag.name), bag.path)
    return None


def with_streams(recording: Recording, bag: Bag) -> Recording:
    has_camera = bool(camera := bag.candidates(CAMERA))
    has_features = bool(bag.candidates([topics.FRAME_FEATURES]))
    return replace(
        recording,
        images=partial(in_stamp_order, bag, CAMERA) if has_camera else None,
        features=partial(in_stamp_order, bag, [topics.FRAME_FEATURES]) if has_features else None,
        scenes=partial(_scenes, bag) if bag.candidates([topics.HUMAN]) else None,
        fingerprint=fingerprint(bag.files, *camera) if has_camera else "",
    )


def time_zero_ns(bag: Bag) -> int:
    """The first image's stamp, else the first sensed input's, else the first event's."""
    for level in ([CAMERA], [[topic] for topic in _SENSED], [[topics.EVENTS]]):
        firsts = [first for wanted in level for first in islice(in_stamp_order(bag, wanted), 1)]
        if firsts:
            return int(min(first.stamp_ns for first in firsts))
    raise InputError(f"{bag.path} holds no images, features, tracks or events")


def last_stamp_ns(bag: Bag) -> int | None:
    """The newest stamp of any sensed input."""
    messages = bag.messages((*CAMERA, *_SENSED))
    return max((message.stamp_ns or message.receive_ns for message in messages), default=None)


def in_stamp_order(bag: Bag, wanted: Collection[Topic]) -> Iterator[Any]:
    """Yield the values of one topic with rising stamps. Repeated and very late ones are dropped."""
    return _values(bag, _sorted(bag, _stamped(bag, wanted)))


def _scenes(bag: Bag) -> Iterator[Scene]:
    from anticipation_ros.pipeline.pairing import scenes

    streams = [in_stamp_order(bag, [topic]) for topic in (topics.OBJECTS, topics.HUMAN)]
    return scenes(heapq.merge(*streams, key=lambda track: track.stamp_ns))


def _stamped(bag: Bag, wanted: Collection[Topic]) -> Iterator[tuple[int, Message]]:
    """A topic that opens with two stamps of zero has no clock, and goes by the time received."""
    messages = bag.messages(wanted)
    opening = list(islice(messages, 2))
    stamps_ns = [message.stamp_ns or 0 for message in opening]
    if not any(stamps_ns):
        yield from ((m.stamp_ns or m.receive_ns, m) for m in chain(opening, messages))
        return
    if not stamps_ns[0] and stamps_ns[1] < _YOUNG_NS:
        yield 0, opening[0]  # A simulator's first moment. Any other zero is a fault.
    yield from ((stamp_ns, m) for m in chain(opening, messages) if (stamp_ns := m.stamp_ns))


def _sorted(bag: Bag, stamped: Iterable[tuple[int, Message]]) -> Iterator[tuple[int, Message]]:
    first_ns = newest_ns = None
    for stamp_ns, message in _reordered(stamped):
        first_ns = stamp_ns if first_ns is None else first_ns
        if newest_ns is not None and stamp_ns <= newest_ns:
            if stamp_ns < newest_ns - _JUMP_NS:
                raise UnreadableError(
                    f"{bag.path}: the stamps of {message.topic} jump back by "
                    f"{to_s(newest_ns - stamp_ns):.1f} s after {to_s(newest_ns - first_ns):.1f} s, "
                    "so a time in it is ambiguous: split the bag there"
                )
            continue
        if to_s(stamp_ns - first_ns) > MAX_RECORDING_S:
            raise UnreadableError(
                f"{bag.path}: the stamps of {message.topic} span "
                f"{to_s(stamp_ns - first_ns):.0f} s, and the limit is {MAX_RECORDING_S:.0f} s"
            )
        newest_ns = stamp_ns
        yield stamp_ns, message


def _reordered(stamped: Iterable[tuple[int, Message]]) -> Iterator[tuple[int, Message]]:
    waiting: list[tuple[int, Message]] = []
    for item in stamped:
        heapq.heappush(waiting, item)
        if len(waiting) > _REORDERED:
            yield heapq.heappop(waiting)
    yield from sorted(waiting)


def _values(bag: Bag, stamped: Iterable[tuple[int, Message]]) -> Iterator[Any]:
    """Faulty messages are dropped and named, as the nodes do."""
    sound = faulty = 0
    for stamp_ns, message in stamped:
        try:
            value = message.value()
        except InputError as error:
            faulty, fault = faulty + 1, f"{message.topic}: {error}"
            continue
        sound += 1
        if value.stamp_ns != stamp_ns:
            value = (
                value._replace(stamp_ns=stamp_ns)
                if isinstance(value, Event)
                else replace(value, stamp_ns=stamp_ns)
            )
        yield value
    if faulty and not sound:
        raise UnreadableError(f"{bag.path}, {fault}")
    if faulty:
        _log.warning("Warning: dropped %d faulty messages of %s, %s.", faulty, bag.path, fault)
