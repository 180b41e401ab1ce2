"""The segmenter: it reads a frame, judges the sensor, and says how well each activity fits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.evidence import LONG_GAP_S, Evidence, Readout
from anticipation_ros.core.observations import Features, Image
from anticipation_ros.core.parts import Source, Stored
from anticipation_ros.core.scene import Scene, TrackFormat
from anticipation_ros.core.status import HEALTHY, Health, Reason, Status
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.segmenter.image_text import ImageText
from anticipation_ros.models.segmenter.names import Names, NamesSession
from anticipation_ros.models.segmenter.projection import Projection
from anticipation_ros.models.segmenter.readers import FeatureReader, Kept, Opinion, Reader
from anticipation_ros.models.segmenter.sensor import Familiarity, Repeats, Usual
from anticipation_ros.models.segmenter.tracks import TrackReader

SETTLING_S = 0.5  # The view must stay strange, or familiar, this long before the status follows.
# Frames repeat each other: a second of them counts as at most this many, and as far fewer for a
# network that is often wrong, since its errors last.
_LOOKS_PER_S = 2.0
_UNTAUGHT = np.log(1e-3)  # The log-probability of an activity that the network never saw.
NOVELTY_BOUNDS = (-3.0, 3.0)  # Of the log-odds, a second, that nothing taught is under way.
_FROZEN = {
    "images": "every picture is the same, so the scene is still or frozen: has the camera hung?",
    "features": "every vector is the same, so the scene is still or frozen: has the network hung?",
}


class Decoder(Protocol):
    """One session's memory. Times are seconds from the session's first frame."""

    def step(self, inputs: Floats, now_s: float, elapsed_s: float) -> Opinion: ...

    def skip(self, from_s: float, to_s: float) -> None:
        """Note that what happened between two times is unknown."""

    def new_view(self) -> None:
        """Note that the camera was nudged, or that something now stands in view."""


class Recogniser(Protocol):
    method: ClassVar[str]

    @property
    def activities(self) -> tuple[str, ...]:
        """Those that it can recognise, in the order of its probabilities."""

    def start(self) -> Decoder: ...

    def keep(self) -> Kept: ...


class Taught(NamedTuple):
    projection: Projection
    recogniser: Recogniser
    usual: Usual


class Calibration(NamedTuple):
    """Fitted on held-out people, where there are any."""

    network_weight: float = 1.0
    belief_weight: float = 0.3
    patience_s: float = 0.3
    names_weight: float = 0.25
    least_likeness: float = -2.0  # Below this, a frame speaks for something untaught.
    likeness_spread: float = 0.1
    # For tasks that use different things. It misleads where all tasks' things share one table.
    in_view_weight: float = 0.0
    likeness_offsets: Sequence[float] = ()  # On `least_likeness`, for each taught activity.


class Reading(NamedTuple):
    """What the parts say of one frame, before any calibration."""

    opinion: Opinion | None = None
    by_name: Floats | None = None
    health: Health = HEALTHY
    blind: bool = False


@dataclass(frozen=True, eq=False)
class OnlineSegmenter:
    vocabulary: Vocabulary
    rate_hz: float
    reader: Reader
    taught: Taught | None
    names: Names | None
    calibration: Calibration

    @property
    def source(self) -> Source:
        return self.reader.source

    @property
    def feature_size(self) -> int | None:
        return self.reader.size if isinstance(self.reader, FeatureReader) else None

    @property
    def track_format(self) -> TrackFormat | None:
        return self.reader.track_format if isinstance(self.reader, TrackReader) else None

    @property
    def image_text(self) -> ImageText | None:
        return getattr(self.reader, "image_text", None)

    @property
    def readout(self) -> Readout:
        return Readout(self.calibration.belief_weight, self.calibration.patience_s)

    def pending(self, *, wait: bool) -> str:
        return self.image_text.pending(wait=wait) if self.image_text else ""

    def start(self) -> Session:
        return Session(self)

    def weigh(self, reading: Reading) -> Evidence:
        opinion, by_name, health, blind = reading
        if opinion is None and by_name is None:
            return Evidence(health=health, blind=blind)
        calibration, instant = self.calibration, None
        rates = np.zeros(len(self.vocabulary))
        if opinion and self.taught:
            weight, activities = calibration.network_weight, self.taught.recogniser.activities
            # Beside names, the network has no opinion of a step that it was not taught.
            otherwise = _UNTAUGHT if by_name is None else -np.log(len(activities))
            instant, likelihoods = np.full((2, len(rates)), otherwise)
            columns = list(map(self.vocabulary.index, activities))
            instant[columns], likelihoods[columns] = opinion[:2]
            instant *= weight
            rates += min(_LOOKS_PER_S, 3 * weight**2) * likelihoods
            limit, offsets = calibration.least_likeness, calibration.likeness_offsets
            limit += offsets[int(opinion.log_probabilities.argmax())] if offsets else 0.0
            below = (limit - opinion.likeness) / calibration.likeness_spread
            least, most = NOVELTY_BOUNDS
            novelty = min(max(below, least), most) if by_name is None else 0.0
            rates[-1] = rates[:-1].max() + novelty
        in_view = None
        if by_name is not None:
            rates += calibration.names_weight * by_name[0]
            if calibration.in_view_weight:
                in_view = calibration.in_view_weight * by_name[1]
        return Evidence(rates, instant, in_view, health, path=opinion.path if opinion else ())

    def store(self) -> Stored:
        pieces: dict[str, Kept] = {"reader": self.reader.keep()}
        pieces["calibration"] = self.calibration._asdict(), {}
        if self.taught:
            projection, recogniser, usual = self.taught
            pieces["projection"] = {}, {**projection.weights(), "usual": np.array(usual)}
            pieces["recogniser"] = recogniser.keep()
        if self.names:
            pieces["names"] = {}, self.names._asdict()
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
        return Stored(self.taught.recogniser.method if self.taught else "default", config, weights)


class Session:
    def __init__(self, segmenter: OnlineSegmenter) -> None:
        self._segmenter, self._describe = segmenter, segmenter.reader.start()
        self._repeats, self._usual = Repeats(), Usual()
        self._names = segmenter.names and NamesSession(segmenter.names)
        if taught := segmenter.taught:
            self._decoder, self._usual = taught.recogniser.start(), taught.usual
            self._familiarity = Familiarity(segmenter.source, taught.projection, taught.usual)
        self._start_ns: int | None = None
        self._now_s = 0.0
        self._decoded_s: float | None = None  # When the decoder last had a frame.
        self._strange = ""  # Why the view counts as strange.
        self._turned_s: float | None = None  # Since when the frames have belied that.
        self._nudged_s = -np.inf

    def push(self, observation: Image | Features | Scene) -> Evidence:
        return self._segmenter.weigh(self.read(observation.stamp_ns, self._describe(observation)))

    def read(self, stamp_ns: int, descriptor: Floats | None) -> Reading:
        """Take a frame that is already described, or None for one with nothing to see."""
        segmenter, first = self._segmenter, self._start_ns is None
        self._start_ns = stamp_ns if self._start_ns is None else self._start_ns
        before_s, self._now_s = self._now_s, max(self._now_s, to_s(stamp_ns - self._start_ns))
        period_s = 1 / segmenter.rate_hz
        afresh = first or self._now_s - before_s > max(LONG_GAP_S, 2.5 * period_s)
        elapsed_s = period_s if afresh else max(self._now_s - before_s, 1e-3)
        if descriptor is not None and segmenter.source in _FROZEN:
            repeated_s = self._repeats.seconds(descriptor, self._now_s)
            if repeated_s > self._usual.frozen_s and not self._strange:
                text = _FROZEN[segmenter.source]
                return Reading(health=Health(Status.DEGRADED, Reason.FROZEN_INPUT, text))

        opinion = self._taught(descriptor, elapsed_s, afresh) if segmenter.taught else None
        if self._names and segmenter.image_text and descriptor is not None:
            # Names need no familiar view. What is strange to the network only silences that.
            from anticipation_ros.models.segmenter.handcrafted import is_still

            self._strange = ""
            if is_still(descriptor) and not afresh and elapsed_s <= 2:
                return Reading()
            embedding = descriptor[-2 * segmenter.image_text.size :]
            return Reading(opinion, self._names.scores(embedding, elapsed_s))
        if self._strange:
            health = Health(Status.DEGRADED, Reason.UNFAMILIAR_INPUT, self._strange)
            return Reading(health=health, blind=True)
        return Reading(opinion)

    def _taught(self, descriptor: Floats | None, elapsed_s: float, afresh: bool) -> Opinion | None:
        assert self._segmenter.taught is not None
        fault, now_s = "nobody is in view", self._now_s
        if descriptor is not None:
            inputs, strangeness = self._segmenter.taught.projection(descriptor[None])
            fault = self._familiarity.fault(descriptor, strangeness[0], elapsed_s)
        resumes = afresh or bool(self._strange)
        self._settle(fault, afresh)
        if fault or self._strange:
            return None
        if self._familiarity.nudged:
            if now_s - self._nudged_s > 2 * LONG_GAP_S:
                self._decoder.new_view()
            self._nudged_s = now_s
        if resumes and now_s:
            self._decoder.skip(self._decoded_s or 0.0, now_s)
        elif self._decoded_s is not None:
            elapsed_s = max(now_s - self._decoded_s, elapsed_s)
        self._decoded_s = now_s
        return self._decoder.step(inputs[0], now_s, elapsed_s)

    def _settle(self, fault: str, afresh: bool) -> None:
        """With nothing to go by, the frame decides whether the view is strange."""
        if not afresh and bool(fault) != bool(self._strange):
            self._turned_s = self._now_s if self._turned_s is None else self._turned_s
            if self._now_s - self._turned_s < SETTLING_S:
                return
        self._strange, self._turned_s = fault, None
