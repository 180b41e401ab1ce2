"""The default recogniser: LSTMs, and a memory of what each taught activity looked like."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.models.segmenter.network import Ensemble
from anticipation_ros.models.segmenter.readers import Kept, Opinion

LEAST_PROBABILITY = 1e-5
SMOOTHING_S = 1.3  # Of what is compared with the exemplars.
_MOST_STEPS = 4  # Of the network, for one frame after a gap.
_MEAN_S = (5.0, 300.0)  # The running mean starts as if from this long of zeros, and forgets.
_NEW_VIEW_S = 1.0  # After the view has changed, the old mean counts as this long.


class RunningMean:
    """Takes the session's running mean off the inputs, and with it the camera's place."""

    def __init__(self, share: float, rate_hz: float) -> None:
        self._share, self._mean, self._rate_hz = share, np.zeros(1, np.float32), rate_hz
        self._frames, self._most_frames = (seconds * rate_hz for seconds in _MEAN_S)

    def __call__(self, inputs: Floats) -> Floats:
        if not self._share:
            return inputs
        self._frames = min(self._frames + 1, self._most_frames + 1)
        self._mean = self._mean + (inputs - self._mean) / self._frames
        return np.asarray(inputs - self._share * self._mean)

    def forget(self) -> None:
        self._frames = _NEW_VIEW_S * self._rate_hz


class Exemplars(NamedTuple):
    """A network names one of its activities whatever it sees. These tell if it looks like one."""

    columns: Ints  # The inputs that are compared.
    centring: Floats  # (1,): the share of their running mean that is first taken off
    exemplars: Floats  # (activities, some, columns), of unit length


@dataclass(frozen=True, eq=False)
class RecurrentRecogniser:
    method: ClassVar[str] = "default"
    activities: tuple[str, ...]
    rate_hz: float
    ensemble: Ensemble
    shares: Floats  # (activities,): of the training frames
    exemplars: Exemplars
    mean_share: float

    def start(self) -> RecurrentDecoder:
        return RecurrentDecoder(self)

    def keep(self) -> Kept:
        config = {"activities": list(self.activities), "habit_share": self.mean_share}
        weights = {**self.ensemble._asdict(), **self.exemplars._asdict(), "shares": self.shares}
        return config, weights

    @classmethod
    def restore(
        cls, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]], rate_hz: float
    ) -> RecurrentRecogniser:
        return cls(
            tuple(config["activities"]),
            rate_hz,
            Ensemble(*(weights[name] for name in Ensemble._fields)),
            weights["shares"],
            Exemplars(*(weights[name] for name in Exemplars._fields)),
            config["habit_share"],
        )


class RecurrentDecoder:
    def __init__(self, model: RecurrentRecogniser) -> None:
        self._model = model
        self._centre = RunningMean(model.mean_share, model.rate_hz)
        self._compared = RunningMean(float(model.exemplars.centring[0]), model.rate_hz)
        self._memory = model.ensemble.blank()
        self._smooth = np.zeros(len(model.exemplars.columns), np.float32)
        # Half of the prior is divided out: all of it would favour what the network seldom saw.
        self._log_prior = 0.5 * np.log(model.shares * len(model.shares))
        self._ahead = 0.0  # The part of a network step by which the clock is ahead.

    def step(self, inputs: Floats, now_s: float, elapsed_s: float) -> Opinion:
        model = self._model
        # The network keeps its own rate, so a frame stands in for those that were lost before it.
        due = self._ahead + elapsed_s * model.rate_hz
        steps = min(max(1, round(due)), _MOST_STEPS)
        self._ahead = min(max(due - steps, -0.4), 0.5)
        for _ in range(steps):
            network, self._memory = model.ensemble.step(self._centre(inputs), self._memory)
        columns, _, exemplars = model.exemplars
        # A frame counts for one period however long it stands, or its noise would look novel.
        change = self._compared(inputs[columns]) - self._smooth
        self._smooth += change * min(1, 1 / (model.rate_hz * SMOOTHING_S))
        likeness = 1.0
        if len(columns):
            nearest = (exemplars[network.argmax()] @ self._smooth).max()
            likeness = float(nearest / (np.sqrt(self._smooth @ self._smooth) + 1e-9))
        logs = np.log(network + LEAST_PROBABILITY)
        return Opinion(logs, logs - self._log_prior, likeness)

    def skip(self, from_s: float, to_s: float) -> None:
        """The networks keep their memory."""

    def new_view(self) -> None:
        self._centre.forget()
        self._compared.forget()
