"""The default recogniser: LSTMs, a filter over their output, and hysteresis."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.history import Account
from anticipation_ros.models.segmenter.belief import Pasts, Priors
from anticipation_ros.models.segmenter.network import Ensemble
from anticipation_ros.models.segmenter.readers import Kept

LEAST_PROBABILITY = 1e-5
_MOST_STEPS = 4  # Of the network, for one frame after a gap.
_MEAN_S = (5.0, 300.0)  # The running mean starts as if from this long of zeros, and forgets.
_LEAD = 1.02  # Of the published activity over the next.


class Calibration(NamedTuple):
    """Fitted on held-out people."""

    network_weight: float = 1.0
    filter_weight: float = 0.0
    patience_s: float = 0.2  # See `Hysteresis`.

    def pooled(self, network: Floats, filtered: Floats) -> Floats:
        """Pool two sets of probabilities, (..., activities), log-linearly."""
        pooled = network**self.network_weight * (filtered + LEAST_PROBABILITY) ** self.filter_weight
        return np.asarray(pooled / pooled.sum(axis=-1, keepdims=True))


class RunningMean:
    """Takes the session's running mean off the inputs, and with it the camera's place."""

    def __init__(self, share: float, rate_hz: float) -> None:
        self._share, self._mean = share, np.zeros(1, np.float32)
        self._frames, self._most_frames = (seconds * rate_hz for seconds in _MEAN_S)

    def __call__(self, inputs: Floats) -> Floats:
        if not self._share:
            return inputs
        self._frames = min(self._frames + 1, self._most_frames + 1)
        self._mean = self._mean + (inputs - self._mean) / self._frames
        return np.asarray(inputs - self._share * self._mean)


class Hysteresis:
    """Changes the published activity only when another has led for long enough (a CUSUM test).

    A lead is counted in probability times seconds. An activity that follows the present one as
    often as any other needs a lead of `patience_s`; a usual successor less, and an odd one more.
    """

    def __init__(self, order: Floats, patience_s: float) -> None:
        self._per_lead = np.sqrt(order * (len(order) - 1)) / patience_s
        self._leads = np.zeros(len(order))
        self.activity: int | None = None

    def step(self, probabilities: Floats, elapsed_s: float) -> int:
        if self.activity is None:
            self.activity, self._leads[:] = int(probabilities.argmax()), 0
        gain = (probabilities - probabilities[self.activity]) * self._per_lead[self.activity]
        self._leads = np.maximum(self._leads + gain * elapsed_s, 0)
        if self._leads[best := int(self._leads.argmax())] > 1:
            self.activity, self._leads[:] = best, 0
        return self.activity


@dataclass(frozen=True, eq=False)
class RecurrentRecogniser:
    method: ClassVar[str] = "default"
    activities: tuple[str, ...]
    rate_hz: float
    ensemble: Ensemble
    priors: Priors
    calibration: Calibration
    mean_share: float

    def start(self) -> RecurrentDecoder:
        return RecurrentDecoder(self)

    def keep(self) -> Kept:
        config = {"activities": list(self.activities), "habit_share": self.mean_share}
        config |= self.calibration._asdict()
        return config, {**self.ensemble._asdict(), **self.priors._asdict()}

    @classmethod
    def restore(
        cls, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]], rate_hz: float
    ) -> RecurrentRecogniser:
        return cls(
            tuple(config["activities"]),
            rate_hz,
            Ensemble(*(weights[name] for name in Ensemble._fields)),
            Priors(*(weights[name] for name in Priors._fields)),
            Calibration(*(config[name] for name in Calibration._fields)),
            config["habit_share"],
        )


class RecurrentDecoder:
    def __init__(self, model: RecurrentRecogniser) -> None:
        self._model = model
        self._centre = RunningMean(model.mean_share, model.rate_hz)
        self._memory = model.ensemble.blank()
        self._mass = model.priors.anywhere()
        self._pasts = Pasts(model.activities, model.priors.order)
        self._hysteresis = Hysteresis(model.priors.order, model.calibration.patience_s)
        self._probabilities: Floats | None = None
        self._ahead = 0.0  # The part of a network step by which the clock is ahead.

    def step(self, inputs: Floats, now_s: float, elapsed_s: float) -> tuple[int, Floats]:
        model = self._model
        # The network keeps its own rate, so a frame stands in for those that were lost before it.
        due = self._ahead + elapsed_s * model.rate_hz
        steps = min(max(1, round(due)), _MOST_STEPS)
        self._ahead = min(max(due - steps, -0.4), 0.5)
        for _ in range(steps):
            network, self._memory = model.ensemble.step(self._centre(inputs), self._memory)
        network = network + LEAST_PROBABILITY

        prior = self._mass
        if self._hysteresis.activity is not None:  # Else nothing has been seen to end.
            flow = model.priors.flow(self._mass, elapsed_s)
            self._pasts.follow(flow, now_s - elapsed_s / 2)
            prior = flow.prior
        self._mass = model.priors.heard(prior, network, elapsed_s, model.calibration.network_weight)
        probabilities = model.calibration.pooled(network, self._mass[0] + self._mass[1])
        # One frame after a gap is still one frame: it earns no more than two periods' lead.
        activity = self._hysteresis.step(probabilities, min(elapsed_s, 2 / model.rate_hz))
        self._probabilities = led_by(activity, probabilities)
        return activity, self._probabilities

    def accounts(self, now_s: float) -> tuple[Account, ...]:
        assert self._probabilities is not None
        return self._pasts.accounts(self._mass, self._probabilities, now_s)

    def skip(self, from_s: float, to_s: float) -> None:
        self._pasts.skip(self._mass, self._probabilities, from_s, to_s)
        self._mass = (self._mass + self._model.priors.anywhere()) / 2
        self._hysteresis.activity = None


def led_by(activity: int, probabilities: Floats) -> Floats:
    """Level the activities that have caught up with the published one, so that it stays first.

    Otherwise whoever takes the likeliest activity of a message would see the flicker again.
    """
    level = probabilities * _LEAD > probabilities[activity]
    if np.count_nonzero(level) == 1:
        return probabilities
    result = np.where(level, probabilities[level].mean(), probabilities)
    result[activity] *= _LEAD
    return np.asarray(result / result.sum())
