"""A segment's length: a mixture of two log-logistic distributions.

Such a length is never negative, its quantiles have a closed form, and its tail is heavy: the longer
an activity overruns, the longer it is expected to go on.
"""

from __future__ import annotations

import math
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.limits import MAX_RECORDING_S
from anticipation_ros.models.forecaster.past import LEAST_S

COMPONENTS = 2
_LOGISTIC_SCALE = (
    3**0.5 / np.pi
)  # A logistic distribution of this scale has a standard deviation of 1.
_LOG_BOUNDS_S = math.log(LEAST_S), math.log(2 * MAX_RECORDING_S)


class Mixture(NamedTuple):
    """N mixtures over the logarithm of seconds, as arrays or tensors of (N, COMPONENTS)."""

    logits: Any
    centre: Any
    scale: Any

    @classmethod
    def of(cls, outputs: Any, log_s: Any, spread: Any, width: Any, xp: ModuleType = np) -> Mixture:
        """Read a network's outputs as changes to the usual length, `log_s` and `spread` of (N,)."""
        spread = spread[:, None]
        return cls(
            outputs[:, :COMPONENTS],
            outputs[:, COMPONENTS : 2 * COMPONENTS] * spread + log_s[:, None],
            xp.exp(1.5 * xp.tanh(outputs[:, 2 * COMPONENTS :] / 1.5))
            * (spread * (width * _LOGISTIC_SCALE)),
        )

    def choose(self, noise: Floats, elapsed_s: Floats | None = None) -> Distribution:
        """Draw one component each by logistic noise, given that the length passes `elapsed_s`."""
        logits = self.logits
        if elapsed_s is not None:
            logits = logits - np.logaddexp(0, _excess(elapsed_s[:, None], self.centre, self.scale))
        first = noise < logits[:, 0] - logits[:, 1]
        return Distribution(
            np.where(first, self.centre[:, 0], self.centre[:, 1]),
            np.where(first, self.scale[:, 0], self.scale[:, 1]),
        )


class Distribution(NamedTuple):
    """N log-logistic distributions."""

    centre: Floats  # (N,)
    scale: Floats  # (N,)

    def length_s(self, noise: Floats, elapsed_s: Floats | None = None) -> Floats:
        """Turn logistic noise into the same quantile of the lengths that pass `elapsed_s`."""
        if elapsed_s is not None:
            # With odds x of being below `elapsed_s`, a quantile's odds q become q + qx + x. This is
            # in logarithms, so that an overrun of any size stays finite.
            excess = _excess(elapsed_s, self.centre, self.scale)
            noise = np.logaddexp(noise + np.logaddexp(0, excess), excess)
        log_s = self.centre + self.scale * noise
        return np.exp(np.minimum(np.maximum(log_s, _LOG_BOUNDS_S[0]), _LOG_BOUNDS_S[1]))


def _excess(elapsed_s: Floats, centre: Floats, scale: Floats) -> Floats:
    """Return the log-odds that a length is below `elapsed_s`."""
    return (np.log(np.maximum(elapsed_s, 1e-9)) - centre) / scale
