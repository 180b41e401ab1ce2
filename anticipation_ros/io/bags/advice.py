"""What a survey of a bag means: its faults, whether it fits a model, and how to remap it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from anticipation_ros.core import topics
from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.observations import Event, EventKind, Features, Image
from anticipation_ros.core.parts import Forecaster, InteractionModel, Segmenter
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.core.topics import Topic
from anticipation_ros.core.vocabulary import task_index
from anticipation_ros.io.bags.matching import CAMERA, ROLES, tie
from anticipation_ros.io.bags.survey import Survey

_SOURCES = {"images": CAMERA, "features": (topics.FRAME_FEATURES,), "tracks": (topics.HUMAN,)}
_SKEW_S = 0.5  # Inputs whose delays differ by more probably run on different clocks.
_SLOW = 0.8  # Of a model's rate.
_DECODED_IMAGES = 100  # One in so many is decoded, since that is most of the work.


class Fit(NamedTuple):
    part: str
    fits: bool
    reason: str


@dataclass
class Needs:
    """What a model asks of its inputs. With no part, only that they are sound."""

    segmenter: Segmenter | None = None
    interaction: InteractionModel | None = None
    forecaster: Forecaster | None = None
    _images: int = field(default=0, init=False)

    def inspect(self, value: Any) -> None:
        if isinstance(value, Image):
            if self._images % _DECODED_IMAGES == 0:
                from anticipation_ros.models.segmenter.images import decode_image

                decode_image(value)
            self._images += 1  # Not reached after a bad image, so the next is tried too.
        elif isinstance(value, Human | Objects):
            for part in (self.segmenter, self.interaction):
                if part and part.track_format:
                    part.track_format.check(value)
        elif isinstance(value, Features) and self.segmenter:
            if (size := self.segmenter.feature_size) not in (None, len(value.vector)):
                raise MismatchError(
                    f"there are {len(value.vector)} features, but the model was trained on {size}"
                )
        elif isinstance(value, Event) and value.kind != EventKind.RESET and self.forecaster:
            tasks = self.forecaster.tasks
            if value.kind is EventKind.TASK:
                task_index(tasks, value.activity)
            elif not (value.kind is EventKind.RETRACT and value.activity in tasks):
                self.forecaster.vocabulary.index(value.activity)

    def fits(self, surveys: Sequence[Survey]) -> Iterator[Fit]:
        driven = False
        if self.segmenter:
            fit = _fit(
                "segmenter", surveys, _SOURCES[self.segmenter.source], self.segmenter.rate_hz
            )
            driven = fit.fits
            yield fit
        if self.interaction:
            fit = _fit("interaction", surveys, [topics.HUMAN], self.interaction.rate_hz)
            if fit.fits and any(s.role == topics.OBJECTS for s in surveys):
                objects = _fit("interaction", surveys, [topics.OBJECTS])
                both = objects.reason.replace("it reads", f"{fit.reason}, with")
                fit = objects._replace(reason=both)
            yield fit
        if self.forecaster and driven:
            yield Fit("forecaster", True, "the segmenter drives it")
        elif self.forecaster:
            yield _fit("forecaster", surveys, [topics.EVENTS, topics.OBSERVED_ACTIVITIES])


def warnings(surveys: Sequence[Survey]) -> Iterator[str]:
    """Yield a sentence for each fault of the topics that the nodes would read."""
    inputs = [s for s in surveys if s.role in topics.INPUTS]
    for s in inputs:
        if s.faulty:
            yield f"{s.topic}: {s.faulty} of {s.messages} messages would be dropped: {s.fault}"
        if s.role == topics.EVENTS:
            continue  # Events come when they come, and may leave their stamps at zero.
        if s.gaps:
            yield f"{s.topic} has gaps: {s.gaps}, the longest of {s.longest_interval_s:.1f} s"
        stamps = {
            "zero": s.zero_stamps,
            "repeated": s.repeated_stamps,
            "out of order": s.backward_stamps,
        }
        for fault, count in stamps.items():
            if count:
                yield f"{s.topic}: {count} of {s.messages} stamps are {fault}"
    skews = sorted(
        (s.skew_s, s.topic) for s in inputs if s.skew_s is not None and s.role != topics.EVENTS
    )
    if skews and (apart_s := skews[-1][0] - skews[0][0]) > _SKEW_S:
        yield (
            f"the stamps of {skews[-1][1]} lag those of {skews[0][1]} by {apart_s:.1f} s: "
            "synchronise the clocks of their hosts"
        )
    for wanted in ROLES:
        if len(rivals := [s for s in inputs if s.role in wanted]) > 1:
            yield tie([s.topic for s in rivals], wanted[0])


def remappings(surveys: Sequence[Survey]) -> list[tuple[str, str]]:
    """Return (the bag's topic, ours) for each input that the nodes would not hear."""
    roles = [s.role.value for s in surveys if s.role]
    return [
        (s.topic, f"/{s.role.name}")
        for s in surveys
        if s.role and s.role in topics.INPUTS
        if s.topic.strip("/") != s.role.name and roles.count(s.role.value) == 1
    ]


def _fit(part: str, surveys: Sequence[Survey], wanted: Sequence[Topic], rate_hz: float = 0) -> Fit:
    found = [s for s in surveys if s.role in wanted]
    if not found:
        return Fit(part, False, f"it needs {wanted[0].name} ({wanted[0].type}), and there is none")
    if len(found) > 1:
        return Fit(part, False, tie([s.topic for s in found], wanted[0]))
    s = found[0]
    if s.faulty > s.messages / 2:
        return Fit(part, False, f"{s.topic}: {s.fault}")
    if s.rate_hz and s.rate_hz < _SLOW * rate_hz:
        slow = f"{s.rate_hz:.3g} Hz is slower than the {rate_hz:g} Hz that it was trained at"
        return Fit(part, True, f"it reads {s.topic}, though {slow}")
    return Fit(part, True, f"it reads {s.topic}")
