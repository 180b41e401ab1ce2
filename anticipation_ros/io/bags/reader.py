"""Reads any rosbag2 bag as a stream, from its storage files alone."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import zstandard

from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.core.topics import Topic
from anticipation_ros.io import adapters
from anticipation_ros.io.bags import mcap_storage, sqlite_storage
from anticipation_ros.io.bags.cdr import Message, serialize
from anticipation_ros.io.bags.files import storage_files, unpacked
from anticipation_ros.io.bags.foreign import READ_AS
from anticipation_ros.io.bags.matching import CAMERA, Remap, candidates, tie

_log = logging.getLogger(__name__)

_CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_DETECTIONS = {
    adapters.DETECTIONS_2D: adapters.objects_from_detections_2d,
    adapters.DETECTIONS_3D: adapters.objects_from_detections_3d,
}


class Channel(NamedTuple):
    topic: str
    type: str
    messages: int


class Bag:
    """A bag. It holds no file open, so it can be read many times and sent to other processes.

    A damaged file gives what can be read. Each fault is logged once and kept in `damage`.
    `remap` may also rename a Skeleton2D's keypoints, as the nodes' `keypoint_names` does.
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
        types = {c.topic: READ_AS.get(c.type, c.type) for c in self.channels if c.messages}
        renames = [pair for pair in remap if pair[0] in adapters.SKELETON_KEYPOINTS]
        self._renames = " ".join(map(":=".join, renames))
        try:
            adapters.skeleton_names(self._renames)  # A mistake is named now, not for each message.
            self._roles = candidates(types, [pair for pair in remap if pair not in renames])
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
            for message in map(self.translated, self._on(matched)):
                if message.type == matched[message.topic].type:
                    yield message

    def translated(self, message: Message) -> Message:
        """Return a message of vision_msgs or hri_msgs as one of ours, and any other as it is."""
        if message.type not in READ_AS:
            return message
        ours = message._replace(type=READ_AS[message.type])
        try:
            read = _DETECTIONS.get(message.type) or self._skeleton_reader
            return ours._replace(data=serialize(read(message.fields())))
        except InputError as error:
            return ours._replace(fault=str(error))

    @cached_property
    def _skeleton_reader(self) -> adapters.SkeletonReader:
        if self._image_size is None:
            raise InputError(
                "a Skeleton2D is in shares of its image, whose size is unknown: "
                "record the camera's images or its camera_info too"
            )
        return adapters.SkeletonReader(*self._image_size, self._renames)

    @cached_property
    def _image_size(self) -> tuple[int, int] | None:
        """The width and height of the camera's first image, or else the CameraInfo's."""
        infos = [c.topic for c in self.channels if c.type == _CAMERA_INFO]
        with suppress(InputError):
            for message in self.messages(CAMERA) if len(self.candidates(CAMERA)) == 1 else ():
                from anticipation_ros.models.segmenter.images import decode_image

                height, width, _ = decode_image(message.value()).shape
                return width, height
            firsts = [m.fields() for topic in infos for m in islice(self._on([topic]), 1)]
            if len(sizes := {(info.width, info.height) for info in firsts}) == 1:
                return sizes.pop()
        return None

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
