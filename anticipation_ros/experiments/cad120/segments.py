"""Table I's protocol: leave one subject out, with a step for each labelled segment."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.interaction import confusion, macro_f1
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.experiments.cad120.batches import (
    CLASSES,
    inputs,
    targets,
    to_batch,
    with_fewer_labels,
)
from anticipation_ros.experiments.cad120.generation import SAMPLES, generate
from anticipation_ros.experiments.cad120.training import (
    Method,
    fit_self_taught,
    fit_srnns,
    fit_svrnns,
)
from anticipation_ros.io.cad120_segments import Segmented
from anticipation_ros.models.common.folds import held_apart
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.interaction.svrnn import Svrnn
from anticipation_ros.models.interaction.training.descent import seeded
from anticipation_ros.models.interaction.training.network import Batch, favoured, predict

COLUMNS = (0, 2, 1, 3)  # Table I's order, of the fields of `Logits`.


class Fold(NamedTuple):
    subject: str
    train: Sequence[Segmented]
    test: Sequence[Segmented]


class Guesses(NamedTuple):
    """A method's labels for one fold: `<run>.<field>` is (samples, steps, videos, entities).

    The runs are such as `samples`, `past_labels` and `final`, which has a single sample.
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


def table_rows(
    seeds: Sequence[Sequence[Guesses]], run: str, score: Callable[[Ints], float] = macro_f1
) -> Floats:
    """Return (seeds, columns): a score's mean over the samples and then the folds, in percent."""
    scores = [
        [[np.mean(list(map(score, column))) for column in g.confusions(run)] for g in folds]
        for folds in seeds
    ]
    return np.asarray(100 * np.mean(scores, axis=1))


class _Trial(NamedTuple):
    """A fold as a method reads it."""

    train: list[Segmented]
    test: Batch
    seed: int


@dataclass(frozen=True)
class Protocol:
    """Each way to run a method returns its guesses for each seed and fold."""

    folds: Sequence[Fold]
    seeds: Sequence[int]
    cache: Path

    def svrnn(self, name: str, method: Method, *, generating: bool = False) -> list[list[Guesses]]:
        """`final` averages the members, or a lone network's samples. The first seed generates."""

        def guess(trial: _Trial, networks: Sequence[Svrnn]) -> Arrays:
            chances = partial(_chances, trial.test, _favours(trial.train, method.tilt))
            with seeded(trial.seed) as random:
                final = samples = chances(networks[0], SAMPLES)
                if method.members > 1:
                    final = [each for network in networks for each in chances(network)]
                    told = [_mean([chances(n, past_labels=True)[0] for n in networks])]
                else:
                    told = chances(networks[0], SAMPLES, past_labels=True)
                generates = generating and trial.seed == self.seeds[0]
                return {
                    **_labels("samples", samples),
                    **_labels("final", [_mean(final)]),
                    **_labels("past_labels", told),
                    **(generate(networks[0], trial.test, random) if generates else {}),
                }

        return self._run(name, method, fit_svrnns, guess, (generating, self.seeds[0]))

    def srnn(self, name: str, method: Method) -> list[list[Guesses]]:
        def guess(trial: _Trial, logits: Callable[[Batch], list[Floats]]) -> Arrays:
            return _labels("samples", [said := logits(trial.test)]) | _labels("final", [said])

        return self._run(name, method, fit_srnns, guess)

    def fewer_labels(
        self, method: Method, share: float, *, self_taught: bool = False
    ) -> list[list[Guesses]]:
        """Each seed keeps other labels.

        The run `favoured` detects as L^U would have it, and `pupil` is the self-taught network's.
        """

        def guess(trial: _Trial, networks: Sequence[Svrnn]) -> Arrays:
            chances = partial(_chances, trial.test, _favours(trial.train, method.tilt))
            (final,), (human, objects) = chances(networks[0]), favoured(networks[0], trial.test)
            return {
                **_labels("final", [final]),
                **_labels("favoured", [[human, final[1], objects, final[3]]]),
                **_labels("pupil", chances(networks[-1])),
            }

        fit = fit_self_taught if self_taught else fit_svrnns
        return self._run("fewer-labels", method, fit, guess, self_taught, share)

    def _run[T](
        self,
        name: str,
        method: Method,
        fit: Callable[[Method, Sequence[Sequence[Segmented]], int], Sequence[T]],
        guess: Callable[[_Trial, T], Arrays],
        how: object = None,
        share: float = 1.0,
    ) -> list[list[Guesses]]:
        """A seed's folds are trained as one stack."""

        def compute(seed: int) -> Arrays:
            trials = []
            for _, train, test in self.folds:
                both = inputs(method.inputs, [*train, *test], train)
                taught = with_fewer_labels(both[: len(train)], share, seed)
                trials.append(_Trial(taught, to_batch(both[len(train) :]), seed))
            fitted = fit(method, [trial.train for trial in trials], seed)
            return {
                f"{index}/{key}": array
                for index, (trial, each) in enumerate(zip(trials, fitted, strict=True))
                for key, array in guess(trial, each).items()
            }

        def kept(seed: int) -> list[Guesses]:
            key = _digest(self.folds), method, how, share, seed
            guesses = [Guesses(fold, {}) for fold in self.folds]
            for path, array in cached(self.cache, name, key, lambda: compute(seed)).items():
                index, _, field = path.partition("/")
                guesses[int(index)].arrays[field] = array
            return guesses

        return [kept(seed) for seed in progress(self.seeds, name)]


def _favours(train: Sequence[Segmented], tilt: float) -> list[Floats]:
    """A mean over classes is best served by naming the rare ones a little too readily."""
    return [
        (np.bincount(t[t >= 0], minlength=len(CLASSES[field // 2])) + 1).astype(np.float32) ** -tilt
        for field, t in enumerate(targets(to_batch(train)))
    ]


def _chances(
    batch: Batch,
    favours: Sequence[Floats],
    network: Svrnn,
    samples: int = 0,
    *,
    past_labels: bool = False,
) -> list[list[Floats]]:
    """Return each sampled trajectory's fields, or without `samples` those of the mean one."""
    count = max(samples, 1)
    copies = (
        [torch.as_tensor(part).repeat_interleave(count, dim=1) for part in pair]
        for pair in batch[:3]
    )
    logits, _ = predict(network, Batch(*copies), sample=samples > 0, past_labels=past_labels)
    fields = [
        softmax(part, axis=-1) * favour for part, favour in zip(logits, favours, strict=False)
    ]
    return [[field[:, sample::count] for field in fields] for sample in range(count)]


def _mean(samples: Sequence[Sequence[Floats]]) -> list[Floats]:
    return [np.mean(field, axis=0) for field in zip(*samples, strict=True)]


def _labels(run: str, samples: Sequence[Sequence[Floats]]) -> Arrays:
    """The last class is the end, which can be anticipated but is never there to be detected."""
    return {
        f"{run}.{index}": np.stack(field)[..., : None if index % 2 else -1].argmax(-1).astype("u1")
        for index, field in enumerate(zip(*samples, strict=True))
    }


def _digest(folds: Sequence[Fold]) -> str:
    digest = hashlib.sha256()
    for video in (video for fold in folds for video in (*fold.train, *fold.test)):
        for array in (video.human, video.objects, video.sub_activities, video.affordances):
            digest.update(array.tobytes())
    return digest.hexdigest()
