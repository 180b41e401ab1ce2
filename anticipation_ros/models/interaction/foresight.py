"""How probable each sub-activity is at each time of the timelines' horizon."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.models.interaction.beliefs import LOOK_AHEAD_S
from anticipation_ros.models.interaction.ops import Ops

HORIZONS_S = np.array([2.0, 3.0, 5.0, 8.0, 12.0, 19.0])


class Foresight(NamedTuple):
    """Calibrates the logits of `Entity.later`. Where they told little, usual shares take over."""

    sharpness: Floats  # (horizons,): a factor on the logits.
    trust: Floats  # (horizons,): the share of the probability that the logits decide.
    usual: Floats  # (horizons, classes): how the rest is shared.

    def apply(self, logits: Floats) -> Floats:
        """Take (members, ..., horizons, classes), and average the members."""
        said = Ops().softmax(logits * self.sharpness[:, None]).mean(axis=0)
        return np.asarray(self.usual + self.trust[:, None] * (said - self.usual))


def shares_at(times_s: Floats, anticipated: Floats, later: Floats) -> Floats:
    """Return (times, classes), read between the look-ahead and the horizons."""
    known_s, known = [LOOK_AHEAD_S, *HORIZONS_S], np.vstack([anticipated, later])
    return np.column_stack([np.interp(times_s, known_s, column) for column in known.T])
