"""Writes MCAP bags that hold their message definitions."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace as changed
from pathlib import Path
from typing import Any

from rosbags import interfaces
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from anticipation_ros.core.clock import NS_PER_S, to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.core.topics import OUTPUTS, topic_of
from anticipation_ros.core.vocabulary import IDLE
from anticipation_ros.io.atomic import check_free, staged
from anticipation_ros.io.bags.cdr import serialize, typestore
from anticipation_ros.io.bags.files import METADATA, is_storage_name
from anticipation_ros.io.messages import Value
from anticipation_ros.models.common.progress import progress

# Where a recording without a clock starts in a bag, since ROS takes a stamp of zero for "unset".
EPOCH_NS = 1_700_000_000 * NS_PER_S

_UNSET = interfaces.QosTime(0, 0)
# As the nodes offer their outputs. Else `ros2 bag play` would never reach a latched subscriber.
_LATCHED = interfaces.Qos(
    history=interfaces.QosHistory.KEEP_LAST,
    depth=1,
    reliability=interfaces.QosReliability.RELIABLE,
    durability=interfaces.QosDurability.TRANSIENT_LOCAL,
    deadline=_UNSET,
    lifespan=_UNSET,
    liveliness=interfaces.QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSET,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    """An open bag. It is not safe to write from two threads at once."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[tuple[str, str], interfaces.Connection] = {}
        self.messages = 0

    def write(self, value: Value, receive_ns: int | None = None, topic: str | None = None) -> None:
        """Write a value, by default at its own stamp and on our topic for it."""
        if receive_ns is None:
            receive_ns = value.origin_ns if isinstance(value, Recording) else value.stamp_ns
        ours = topic_of(value)
        self.write_raw(topic or ours.name, ours.type, receive_ns, serialize(value))

    def write_raw(self, topic: str, type_name: str, receive_ns: int, data: bytes) -> None:
        """Write the CDR bytes of a message of one of our types, or of a standard one."""
        key = "/" + topic.lstrip("/"), type_name
        if key not in self._connections:
            offered = [_LATCHED] if type_name in (output.type for output in OUTPUTS) else []
            self._connections[key] = self._writer.add_connection(
                *key, typestore=typestore(), offered_qos_profiles=offered
            )
        self._writer.write(self._connections[key], receive_ns, data)
        self.messages += 1


def check_destination(path: Path, *, replace: bool) -> None:
    """Refuse to overwrite a bag unasked, and to overwrite anything that is not a bag at all."""
    if path.is_file():
        raise InputError(f"{path} is a file, and a bag is written as a folder: choose another path")
    names = sorted(file.name for file in path.glob("*"))
    if others := [name for name in names if name != METADATA and not is_storage_name(name)]:
        raise InputError(
            f"{path} holds {others[0]}, which is no part of a bag: choose another path"
        )
    if names and METADATA not in names:
        raise InputError(f"{path} holds {names[0]}, but no {METADATA}: choose another path")
    check_free(path, replace=replace)


@contextmanager
def write_bag(path: Path, *, replace: bool = False) -> Iterator[BagWriter]:
    """Yield a writer. The bag appears when the block ends, and not at all after an exception."""
    check_destination(path, replace=replace)
    with staged(path, replace=replace) as draft:
        # Version 8 keeps QoS in the form that every rosbag2 reads.
        writer = Writer(draft, version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            yield BagWriter(writer)


def write_recording(recording: Recording, path: Path, *, replace: bool = False) -> int:
    """Write a recording's labels and inputs as a bag, and return the number of messages."""
    origin_ns, values = played(recording)
    with write_bag(path, replace=replace) as bag:
        bag.write(changed(recording, origin_ns=origin_ns))
        for value in progress(values, f"Writing {path.name}"):
            bag.write(value)
    return bag.messages


def played(recording: Recording) -> tuple[int, Iterator[Any]]:
    """Return the stamp of time 0, and the inputs in the order in which topics would carry them.

    With no stream, the inputs are the activities as events, so that they still drive the nodes.
    """
    shift_ns = 0 if recording.origin_ns else EPOCH_NS
    origin_ns = recording.origin_ns + shift_ns
    streams: list[Iterable[Any]] = [s() for s in (recording.images, recording.features) if s]
    if recording.scenes:
        streams.append(_tracks(recording.scenes()))
    if not streams:
        return origin_ns, _events(recording, origin_ns)
    values = heapq.merge(*streams, key=lambda value: value.stamp_ns)
    return origin_ns, (
        changed(value, stamp_ns=value.stamp_ns + shift_ns) if shift_ns else value
        for value in values
    )


def _tracks(scenes: Iterable[Scene]) -> Iterator[Human | Objects]:
    newest_ns = None
    for human, objects in scenes:
        # Several scenes may hold the same objects, from a slower tracker.
        fresh = [objects] if objects.stamp_ns != newest_ns else []
        newest_ns = objects.stamp_ns
        tracks: list[Human | Objects] = [*fresh, human]
        yield from sorted(tracks, key=lambda track: track.stamp_ns)


def _events(recording: Recording, origin_ns: int) -> Iterator[Event]:
    steps = recording.activities
    for step, following in zip(steps, (*steps[1:], None), strict=False):
        if step.activity != IDLE:
            yield Event(origin_ns + to_ns(step.start_s), EventKind.STARTED, step.activity)
            if following.activity == IDLE if following else recording.finished:
                yield Event(origin_ns + to_ns(step.end_s), EventKind.DONE, step.activity)
