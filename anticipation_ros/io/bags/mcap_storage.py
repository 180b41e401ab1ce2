"""MCAP storage files: through their index, or from the start if a crash left none."""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BytesIO
from operator import attrgetter
from pathlib import Path
from typing import IO

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.stream_reader import MAGIC_SIZE, StreamReader, breakup_chunk

from anticipation_ros.io.bags.cdr import Message

# What the library raises on a damaged file. lz4's error is a RuntimeError.
DAMAGE = (
    McapError,
    struct.error,
    zstandard.ZstdError,
    ValueError,
    KeyError,
    RuntimeError,
    OverflowError,
    MemoryError,
)
_RECORD_HEAD = 9  # Bytes: a record's opcode and length.
_RECEIVED = attrgetter("receive_ns")


def indexed_counts(file: Path) -> Counter[tuple[str, str]] | None:
    """Return the number of messages by topic and type, or None if the index is lost."""
    with file.open("rb") as stream, suppress(*DAMAGE, OSError):
        summary = SeekingReader(stream).get_summary()
        if summary and summary.statistics and summary.chunk_indexes:
            counts: Counter[tuple[str, str]] = Counter()
            for key, channel in summary.channels.items():
                kind = channel.topic, _type(summary.schemas.get(channel.schema_id))
                counts[kind] += summary.statistics.channel_message_counts.get(key, 0)
            if counts.total() == summary.statistics.message_count:
                return counts
    return None


def messages(file: Path, topics: Collection[str] | None, *, indexed: bool) -> Iterator[Message]:
    """Yield what can be read, then raise one of `DAMAGE` if that was not all."""
    with file.open("rb") as stream:
        yield from (_by_index if indexed else _from_start)(stream, topics)


def _by_index(stream: IO[bytes], topics: Collection[str] | None) -> Iterator[Message]:
    """Unlike the library's own loop, this reads on past a damaged chunk, and sorts quickly."""
    summary = SeekingReader(stream).get_summary()
    assert summary and summary.statistics
    kinds = {
        key: (channel.topic, _type(summary.schemas.get(channel.schema_id)))
        for key, channel in summary.channels.items()
        if topics is None or channel.topic in topics
    }
    waiting: list[Message] = []  # Chunks may overlap in time.
    expected = sum(summary.statistics.channel_message_counts.get(key, 0) for key in kinds)
    for index in sorted(summary.chunk_indexes, key=attrgetter("message_start_time")):
        if index.message_index_offsets and kinds.keys().isdisjoint(index.message_index_offsets):
            continue
        due = bisect_right(waiting, index.message_start_time, key=_RECEIVED)
        yield from waiting[:due]
        del waiting[:due]
        expected -= due
        with suppress(*DAMAGE):  # Damage shows in the count, even in a chunk with no checksum.
            stream.seek(index.chunk_start_offset + _RECORD_HEAD)
            chunk = records.Chunk.read(ReadDataStream(BytesIO(stream.read(index.chunk_length))))
            if chunk.uncompressed_size != index.uncompressed_size:
                continue
            waiting += [
                Message(*kinds[record.channel_id], record.log_time, record.data)
                for record in breakup_chunk(chunk, validate_crc=True)
                if isinstance(record, records.Message) and record.channel_id in kinds
            ]
        waiting.sort(key=_RECEIVED)
    yield from waiting
    if expected > len(waiting):
        raise McapError("there are fewer messages than the index counts")


def _from_start(stream: IO[bytes], topics: Collection[str] | None) -> Iterator[Message]:
    schemas, kinds = {}, {}
    for record in _records(stream):
        if isinstance(record, records.Schema):
            schemas[record.id] = record
        elif isinstance(record, records.Channel):
            kinds[record.id] = record.topic, _type(schemas.get(record.schema_id))
        elif isinstance(record, records.Message):
            topic, type_name = kinds[record.channel_id]
            if topics is None or topic in topics:
                yield Message(topic, type_name, record.log_time, record.data)


def _type(schema: records.Schema | None) -> str:
    return schema.name if schema else ""


def _records(stream: IO[bytes]) -> Iterator[records.McapRecord]:
    start = MAGIC_SIZE
    try:
        for record in StreamReader(stream, emit_chunks=True).records:  # type: ignore[arg-type]
            start = stream.tell()
            if isinstance(record, records.Chunk):
                yield from breakup_chunk(record, validate_crc=True)
            else:
                yield record
    except (McapError, struct.error):
        # The library drops a chunk that lacks its end, and a short bag is one chunk.
        stream.seek(start)
        rest = ReadDataStream(stream)
        if rest.read1() == Opcode.CHUNK and rest.read8():
            content = _start_of(records.Chunk.read(rest))
            yield from StreamReader(BytesIO(content), skip_magic=True).records
        raise


def _start_of(chunk: records.Chunk) -> bytes:
    if chunk.compression == "zstd":
        return zstandard.ZstdDecompressor().decompressobj().decompress(chunk.data)
    if chunk.compression == "lz4":
        return bytes(lz4.frame.LZ4FrameDecompressor().decompress(chunk.data))
    return chunk.data
