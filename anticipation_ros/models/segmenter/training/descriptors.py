"""Reads the recordings' frames once, at the segmenter's rate, and keeps their descriptors."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.clock import NS_PER_S, Pace
from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.core.parts import Source
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import RESERVED
from anticipation_ros.models.common.job import Cache, Options
from anticipation_ros.models.common.track_format import common_format
from anticipation_ros.models.segmenter.camera import ImageReader
from anticipation_ros.models.segmenter.image_text import SIGLIP
from anticipation_ros.models.segmenter.images import picture_of
from anticipation_ros.models.segmenter.readers import FeatureReader, Reader
from anticipation_ros.models.segmenter.tracks import TrackReader

MOST_RATE_HZ = 5.0
_PREFERRED: tuple[Source, ...] = ("features", "images", "tracks")


class Frames(NamedTuple):
    stamps_ns: Ints  # (frames,)
    descriptors: Floats  # (frames, size)
    seen: Bools  # (frames,). False: there was nothing to describe, and the row is zeros.


def choose_source(recordings: Sequence[Recording], options: Options) -> Source:
    asked = options.source or ("images" if options.backbone else None)
    for source in _PREFERRED:
        if asked in (None, source) and any(r.stream(source) for r in recordings):
            return source
    if asked == "images":  # The steps can be recognised by their names.
        return "images"
    raise InputError(f"no labelled recording has {asked or 'images, features or tracks'}")


def choose_rate_hz(recordings: Sequence[Recording], source: Source) -> float:
    """Return the source's own rate, or the highest whole fraction of it within MOST_RATE_HZ."""
    steps_ns = np.concatenate(
        [np.diff([frame.stamp_ns for frame in islice(_all(r, source), 31)]) for r in recordings[:9]]
    )
    if not (steps_ns > 0).any():
        raise InputError(f"the {source} of {recordings[0].name} have no two different stamps")
    rate_hz = NS_PER_S / float(np.median(steps_ns[steps_ns > 0]))
    return round(rate_hz / max(1, math.ceil(rate_hz / MOST_RATE_HZ - 0.1)), 4)


def choose_reader(recordings: Sequence[Recording], source: Source, options: Options) -> Reader:
    if source == "images":
        steps = {s.activity for r in recordings for s in r.activities} - set(RESERVED)
        filmed = {s.activity for r in recordings if r.images for s in r.activities}
        typed = options.method != "paper" and not steps <= filmed
        return ImageReader.load(options.backbone or (SIGLIP if typed else None), options.device)
    recordings = [recording for recording in recordings if recording.stream(source)]
    if source == "features":
        sizes = [len(f.vector) for r in recordings for f in islice(_all(r, source), 3)]
        if not (size := max(sizes, key=sizes.count)):
            raise InputError("the feature vectors are empty")
        return FeatureReader(size)
    samples = {r: list(_paced(_all(r, source), Pace(0.5))) for r in recordings}
    return TrackReader.fit(common_format(samples), samples.values())


def described(
    recording: Recording, reader: Reader, rate_hz: float, cache: Cache
) -> Callable[[], Frames]:
    """Describe a recording, and return a function that loads the result.

    Only images' descriptors are worth keeping between trainings.
    """
    key = None
    if isinstance(reader, ImageReader) and recording.fingerprint:
        key = (recording.fingerprint, rate_hz, reader.digest)
    load = cache(key, lambda: _describe(recording, reader, rate_hz)._asdict())
    return lambda: Frames(**load())


def _describe(recording: Recording, reader: Reader, rate_hz: float) -> Frames:
    stamps_ns: list[int] = []
    faults: list[InputError] = []

    def sound(read: Callable[[Any], Any]) -> Iterator[tuple[Any, Any]]:
        """As live, a faulty frame is skipped and leaves its turn to the next."""
        pace = Pace(rate_hz)
        for frame in _all(recording, reader.source):
            if (not stamps_ns or frame.stamp_ns > stamps_ns[-1]) and pace.due(frame.stamp_ns):
                try:
                    result = read(frame)
                except InputError as error:
                    faults.append(error)
                    continue
                pace.admits(frame.stamp_ns)
                stamps_ns.append(frame.stamp_ns)
                yield frame, result

    rows: list[Floats | None]
    if isinstance(reader, ImageReader):
        rows = [row.astype(np.float16) for row in reader.describe_all(sound(picture_of))]
    else:
        rows = [row for _, row in sound(reader.start())]
    if len(faults) > len(rows):
        raise UnreadableError(f"most {reader.source} of {recording.name} are unusable: {faults[0]}")
    blank = np.zeros(sum(block.size for block in reader.blocks), np.float16)
    descriptors = np.array([blank if row is None else row for row in rows]).reshape(-1, len(blank))
    seen = np.array([row is not None for row in rows], dtype=bool)
    return Frames(np.array(stamps_ns, dtype=np.int64), descriptors, seen)


def _all(recording: Recording, source: Source) -> Iterator[Any]:
    frames = recording.stream(source)
    return frames() if frames else iter(())


def _paced(frames: Iterator[Any], pace: Pace) -> Iterator[Any]:
    return (frame for frame in frames if pace.admits(frame.stamp_ns))
