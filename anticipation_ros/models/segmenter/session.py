"""What every segmenter does around its decoder: read, judge the view, and mind the gaps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.history import Account, Span, joined
from anticipation_ros.core.observations import Features, Image
from anticipation_ros.core.parts import Recognition, Source, Stored
from anticipation_ros.core.scene import Scene, TrackFormat
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary
from anticipation_ros.models.segmenter.projection import Projection
from anticipation_ros.models.segmenter.readers import FeatureReader, Kept, Reader
from anticipation_ros.models.segmenter.tracks import TrackReader

LONG_GAP_S = 5.0  # Through a shorter gap the activity is taken to go on.
SETTLING_S = 0.5  # The view must stay strange, or familiar, this long before the status follows.


class Decoder(Protocol):
    """One session's belief. Times are seconds from the session's first frame."""

    def step(self, inputs: Floats, now_s: float, elapsed_s: float) -> tuple[int, Floats]:
        """Return the index of the activity to publish, and the probability of each."""

    def accounts(self, now_s: float) -> tuple[Account, ...]: ...

    def skip(self, from_s: float, to_s: float) -> None:
        """Note that what happened between two times is unknown."""


class Recogniser(Protocol):
    method: ClassVar[str]

    @property
    def activities(self) -> tuple[str, ...]:
        """Those that it can recognise, in the order of its probabilities."""

    def start(self) -> Decoder: ...

    def keep(self) -> Kept: ...


@dataclass(frozen=True, eq=False)
class OnlineSegmenter:
    vocabulary: Vocabulary
    rate_hz: float
    reader: Reader
    projection: Projection
    recogniser: Recogniser

    @property
    def source(self) -> Source:
        return self.reader.source

    @property
    def feature_size(self) -> int | None:
        return self.reader.size if isinstance(self.reader, FeatureReader) else None

    @property
    def track_format(self) -> TrackFormat | None:
        return self.reader.track_format if isinstance(self.reader, TrackReader) else None

    def start(self) -> Session:
        return Session(self)

    def store(self) -> Stored:
        pieces = {
            "reader": self.reader.keep(),
            "projection": ({}, self.projection.weights()),
            "recogniser": self.recogniser.keep(),
        }
        config = {
            "activities": list(self.vocabulary.own),
            "source": self.source,
            "rate_hz": self.rate_hz,
            **{name: config for name, (config, _) in pieces.items() if config},
        }
        weights = {
            f"{name}.{key}": array
            for name, (_, arrays) in pieces.items()
            for key, array in arrays.items()
        }
        return Stored(self.recogniser.method, config, weights)


class Session:
    def __init__(self, segmenter: OnlineSegmenter) -> None:
        vocabulary, recogniser = segmenter.vocabulary, segmenter.recogniser
        self._segmenter = segmenter
        self._describe = segmenter.reader.start()
        self._decoder = recogniser.start()
        self._columns = np.array([vocabulary.index(name) for name in recogniser.activities])
        self._unknown = Recognition(UNKNOWN, np.zeros(len(vocabulary), np.float32), False)
        self._unknown.probabilities[vocabulary.index(UNKNOWN)] = 1
        self._unknown.probabilities.flags.writeable = False
        self._recognition = self._unknown
        self._start_ns: int | None = None
        self._now_s = 0.0
        self._decoded_s: float | None = None  # When the decoder last had a frame.
        self._turned_s: float | None = None  # Since when the frames have belied the status.

    def push(self, observation: Image | Features | Scene) -> Recognition:
        return self.read(observation.stamp_ns, self._describe(observation))

    def read(self, stamp_ns: int, descriptor: Floats | None) -> Recognition:
        """Take a frame that is already described, or None for one with nothing to see."""
        if descriptor is None:
            return self.step(stamp_ns, None)
        inputs, strangeness = self._segmenter.projection(descriptor[None])
        usual = (strangeness <= self._segmenter.projection.limits).all()
        return self.step(stamp_ns, inputs[0] if usual else None)

    def step(self, stamp_ns: int, inputs: Floats | None) -> Recognition:
        """Take a frame that is already projected, or None for a strange one."""
        first = self._start_ns is None
        if self._start_ns is None:
            self._start_ns = stamp_ns
        before_s, self._now_s = self._now_s, max(self._now_s, to_s(stamp_ns - self._start_ns))
        period_s = 1 / self._segmenter.rate_hz
        afresh = first or self._now_s - before_s > max(LONG_GAP_S, 2.5 * period_s)
        was_familiar = self._recognition.familiar and not afresh
        if not self._settle(inputs is not None, afresh):
            self._recognition = self._unknown
        elif inputs is not None:
            elapsed_s = self._now_s - (self._decoded_s or 0.0)
            if not was_familiar:
                elapsed_s = period_s
                if not first:
                    self._decoder.skip(self._decoded_s or 0.0, self._now_s)
            self._decode(inputs, elapsed_s)
        return self._recognition

    def accounts(self) -> tuple[Account, ...]:
        if self._start_ns is None:
            return ()
        if self._recognition.familiar:
            return self._decoder.accounts(self._now_s)
        if self._decoded_s is None:
            return (Account(1.0, (Span(UNKNOWN, self._now_s),)),)
        unknown = Span(UNKNOWN, self._now_s - self._decoded_s)
        return tuple(
            Account(weight, joined((*spans, unknown)))
            for weight, spans in self._decoder.accounts(self._decoded_s)
        )

    def _settle(self, usual: bool, afresh: bool) -> bool:
        """Return whether the view counts as familiar. With nothing to go by, the frame decides."""
        if not afresh and usual != self._recognition.familiar:
            if self._turned_s is None:
                self._turned_s = self._now_s
            if self._now_s - self._turned_s < SETTLING_S:
                return not usual
        self._turned_s = None
        return usual

    def _decode(self, inputs: Floats, elapsed_s: float) -> None:
        index, shares = self._decoder.step(inputs, self._now_s, elapsed_s)
        probabilities = np.zeros(len(self._unknown.probabilities), np.float32)
        probabilities[self._columns] = shares
        activity = self._segmenter.recogniser.activities[index]
        self._recognition, self._decoded_s = Recognition(activity, probabilities, True), self._now_s
