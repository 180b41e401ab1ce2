"""A segment's length: a mixture of two log-logistic distributions.

Such a length is never negative, its quantiles have a closed form, and its tail is heavy: the longer
an activity overruns, the longer it is expected to go on. Here a length is measured by its slowness
(see `Norms`), which is linear in its logarithm and so has logistic distributions.
"""

from __future__ import annotations

import math
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.limits import MAX_RECORDING_S

COMPONENTS = 2
LEAST_S = 0.05  # No segment is drawn shorter, and no logarithm is taken of less.
_LOGISTIC_SCALE = 3**0.5 / np.pi  # It gives a logistic distribution a standard deviation of 1.
_SOFT_BOUND = 1.5  # Of the logarithm of a scale.

# NumPy takes arrays in half the time of Python's numbers, and a forecast makes hundreds of calls.
_LEAST_S, _LEAST_LOG_S, _MOST_LOG_S = (
    np.array(value, np.float32)
    for value in (LEAST_S, math.log(LEAST_S), math.log(2 * MAX_RECORDING_S))
)


class Norms(NamedTuple):
    """How long each of the A activities usually lasts.

    A length's slowness says by how many spreads it passes the usual one.
    """

    log_s: Floats  # (A,): the mean of the logarithm of its seconds
    spread: Floats  # (A,): the standard deviation of that logarithm

    def slowness(self, activity: Ints, length_s: Floats) -> Floats:
        log_s = np.log(np.maximum(length_s, _LEAST_S))
        return (log_s - self.log_s[activity]) / self.spread[activity]

    def length_s(self, activity: Ints, slowness: Floats) -> Floats:
        log_s = self.log_s[activity] + self.spread[activity] * slowness
        return np.exp(np.minimum(np.maximum(log_s, _LEAST_LOG_S), _MOST_LOG_S))


class Mixture(NamedTuple):
    """N mixtures over slowness, as arrays or tensors of (COMPONENTS, N)."""

    logits: Any
    centre: Any
    scale: Any

    @classmethod
    def of(cls, outputs: Any, width: float, xp: ModuleType = np) -> Mixture:
        """Read a network's (3 * COMPONENTS, N) outputs. `width` is a factor on the scale."""
        log_scale = _SOFT_BOUND * xp.tanh(outputs[2 * COMPONENTS :] / _SOFT_BOUND)
        scale = xp.exp(log_scale) * (width * _LOGISTIC_SCALE)
        return cls(outputs[:COMPONENTS], outputs[COMPONENTS : 2 * COMPONENTS], scale)

    def choose(self, noise: Floats, least: Floats | None = None) -> Distribution:
        """Draw one component each by logistic noise, given that the slowness passes `least`."""
        logits, centre, scale = self
        if least is not None:
            logits = logits - np.logaddexp(0, (least - centre) / scale)
        first = noise < logits[0] - logits[1]
        return Distribution(
            np.where(first, centre[0], centre[1]), np.where(first, scale[0], scale[1])
        )


class Distribution(NamedTuple):
    """N logistic distributions of slowness."""

    centre: Floats  # (N,)
    scale: Floats  # (N,)

    def slowness(self, noise: Floats, least: Floats | None = None) -> Floats:
        """Turn logistic noise into the same quantile of the values that pass `least`."""
        if least is not None:
            # With odds x of being below `least`, a quantile's odds q become q + qx + x. This is in
            # logarithms, so that an overrun of any size stays finite.
            excess = (least - self.centre) / self.scale
            noise = np.logaddexp(noise + np.logaddexp(0, excess), excess)
        return self.centre + self.scale * noise
