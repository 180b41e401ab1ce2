"""What a segmenter makes of one frame, for the belief to weigh."""

from __future__ import annotations

from typing import NamedTuple

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.history import Span
from anticipation_ros.core.status import HEALTHY, Health

LONG_GAP_S = 5.0  # Through a shorter gap in the frames, the activity is taken to go on.


class Evidence(NamedTuple):
    """Arrays follow the segmenter's vocabulary, where `unknown` is anything that was not taught."""

    # Log-likelihoods for a second of such frames. None: the frame says nothing.
    per_second: Floats | None = None
    # Log-probabilities from a network with a memory of its own. They weigh what is published now,
    # and do not add up over time.
    instant: Floats | None = None
    # How far each step's things are in view, a second. That speaks for the tasks that have it.
    in_view: Floats | None = None
    health: Health = HEALTHY  # Of the sensor.
    blind: bool = False  # Anything may be happening. Otherwise, with no evidence, nothing does.
    path: tuple[Span, ...] = ()  # The best path of a segmenter that decodes by itself.


class Readout(NamedTuple):
    """How a belief becomes the activity that is published."""

    belief_weight: float = 1.0  # The power of the belief, beside `Evidence.instant`.
    patience_s: float = 0.2  # The lead, in probability times seconds, that changes the label.
