"""Fits the default recogniser: LSTMs of everyone, calibrated by others that left people out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.segmentation import background_among, edit_score
from anticipation_ros.core.parts import Source
from anticipation_ros.models.segmenter.belief import Priors
from anticipation_ros.models.segmenter.network import Ensemble
from anticipation_ros.models.segmenter.recurrent import (
    LEAST_PROBABILITY,
    Calibration,
    Hysteresis,
    RecurrentRecogniser,
    RunningMean,
)
from anticipation_ros.models.segmenter.session import Recogniser
from anticipation_ros.models.segmenter.training.examples import Example, TrainingSet
from anticipation_ros.models.segmenter.training.network import (
    FEATURES,
    SENSORS,
    Augmenter,
    Lstm,
    train_lstm,
)

_MEMBERS = 3
_MEAN_SHARE = 0.95  # It is used if held-out people gain by it.
_FEATURES_MEAN_SHARE = 0.5  # Features may have leaked held-out people, who then cannot choose.
_PATIENCES_S = (0.1, 0.2, 0.35, 0.5)
_EDIT_WORTH = 0.2  # A point of edit score, in points of accuracy.
# Held-out accuracy within this range raises the noise that stands for a new person from 0 to 1.
_SUSPICIOUS = (0.7, 0.9)
_FRAMES_TUNED = 25_000


class Trial(NamedTuple):
    """A held-out recording, and a recogniser that has not seen its person."""

    example: Example
    recogniser: Recogniser


class Outcome(NamedTuple):
    recogniser: Recogniser
    trials: list[Trial]
    augmented: bool  # The trials' inputs are harder than the recorded ones.


class _Member(NamedTuple):
    lstm: Lstm
    priors: Priors
    data: Augmenter
    centre: Callable[[Example], Example]

    def probabilities(self, example: Example) -> Floats:
        return self.lstm.probabilities(self.centre(example).inputs)


class _Heard(NamedTuple):
    network: Floats  # (frames, activities)
    filtered: Floats  # (frames, activities)
    labels: Ints  # (frames,)
    order: Floats


def fit_default(
    training_set: TrainingSet, source: Source, rate_hz: float, seed: int, device: str
) -> Outcome:
    activities, rng = training_set.activities, np.random.default_rng(seed)
    augmentation = FEATURES if source == "features" else SENSORS

    def member(examples: Sequence[Example], mean_share: float) -> _Member:
        centre = partial(_centred, share=mean_share, rate_hz=rate_hz)
        data = Augmenter(list(map(centre, examples)), len(activities), augmentation, rate_hz, rng)
        priors = Priors.fit([example.recording.activities for example in examples], activities)
        return _Member(train_lstm(data, len(activities), device), priors, data, centre)

    held_out: list[tuple[Example, _Member]] = []
    shares = [_MEAN_SHARE, 0.0] if training_set.folds else [0.0]
    if source == "features":
        shares = [_FEATURES_MEAN_SHARE]
    for kept, held in training_set.folds:
        blind = {share: member(kept, share) for share in shares}
        tried = {share: [(example, blind[share]) for example in held] for share in shares}
        shares = [max(tried, key=lambda share: _accuracy(tried[share]))]
        held_out += tried[shares[0]]
    level = 0.0
    if source == "features" and held_out:
        # Holding people out does not hold them out of the network that made the features.
        level = float(np.interp(_accuracy(held_out), _SUSPICIOUS, (0, 1)))
    if level:
        held_out = [(_augmented(example, m.data, level), m) for example, m in held_out]
    calibration = _calibrate(held_out, activities, rate_hz, rng) if held_out else Calibration()

    def recogniser(members: Sequence[_Member]) -> RecurrentRecogniser:
        layers = zip(*(member.lstm.exported() for member in members), strict=True)
        ensemble, priors = Ensemble(*map(np.concatenate, layers)), members[0].priors
        return RecurrentRecogniser(activities, rate_hz, ensemble, priors, calibration, shares[0])

    alone = {m.lstm: m for _, m in held_out}
    recognisers = {lstm: recogniser([m]) for lstm, m in alone.items()}
    trials = [Trial(example, recognisers[m.lstm]) for example, m in held_out]
    final = recogniser([member(training_set.examples, shares[0]) for _ in range(_MEMBERS)])
    return Outcome(final, trials, level > 0)


def _accuracy(held_out: Sequence[tuple[Example, _Member]]) -> float:
    right = [m.probabilities(example).argmax(axis=1) == example.labels for example, m in held_out]
    return float(np.concatenate(right).mean())


def _centred(example: Example, share: float, rate_hz: float) -> Example:
    if not share:
        return example
    return example._replace(inputs=np.array(list(map(RunningMean(share, rate_hz), example.inputs))))


def _augmented(example: Example, data: Augmenter, level: float) -> Example:
    inputs = data.augmented(example.inputs[None], example.labels[None], np.array([level]))
    return example._replace(inputs=inputs[0])


def _calibrate(
    held_out: Sequence[tuple[Example, _Member]],
    activities: Sequence[str],
    rate_hz: float,
    rng: np.random.Generator,
) -> Calibration:
    tuned, frames = [], 0
    for index in rng.permutation(len(held_out)).tolist():
        if frames < _FRAMES_TUNED:
            tuned.append(held_out[index])
            frames += len(tuned[-1][0].labels)
    calibration = Calibration()
    for _ in range(2):  # The filter trusts the network as far as the first round found it to.
        heard = [_hear(e, m, 1 / rate_hz, calibration.network_weight) for e, m in tuned]
        calibration = _fit_weights(heard)
    pooled = [calibration.pooled(h.network, h.filtered) for h in heard]
    background = background_among(activities)

    def worth(patience_s: float) -> float:
        scores = []
        for probabilities, h in zip(pooled, heard, strict=True):
            hysteresis = Hysteresis(h.order, patience_s)
            said = np.array([hysteresis.step(row, 1 / rate_hz) for row in probabilities])
            edit = edit_score(said, h.labels, background)
            scores.append(np.mean(said == h.labels) + _EDIT_WORTH * edit)
        return float(np.mean(scores))

    return calibration._replace(patience_s=max(_PATIENCES_S, key=worth))


def _fit_weights(heard: Sequence[_Heard]) -> Calibration:
    network, filtered, labels = map(np.concatenate, zip(*(h[:3] for h in heard), strict=True))

    def log_loss(weights: Floats) -> float:
        pooled = Calibration(*weights).pooled(network, filtered)
        return float(-np.log(pooled[np.arange(len(labels)), labels] + 1e-12).mean())

    fit = minimize(log_loss, (0.8, 0.1), bounds=((0.1, 1.2), (0, 0.5)), options={"ftol": 1e-4})
    return Calibration(*fit.x.tolist())


def _hear(example: Example, member: _Member, period_s: float, trust: float) -> _Heard:
    priors = member.priors
    network = member.probabilities(example).astype(float) + LEAST_PROBABILITY
    mass, filtered = priors.anywhere(), []
    for probabilities in network:
        mass = priors.heard(priors.flow(mass, period_s).prior, probabilities, period_s, trust)
        filtered.append(mass.sum(axis=0))
    return _Heard(network, np.array(filtered), example.labels, priors.order)
