"""Fits the default recogniser: LSTMs of everyone, and others that each leave some people out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from sklearn.cluster import KMeans

from anticipation_ros.core.parts import Source
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.segmenter.image_text import unit
from anticipation_ros.models.segmenter.network import Ensemble
from anticipation_ros.models.segmenter.recurrent import (
    SMOOTHING_S,
    Exemplars,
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
_EXEMPLARS, _CLUSTERED_FRAMES = 64, 1000  # Of each activity.


class Outcome(NamedTuple):
    recogniser: Recogniser
    # For each fold: a recogniser that has not seen some people, and their examples.
    held_out: list[tuple[Recogniser, list[Example]]]


class _Member(NamedTuple):
    lstm: Lstm
    data: Augmenter
    centre: Callable[[Example], Example]

    def accuracy(self, examples: Sequence[Example]) -> float:
        said = (self.lstm.probabilities(self.centre(e).inputs).argmax(axis=1) for e in examples)
        right = [labels == e.labels for labels, e in zip(said, examples, strict=True)]
        return float(np.concatenate(right).mean())


def fit_default(
    training_set: TrainingSet, source: Source, rate_hz: float, options: Options, device: str
) -> Outcome:
    activities, rng = training_set.activities, np.random.default_rng(options.seed)
    augmentation = FEATURES if source == "features" else SENSORS

    def member(examples: Sequence[Example], mean_share: float) -> _Member:
        centre = partial(_centred, share=mean_share, rate_hz=rate_hz)
        data = Augmenter(list(map(centre, examples)), len(activities), augmentation, rate_hz, rng)
        return _Member(train_lstm(data, len(activities), device), data, centre)

    def recogniser(members: Sequence[_Member], examples: Sequence[Example]) -> RecurrentRecogniser:
        layers = zip(*(member.lstm.exported() for member in members), strict=True)
        ensemble, data = Ensemble(*map(np.concatenate, layers)), members[0].data
        frames = np.bincount(data.labels, minlength=len(activities)) + 0.01 * len(
            data.labels
        ) / len(activities)
        exemplars = _exemplars(examples, training_set, source, rate_hz)
        shares = frames / frames.sum()
        return RecurrentRecogniser(activities, rate_hz, ensemble, shares, exemplars, means[0])

    held_out: list[tuple[Recogniser, list[Example]]] = []
    means = [_MEAN_SHARE, 0.0] if training_set.folds else [0.0]
    if source == "features":
        means = [_FEATURES_MEAN_SHARE]
    for kept, held in training_set.folds:
        tried = {share: member(kept, share) for share in means}
        means = [max(tried, key=lambda share: tried[share].accuracy(held))]
        blind = tried[means[0]]
        if source == "features" and options.fitted_features:
            # Holding people out does not hold them out of the network that made the features.
            held = [_augmented(example, blind.data) for example in held]
        held_out.append((recogniser([blind], kept), held))
    members = [member(training_set.examples, means[0]) for _ in range(_MEMBERS)]
    return Outcome(recogniser(members, training_set.examples), held_out)


def _centred(example: Example, share: float, rate_hz: float) -> Example:
    if not share:
        return example
    return example._replace(inputs=np.array(list(map(RunningMean(share, rate_hz), example.inputs))))


def _augmented(example: Example, data: Augmenter) -> Example:
    inputs = data.augmented(example.inputs[None], example.labels[None], np.ones(1))
    return example._replace(inputs=inputs[0])


def _exemplars(
    examples: Sequence[Example], training_set: TrainingSet, source: Source, rate_hz: float
) -> Exemplars:
    # What moves in an image is mostly the person, whose clothes the running mean takes off.
    centring, columns = _MEAN_SHARE * (source == "images"), training_set.compared
    rate, labels = min(1, 1 / (rate_hz * SMOOTHING_S)), np.concatenate([e.labels for e in examples])
    inputs = (_centred(example, centring, rate_hz).inputs[:, columns] for example in examples)
    smooth = unit(np.concatenate([lfilter([rate], [1, rate - 1], some, axis=0) for some in inputs]))
    exemplars = np.zeros((len(training_set.activities), _EXEMPLARS, len(columns)), np.float32)
    for label in np.unique(labels):
        frames = smooth[labels == label]
        frames = np.unique(frames[:: 1 + len(frames) // _CLUSTERED_FRAMES].round(3), axis=0)
        if len(frames) > 2 * _EXEMPLARS:
            frames = KMeans(_EXEMPLARS, n_init=1, random_state=0).fit(frames).cluster_centers_
        exemplars[label] = unit(frames[np.linspace(0, len(frames) - 1, _EXEMPLARS).astype(int)])
    return Exemplars(columns, np.array([centring]), exemplars)
