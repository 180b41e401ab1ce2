"""A bag as a `Recording`: its labels, and its streams in the order of their stamps."""

from __future__ import annotations

import heapq
import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.core.limits import MAX_RECORDING_S
from anticipation_ros.core.observations import Event, Image
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Scene
from anticipation_ros.core.topics import Topic
from anticipation_ros.io.bags.cdr import Message
from anticipation_ros.io.bags.matching import CAMERA
from anticipation_ros.io.bags.reader import Bag
from anticipation_ros.io.camera import ROUNDED, Camera, Restamper
from anticipation_ros.io.fingerprint import fingerprint
from anticipation_ros.io.labels.rows import checked

_log = logging.getLogger(__name__)

TRACKS = (topics.HUMAN, topics.OBJECTS)
_SENSED = (topics.FRAME_FEATURES, *TRACKS)
_YOUNG_NS = to_ns(60.0)  # A clock that reads less than this may have read zero just before.
_REORDERED = 8  # How many messages may overtake one, which is still put in its place.
_JUMP_NS = to_ns(1.0)  # A stamp further back than this is another clock, or the bag played again.
_OPENING_NS, _OPENING = to_ns(3.0), 400  # A camera's stamps are judged by so long, or so many.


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
    return _sorted(bag, ", ".join(bag.matched(wanted)), _values(bag, wanted))


def camera_of(bag: Bag) -> Camera:
    """Return what makes frames of the bag's images. It knows already if their stamps are sound."""
    images = bag.messages(CAMERA) if len(bag.candidates(CAMERA)) == 1 else iter(())
    times = ((stamp_ns, m.receive_ns) for m in islice(images, _OPENING) if (stamp_ns := m.stamp_ns))
    first = list(islice(times, 1))
    opening = takewhile(lambda time: time[1] - first[0][1] < _OPENING_NS, times)
    return Camera(Restamper.knowing(chain(first, opening)))


def holds_video(bag: Bag) -> bool:
    """Whether the camera sent packets of video, whose frames are read as raw pixels."""
    with suppress(InputError):
        return any(message.value().codec for message in islice(bag.messages(CAMERA), 1))
    return False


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


def _sorted(bag: Bag, topic: str, values: Iterable[Any]) -> Iterator[Any]:
    first_ns = newest_ns = None
    dropped = 0
    for value in _reordered(values):
        stamp_ns = value.stamp_ns
        first_ns = stamp_ns if first_ns is None else first_ns
        if newest_ns is not None and stamp_ns <= newest_ns:
            if stamp_ns < newest_ns - _JUMP_NS:
                raise UnreadableError(
                    f"{bag.path}: the stamps of {topic} jump back by "
                    f"{to_s(newest_ns - stamp_ns):.1f} s after {to_s(newest_ns - first_ns):.1f} s, "
                    "so a time in it is ambiguous: split the bag there"
                )
            dropped += 1
            continue
        if to_s(stamp_ns - first_ns) > MAX_RECORDING_S:
            raise UnreadableError(
                f"{bag.path}: the stamps of {topic} span "
                f"{to_s(stamp_ns - first_ns):.0f} s, and the limit is {MAX_RECORDING_S:.0f} s"
            )
        newest_ns = stamp_ns
        yield value
    if dropped:
        _log.warning(
            "Warning: dropped %d messages of %s, %s, whose stamps are repeated or out of order.",
            dropped,
            bag.path,
            topic,
        )


def _reordered(values: Iterable[Any]) -> Iterator[Any]:
    waiting: list[tuple[int, int, Any]] = []
    for number, value in enumerate(values):
        heapq.heappush(waiting, (value.stamp_ns, number, value))
        if len(waiting) > _REORDERED:
            yield heapq.heappop(waiting)[2]
    yield from (value for _, _, value in sorted(waiting))


def _values(bag: Bag, wanted: Collection[Topic]) -> Iterator[Any]:
    """Faulty messages are dropped and named, as the nodes do."""
    camera = camera_of(bag) if topics.IMAGE in wanted else Camera()
    sound = faulty = 0
    for stamp_ns, message in _stamped(bag, wanted):
        try:
            value = message.value()
            if value.stamp_ns != stamp_ns:
                value = (
                    value._replace(stamp_ns=stamp_ns)
                    if isinstance(value, Event)
                    else replace(value, stamp_ns=stamp_ns)
                )
            values = (
                camera.frames(value, message.receive_ns) if isinstance(value, Image) else [value]
            )
        except InputError as error:
            faulty, fault = faulty + 1, f"{message.topic}: {error}"
            continue
        sound += len(values)
        yield from values
    yield from (last := camera.finish())
    if faulty and not (sound or last):
        raise UnreadableError(f"{bag.path}, {fault}")
    if faulty:
        _log.warning("Warning: dropped %d faulty messages of %s, %s.", faulty, bag.path, fault)
    if camera.restamped:
        _log.warning(
            "Warning: the stamps of %s, %s %s, so its images go by the time received.",
            bag.path,
            message.topic,
            ROUNDED,
        )
