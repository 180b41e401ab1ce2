"""From the network's logits to calibrated probabilities."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats
from anticipation_ros.models.interaction.ops import Ops

LOOK_AHEAD_S = 1.0  # One step, so that anticipation is the paper's p(y_{t+1} | h_t).
WINDOW_S = 3.0


class Logits(NamedTuple):
    """Each is (..., members, rows, classes), with a row for each person or object."""

    detected: Floats
    anticipated: Floats
    objects_detected: Floats
    objects_anticipated: Floats
    soon: Floats  # One column: an object that is not handled now will be, within the window.


class Beliefs(NamedTuple):
    detected: Floats  # (..., rows, classes)
    anticipated: Floats
    objects_detected: Floats
    objects_anticipated: Floats
    handled_now: Floats  # (..., rows)
    handled_soon: Floats


class Calibration(NamedTuple):
    sharpness: Floats  # A factor for each field of Logits.
    # For each field too: added to the logits that say that an object is handled. Training favours
    # the rare affordances, and this takes back what that costs the probability of handling.
    offsets: Floats

    def apply(self, logits: Logits, handling: Bools) -> Beliefs:
        """Average the members. `handling` marks the affordances that count as handled."""
        share = 1 / logits.soon.shape[-3]
        detected, anticipated, objects_detected, objects_anticipated = (
            Ops().softmax(logits[field] * self.sharpness[field] + shift).sum(axis=-3) * share
            for field, shift in enumerate((0, 0, *self.offsets[2:4, None] * handling))
        )
        odds = logits.soon[..., 0] * self.sharpness[-1] + self.offsets[-1]
        starts = (0.5 + 0.5 * np.tanh(odds / 2)).sum(axis=-2) * share
        now = np.minimum(objects_detected @ handling, 1)
        # The window holds both the present and the look-ahead, so it is no less likely than either.
        soon = np.maximum(now + (1 - now) * starts, objects_anticipated @ handling)
        return Beliefs(
            detected, anticipated, objects_detected, objects_anticipated, now, np.minimum(soon, 1)
        )
