"""Reads any rosbag2 bag as a stream, from its storage files alone."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import zstandard

from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.core.scene import Human
from anticipation_ros.core.topics import HUMAN, Topic
from anticipation_ros.io import adapters
from anticipation_ros.io.bags import mcap_storage, sqlite_storage
from anticipation_ros.io.bags.cdr import Message, serialize
from anticipation_ros.io.bags.files import storage_files, unpacked
from anticipation_ros.io.bags.foreign import READ_AS
from anticipation_ros.io.bags.matching import CAMERA, Remap, candidates, tie
from anticipation_ros.io.bags.trackers import split_settings, streams_among, translated
from anticipation_ros.io.camera import Camera

_log = logging.getLogger(__name__)


class Channel(NamedTuple):
    topic: str
    type: str
    messages: int


class Bag:
    """A bag. It holds no file open, so it can be read many times and sent to other processes.

    A damaged file gives what can be read. Each fault is logged once and kept in `damage`.
    `remap` may also hold the nodes' parameters for a tracker, and new names for its keypoints.
    """

    def __init__(self, path: str | Path, remap: Remap = ()) -> None:
        self.path = Path(path)
        self.files, missing = storage_files(self.path)
        self.damage: list[str] = []
        for name in missing:
            self.damage.append(f"{self.path / name} is missing; the other files are read")
        self._indexed: dict[Path, bool] = {}
        counts: Counter[tuple[str, str]] = Counter()
        for file in self.files:
            with unpacked(file) as plain:
                found = _storage(file).indexed_counts(plain)
                self._indexed[file] = found is not None
                if found is None:
                    found = Counter(message[:2] for message in self._read(file, plain, None))
            counts.update(found)
        if self.damage and not counts:
            raise InputError(f"{self.path} is damaged, or no bag: not one message can be read")
        self._warn(self.damage)
        self.channels = tuple(Channel(*kind, count) for kind, count in sorted(counts.items()))
        types = {c.topic: c.type for c in self.channels if c.messages}
        try:
            self._tracker, remap = split_settings(remap)
            self._streams = streams_among(types, remap, self._on)
            self._roles = candidates({n: s.type for n, s in self._streams.items()}, remap)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None

    @property
    def name(self) -> str:
        """The name of the folder, or of the file without its endings."""
        path = self.path.resolve()
        return path.name if path.is_dir() else Path(path.name.removesuffix(".zstd")).stem

    def candidates(self, wanted: Collection[Topic]) -> dict[str, Topic]:
        """Return each topic of the bag that could stand for a wanted one."""
        return {n: t for role in self._roles for n, t in role.items() if t in wanted}

    def matched(self, wanted: Collection[Topic]) -> dict[str, Topic]:
        """Return the bag's topics that stand for wanted ones. A tie is an error."""
        for role in self._roles:
            if len(role) > 1 and (ours := [topic for topic in role.values() if topic in wanted]):
                raise UnreadableError(f"{self.path}: {tie(list(role), ours[0])}")
        return self.candidates(wanted)

    def messages(self, wanted: Collection[Topic] | None = None) -> Iterator[Message]:
        """Yield all messages in the order received, or those that stand for the wanted topics."""
        if wanted is None:
            yield from self._on(None)
        elif matched := self.matched(wanted):
            readers: dict[str, list[Callable[[Message], Message | None]]] = defaultdict(list)
            for name in matched:
                reader = self._reader(name)
                for source in self._streams[name].sources:
                    readers[source].append(reader)
            for message in self._on(readers):
                yield from filter(None, (reader(message) for reader in readers[message.topic]))

    def translated(self, message: Message) -> Message:
        """Return a lone message of a tracker's own type as one of ours, and any other as it is."""
        if message.type not in READ_AS:
            return message
        nobody = serialize(Human(message.stamp_ns or 0, (), np.zeros((0, 2)), np.zeros(0)))
        silence = message._replace(type=HUMAN.type, data=nobody)
        return self._reader(message.topic)(message) or silence

    def _reader(self, name: str) -> Callable[[Message], Message | None]:
        """Each follows a person of its own, from the bag's start."""
        stream, types = self._streams[name], {c.topic: c.type for c in self.channels}
        adapter = deepcopy(self._adapter) if types[stream.sources[0]] in READ_AS else None
        return partial(translated, adapter, name=name, stream=stream)

    @cached_property
    def _adapter(self) -> adapters.Adapter:
        """One that knows the camera and the classes. The images' size beats the CameraInfo's."""
        adapter = adapters.Adapter(self._tracker)
        cameras, camera = self.candidates(CAMERA), Camera()
        with suppress(InputError):
            messages = self._on(cameras) if len(cameras) == 1 else ()
            frames = (frame for m in messages for frame in camera.frames(m.value(), m.receive_ns))
            for frame in islice(frames, 1):
                from anticipation_ros.models.segmenter.images import decode_image

                height, width, _ = decode_image(frame).shape
                adapter.take_image_size(width, height)
        with suppress(InputError):
            infos = self._firsts(adapters.CAMERA_INFO)
            beside = [
                f"{name.removesuffix('/compressed').rpartition('/')[0]}/camera_info"
                for name in cameras
            ]
            own = [infos[name] for name in beside if name in infos] or list(infos.values())
            if len({(info.width, info.height) for info in own}) == 1:
                adapter.take_camera_info(own[0])
            if len(labels := list(self._firsts(adapters.LABEL_INFO).values())) == 1:
                adapter.take_label_info(labels[0])
            people = [human.dimensions for human in self._firsts(HUMAN.type).values()]
            adapter.dimensions = people[0] if people else 2 if self.candidates([HUMAN]) else 3
        return adapter

    def _firsts(self, type_name: str) -> dict[str, Any]:
        names = [c.topic for c in self.channels if c.type == type_name]
        return {m.topic: m.fields() for name in names for m in islice(self._on([name]), 1)}

    def _on(self, topics: Collection[str] | None) -> Iterator[Message]:
        for file in self.files:
            known = len(self.damage)
            with unpacked(file) as plain:
                yield from self._read(file, plain, topics)
            self._warn(self.damage[known:])

    def _read(self, file: Path, plain: Path, topics: Collection[str] | None) -> Iterator[Message]:
        storage = _storage(file)
        try:
            for message in storage.messages(plain, topics, indexed=self._indexed[file]):
                # rosbag2 can compress each message. CDR itself never opens with these bytes.
                if message.data.startswith(zstandard.FRAME_HEADER):
                    decompressor = zstandard.ZstdDecompressor().decompressobj()
                    message = message._replace(data=decompressor.decompress(message.data))
                yield message
        except (*storage.DAMAGE, zstandard.ZstdError):
            sentence = f"{file} is cut short or damaged; what can be saved of it is read"
            if sentence not in self.damage:
                self.damage.append(sentence)

    @staticmethod
    def _warn(sentences: Collection[str]) -> None:
        for sentence in sentences:
            _log.warning("Warning: %s.", sentence)


def _storage(file: Path) -> ModuleType:
    return mcap_storage if file.name.removesuffix(".zstd").endswith(".mcap") else sqlite_storage
