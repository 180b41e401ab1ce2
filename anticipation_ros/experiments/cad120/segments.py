"""Table I's protocol: leave one subject out, with a step for each labelled segment."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.interaction import confusion, macro_f1
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.experiments.cad120.generation import SAMPLES, generate
from anticipation_ros.experiments.cad120.training import (
    CLASSES,
    Method,
    fit_segments,
    fit_srnn,
    inputs,
    targets,
    to_batch,
    with_fewer_labels,
)
from anticipation_ros.io.cad120_segments import Segmented
from anticipation_ros.models.common.folds import held_apart
from anticipation_ros.models.interaction.svrnn import Svrnn
from anticipation_ros.models.interaction.training.network import Batch, predict, seeded

COLUMNS = (0, 2, 1, 3)  # Table I's order, of the fields of `Logits`.


class Fold(NamedTuple):
    subject: str
    train: Sequence[Segmented]
    test: Sequence[Segmented]


class Guesses(NamedTuple):
    """A method's labels for one fold: `<run>.<field>` is (samples, steps, videos, entities).

    The runs are `samples`, `past_labels` and `final`, which has a single sample.
    """

    fold: Fold
    arrays: Arrays

    def confusions(self, run: str) -> list[list[Ints]]:
        """Return those of each sample, in each of Table I's columns."""
        truths = targets(to_batch(self.fold.test))
        return [
            [
                confusion(truths[field].ravel(), sample.ravel(), len(CLASSES[field // 2]))
                for sample in self.arrays[f"{run}.{field}"].astype(int)
            ]
            for field in COLUMNS
        ]

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Yield subject, video, step, entity, task, truth and prediction, of the final run."""
        for field, truths in enumerate(targets(to_batch(self.fold.test))):
            names, task = CLASSES[field // 2], ("detection", "anticipation")[field % 2]
            for column, step, slot in np.argwhere(truths.swapaxes(0, 1) >= 0).tolist():
                at = step, column, slot
                where = self.fold.subject, self.fold.test[column].video, step + 1
                said = names[self.arrays[f"final.{field}"][0][at]]
                yield *where, slot + 1 if field > 1 else "human", task, names[truths[at]], said


def subject_folds(videos: Sequence[Segmented]) -> list[Fold]:
    subjects = [video.subject for video in videos]
    return [Fold(s, *held_apart(videos, subjects, s)) for s in sorted(set(subjects))]


def table_row(
    folds: Sequence[Guesses], run: str, score: Callable[[Ints], float] = macro_f1
) -> list[float]:
    """Average a score over the samples and then the folds, in percent."""
    scores = [[np.mean(list(map(score, column))) for column in g.confusions(run)] for g in folds]
    return [100 * float(value) for value in np.mean(scores, axis=0)]


def run_method(name: str, method: Method, fold: Fold, seed: int, cache: Path) -> Guesses:
    """Train an SVRNN. `final` averages the members, or a lone network's samples."""

    def compute() -> Arrays:
        train, batch = _prepared(method, fold)
        networks = [
            fit_segments(method, train, seed * method.members + n) for n in range(method.members)
        ]
        chances = partial(_chances, batch, _favours(train, method.tilt))
        with seeded(seed) as random:
            samples, told = (
                [chances(networks[0], sample=True, past_labels=past) for _ in range(SAMPLES)]
                for past in (False, True)
            )
            final = samples
            if method.members > 1:
                final = [chances(network) for network in networks]
                told = [_mean([chances(network, past_labels=True) for network in networks])]
            return {
                **_labels("samples", samples),
                **_labels("final", [_mean(final)]),
                **_labels("past_labels", told),
                **generate(networks[0], batch, random),
            }

    return _kept(name, fold, (method, seed), cache, compute)


def run_srnn(method: Method, fold: Fold, seed: int, cache: Path) -> Guesses:
    def compute() -> Arrays:
        train, batch = _prepared(method, fold)
        outputs = fit_srnn(method, train, seed)([torch.tensor(x).flatten(1, 2) for x in batch.x])
        pairs = zip(outputs, targets(batch), strict=True)
        return _labels("final", [[y.detach().numpy().reshape(*t.shape, -1) for y, t in pairs]])

    return _kept("s-rnn", fold, (method, seed), cache, compute)


def run_with_fewer_labels(
    method: Method, share: float, fold: Fold, seed: int, cache: Path
) -> Guesses:
    def compute() -> Arrays:
        train, batch = _prepared(method, fold)
        train = with_fewer_labels(train, share, seed)
        network = fit_segments(method, train, seed)
        return _labels("final", [_chances(batch, _favours(train, method.tilt), network)])

    return _kept("fewer-labels", fold, (method, share, seed), cache, compute)


def _prepared(method: Method, fold: Fold) -> tuple[list[Segmented], Batch]:
    return inputs(method, fold.train, fold.train), to_batch(inputs(method, fold.test, fold.train))


def _favours(train: Sequence[Segmented], tilt: float) -> list[Floats]:
    """A mean over classes is best served by naming the rare ones a little too readily."""
    return [
        (np.bincount(t[t >= 0], minlength=len(CLASSES[field // 2])) + 1).astype(np.float32) ** -tilt
        for field, t in enumerate(targets(to_batch(train)))
    ]


def _chances(batch: Batch, favours: Sequence[Floats], network: Svrnn, **how: bool) -> list[Floats]:
    logits, _ = predict(network, batch, **how)
    return [softmax(part, axis=-1) * favour for part, favour in zip(logits, favours, strict=False)]


def _mean(samples: Sequence[Sequence[Floats]]) -> list[Floats]:
    return [np.mean(field, axis=0) for field in zip(*samples, strict=True)]


def _labels(run: str, samples: Sequence[Sequence[Floats]]) -> Arrays:
    """The last class is the end, which can be anticipated but is never there to be detected."""
    return {
        f"{run}.{index}": np.stack(field)[..., : None if index % 2 else -1].argmax(-1).astype("u1")
        for index, field in enumerate(zip(*samples, strict=True))
    }


def _kept(
    name: str, fold: Fold, how: object, cache: Path, compute: Callable[[], Arrays]
) -> Guesses:
    digest = hashlib.sha256()
    for video in (*fold.train, *fold.test):
        for array in (video.human, video.objects, video.sub_activities, video.affordances):
            digest.update(array.tobytes())
    key = digest.hexdigest(), how
    return Guesses(fold, cached(cache, f"{name}-{fold.subject}", key, compute))
