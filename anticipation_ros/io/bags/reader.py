"""Reads any rosbag2 bag as a stream, from its storage files alone."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import zstandard

from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.io.bags import mcap_storage, sqlite_storage
from anticipation_ros.io.bags.cdr import Message
from anticipation_ros.io.bags.files import storage_files, unpacked
from anticipation_ros.io.bags.matching import Remap, candidates, tie
from anticipation_ros.io.topics import Topic

_log = logging.getLogger(__name__)


class Channel(NamedTuple):
    topic: str
    type: str
    messages: int


class Bag:
    """A bag. It holds no file open, so it can be read many times and sent to other processes.

    A damaged file gives what can be read. Each fault is logged once and kept in `damage`.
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
        try:
            self._roles = candidates({c.topic: c.type for c in self.channels if c.messages}, remap)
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
        """Yield the messages that stand for the wanted topics, or all, in the order received."""
        types = None if wanted is None else {n: t.type for n, t in self.matched(wanted).items()}
        for file in self.files if types != {} else ():
            known = len(self.damage)
            with unpacked(file) as plain:
                for message in self._read(file, plain, types):
                    if types is None or message.type == types[message.topic]:
                        yield message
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
            sentence = f"{file} is cut short or damaged; what comes before the fault is read"
            if sentence not in self.damage:
                self.damage.append(sentence)

    @staticmethod
    def _warn(sentences: Collection[str]) -> None:
        for sentence in sentences:
            _log.warning("Warning: %s.", sentence)


def _storage(file: Path) -> ModuleType:
    return mcap_storage if file.name.removesuffix(".zstd").endswith(".mcap") else sqlite_storage
