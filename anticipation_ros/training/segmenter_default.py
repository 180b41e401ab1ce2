"""Fits the default recogniser: one LSTM for each fold, calibrated on people it never saw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.segmentation import background_among, edit_score
from anticipation_ros.core.parts import Source
from anticipation_ros.perception.belief import Priors
from anticipation_ros.perception.network import Ensemble
from anticipation_ros.perception.recurrent import (
    LEAST_PROBABILITY,
    Announcer,
    Calibration,
    RecurrentRecogniser,
)
from anticipation_ros.perception.session import Recogniser
from anticipation_ros.training.segmenter_examples import Example, Lessons
from anticipation_ros.training.segmenter_network import (
    FEATURES,
    SENSORS,
    Lstm,
    Roughener,
    train_lstm,
)

_PATIENCES_S = (0.1, 0.2, 0.35, 0.5)
_EDIT_WORTH = 0.2  # A point of edit score, in points of accuracy.
# Held-out accuracy within this range raises the suspicion that features flatter from 0 to 1.
_SUSPICIOUS = (0.7, 0.9)
_FLATTERY = 0.7  # The level of hardship that then stands for a new person.
_FRAMES_TUNED = 25_000


class Trial(NamedTuple):
    """A held-out recording, and a recogniser that has not seen its person."""

    example: Example
    recogniser: Recogniser


class Outcome(NamedTuple):
    recogniser: Recogniser
    trials: list[Trial]
    roughened: bool  # The trials' inputs are harder than the recorded ones.


class _Member(NamedTuple):
    lstm: Lstm
    priors: Priors
    data: Roughener


class _Heard(NamedTuple):
    network: Floats  # (frames, activities)
    filtered: Floats  # (frames, activities)
    labels: Ints  # (frames,)
    order: Floats


def fit_default(
    lessons: Lessons, source: Source, rate_hz: float, seed: int, device: str
) -> Outcome:
    activities, rng = lessons.activities, np.random.default_rng(seed)
    hardship = FEATURES if source == "features" else SENSORS

    def priors(examples: Sequence[Example]) -> Priors:
        return Priors.fit([example.recording.activities for example in examples], activities)

    members, held_out = [], []
    for kept, held in lessons.folds or [(lessons.examples, [])]:
        data = Roughener(kept, len(activities), hardship, rate_hz, rng)
        members.append(_Member(train_lstm(data, len(activities), device), priors(kept), data))
        held_out += [(example, members[-1]) for example in held]
    level = _flattery(held_out) if source == "features" and held_out else 0.0
    if level:
        held_out = [(_roughened(example, m.data, level), m) for example, m in held_out]
    calibration = _calibrate(held_out, activities, rate_hz, rng) if held_out else Calibration()

    def recogniser(chosen: Sequence[_Member], priors: Priors) -> RecurrentRecogniser:
        layers = zip(*(member.lstm.exported() for member in chosen), strict=True)
        ensemble = Ensemble(*map(np.concatenate, layers))
        return RecurrentRecogniser(activities, rate_hz, ensemble, priors, calibration)

    alone = {member.lstm: recogniser([member], member.priors) for member in members}
    trials = [Trial(example, alone[member.lstm]) for example, member in held_out]
    return Outcome(recogniser(members, priors(lessons.examples)), trials, level > 0)


def _flattery(held_out: Sequence[tuple[Example, _Member]]) -> float:
    """Holding people out does not hold them out of the network that made the features."""
    right = [m.lstm.probabilities(e.inputs).argmax(axis=1) == e.labels for e, m in held_out]
    return float(np.interp(np.concatenate(right).mean(), _SUSPICIOUS, (0, _FLATTERY)))


def _roughened(example: Example, data: Roughener, level: float) -> Example:
    inputs = data.roughened(example.inputs[None], example.labels[None], np.array([level]))
    return example._replace(inputs=inputs[0])


def _calibrate(
    held_out: Sequence[tuple[Example, _Member]],
    activities: Sequence[str],
    rate_hz: float,
    rng: np.random.Generator,
) -> Calibration:
    heard, frames = [], 0
    for index in rng.permutation(len(held_out)).tolist():
        if frames < _FRAMES_TUNED:
            example, member = held_out[index]
            heard.append(_hear(example, member, 1 / rate_hz))
            frames += len(heard[-1].labels)
    network, filtered, labels = map(np.concatenate, zip(*(h[:3] for h in heard), strict=True))

    def log_loss(weights: Floats) -> float:
        pooled = Calibration(*weights).pooled(network, filtered)
        return float(-np.log(pooled[np.arange(len(labels)), labels] + 1e-12).mean())

    fit = minimize(log_loss, (0.8, 0.1), bounds=((0.1, 1.2), (0, 0.5)), options={"ftol": 1e-4})
    calibration = Calibration(*fit.x.tolist())
    pooled = [calibration.pooled(h.network, h.filtered) for h in heard]
    background = background_among(activities)

    def worth(patience_s: float) -> float:
        scores = []
        for probabilities, h in zip(pooled, heard, strict=True):
            announcer = Announcer(h.order, patience_s)
            said = np.array([announcer.step(row, 1 / rate_hz) for row in probabilities])
            edit = edit_score(said, h.labels, background)
            scores.append(np.mean(said == h.labels) + _EDIT_WORTH * edit)
        return float(np.mean(scores))

    return calibration._replace(patience_s=max(_PATIENCES_S, key=worth))


def _hear(example: Example, member: _Member, period_s: float) -> _Heard:
    priors = member.priors
    network = member.lstm.probabilities(example.inputs).astype(float) + LEAST_PROBABILITY
    mass, filtered = priors.anywhere(), []
    for probabilities in network:
        mass = priors.heard(priors.flow(mass, period_s).prior, probabilities, period_s)
        filtered.append(mass.sum(axis=0))
    return _Heard(network, np.array(filtered), example.labels, priors.order)
