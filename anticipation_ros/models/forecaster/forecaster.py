"""The default forecaster: it draws what has happened, then what will, and sums the rollouts up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import Stored
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.vocabulary import RESERVED, Vocabulary
from anticipation_ros.models.forecaster.course import NetworkCourse
from anticipation_ros.models.forecaster.digest import Digest
from anticipation_ros.models.forecaster.evidence import Evidence, Sketch
from anticipation_ros.models.forecaster.hands import Hands, Prospects
from anticipation_ros.models.forecaster.mistakes import Corrector, Precedents, clues
from anticipation_ros.models.forecaster.network import Weights
from anticipation_ros.models.forecaster.past import Presents
from anticipation_ros.models.forecaster.process import Futures, Process
from anticipation_ros.models.forecaster.rollouts import Rollouts
from anticipation_ros.models.forecaster.runs import Run

# The ways of reading accounts. A share of the rollouts takes each: the accounts as they are told;
# the same with flatter weights; relabelled; and replaced by a loose or a close precedent.
READINGS = TOLD, FLATTENED, CORRECTED, LOOSE, CLOSE = range(5)
_AS_TOLD = np.eye(len(READINGS))[TOLD]
_FLATTENING = 0.25  # The power that weights are raised to.
# As how many independent looks a precedent takes an account.
_TRUST = np.array([0, 0, 0, 1.5, 4.0])
# A known task and the time so far say much by themselves, so there the account counts for less.
_TRUST_WHEN_TOLD = np.array([0, 0, 0, 0.7, 2.5])
_KEPT = 4  # Sets of rollouts. A belief often swings between a few states.
_TASK_LEVELS = 8  # The roots of the tasks' probabilities are rounded to this many.
_TOLD = 0.9  # From this probability on, a task counts as known.


class _Drawn(NamedTuple):
    futures: Futures
    digest: Digest
    shares: Floats  # (READINGS,)
    reading: Ints  # (R,)
    account: Ints  # (R,)
    planned: Floats  # (R,): the mass of that reading of that account, by the rounded weights
    task_shares: Floats  # (T,)


class DefaultForecaster:
    """Beside those of `Process` and `mistakes`, the weights hold the shares of the readings:
    `lone_shares` for a recogniser's single guess, `told_shares` for one whose task is known, and
    `belief_shares` for several accounts.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        weights: Weights,
        tasks: tuple[str, ...] = (),
        hands: Hands | None = None,
    ) -> None:
        self.vocabulary, self.weights, self.tasks, self.hands = vocabulary, weights, tasks, hands
        self._process = Process(weights)
        self._drawn = lru_cache(_KEPT)(self._draw)
        self._corrector = lru_cache(_KEPT)(self._corrector_for)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Worker processes start a new cache.
        return type(self), (self.vocabulary, self.weights, self.tasks, self.hands)

    def store(self) -> Stored:
        config = {"activities": self.vocabulary.own, "tasks": self.tasks}
        names, arrays = self.hands.keep() if self.hands else ({}, {})
        return Stored("default", config | names, {**self.weights, **arrays})

    def course(self) -> NetworkCourse:
        return NetworkCourse(self.vocabulary, self.tasks, self._process)

    def forecast(
        self, history: History, sampling: Sampling, seed: int, outlook: Outlook | None = None
    ) -> Forecast:
        drawn, rollouts, left_s, stretch = self._now(history, sampling, seed)
        weights = rollouts.weights
        if self.hands and outlook:
            stated = all(a.spans and a.spans[-1].certain for a in history.accounts)
            weights = self.hands.weigh(Prospects.of(rollouts, left_s), outlook, stated=stated)
        done = weights @ drawn.futures.done
        shares = np.array(history.shares_of(self.tasks) or drawn.task_shares)[: len(self.tasks)]
        return drawn.digest.forecast(
            left_s, rollouts.elapsed_s, weights, done, stretch, self.tasks, shares
        )

    def rollouts(self, history: History, sampling: Sampling, seed: int) -> Rollouts:
        """Return the futures that a forecast sums up, before the hands weigh them."""
        _, rollouts, left_s, stretch = self._now(history, sampling, seed)
        after_s = rollouts.ends_s - rollouts.ends_s[:, :1]
        return rollouts._replace(ends_s=left_s[:, None] + after_s * stretch[:, None])

    def _now(
        self, history: History, sampling: Sampling, seed: int
    ) -> tuple[_Drawn, Rollouts, Floats, Floats]:
        """Bring drawn rollouts up to date, and return `Process.follow`'s times with them."""
        evidence, stated = Evidence.of(history), frozenset(history.stated_done)
        told = history.shares_of(self.tasks)
        levels = _levels_of(told)
        drawn = self._drawn(evidence.sketches, evidence.slack_s, stated, levels, sampling, seed)
        futures, weights = drawn.futures, drawn.futures.rollouts.weights
        if len(evidence.sketches) > 1:
            masses = _masses(drawn.shares, evidence.weights)[drawn.reading, drawn.account]
            weights = masses / drawn.planned + 1e-6  # No timeline may weigh nothing.
            weights /= weights.sum()
        elapsed_s = np.maximum(futures.rollouts.elapsed_s + evidence.later_s[drawn.account], 0)
        rollouts = futures.rollouts._replace(elapsed_s=elapsed_s, weights=weights)
        return drawn, rollouts, *self._process.follow(futures, elapsed_s)

    def _corrector_for(self, levels: tuple[int, ...]) -> Corrector:
        return Corrector(self.weights, self._process.norms, _shares_of(levels))

    @cached_property
    def _precedents(self) -> Precedents:
        return Precedents(self.weights, self._process.norms)

    def _draw(
        self,
        sketches: tuple[Sketch, ...],
        slack_s: float,
        stated: frozenset[str],
        levels: tuple[int, ...],
        sampling: Sampling,
        seed: int,
    ) -> _Drawn:
        vocabulary = self.vocabulary
        sampling.check_grid(len(vocabulary))
        runs, certain = zip(*(sketch.run(vocabulary) for sketch in sketches), strict=True)
        shares: Floats
        planned: Floats
        if len(runs) == 1 and certain[0].all():  # Nothing is in doubt: the quickest case.
            shares, groups = _AS_TOLD, np.zeros(sampling.rollouts, int)
            planned, reading, account = shares, groups, groups
            presents = Presents.of(runs, self._process.norms).take(account)
        else:
            weights = np.array([sketch.weight for sketch in sketches])
            weights /= weights.sum()
            levels = levels or self._guess_task(runs, certain)
            shares = self._shares(runs, certain, _shares_of(levels))
            planned = _masses(shares, weights).ravel()
            places = (np.arange(sampling.rollouts) + 0.5) * (planned.sum() / sampling.rollouts)
            groups = np.searchsorted(planned.cumsum(), places)
            reading, account = np.divmod(groups, len(runs))
            presents = self._presents(runs, certain, weights, reading, account, levels, seed)

        stated_done = np.array([vocabulary.index(a) for a in stated if a not in RESERVED], int)
        task_shares: Floats = np.ones(1)
        if len(self.tasks) > 1:
            task_shares = self._process.draw_tasks(presents, stated_done, _shares_of(levels), seed)
        futures = self._process.roll(presents, stated_done, sampling.horizon_s, slack_s, seed)
        digest = Digest(futures.rollouts, vocabulary, sampling)
        return _Drawn(futures, digest, shares, reading, account, planned[groups], task_shares)

    def _guess_task(self, runs: Sequence[Run], certain: Sequence[Bools]) -> tuple[int, ...]:
        """Read the task from a lone guess, if training showed how its recogniser errs."""
        if len(runs) > 1 or certain[0].any() or "task_of_guess" not in self.weights:
            return ()
        logits = clues(runs[0], len(self.vocabulary)) @ self.weights["task_of_guess"]
        masses = np.exp(logits - logits.max())
        return _levels_of(masses / masses.sum())

    def _shares(self, runs: Sequence[Run], certain: Sequence[Bools], told: Floats | None) -> Floats:
        if all(facts.all() for facts in certain):
            return _AS_TOLD
        kind = "told" if _is_known(told) else "lone"
        kind = kind if len(runs) == 1 else "belief"
        shares: Floats = self.weights[f"{kind}_shares"].astype(float)
        if shares[LOOSE:].any() and not (
            self._precedents.reach(runs[0].duration_s, told)
            # A precedent could gainsay a fact, and cannot explain an account that names no step.
            and not any(facts.any() for facts in certain)
            and all((run.activities < len(self.vocabulary.own)).any() for run in runs)
        ):
            shares[CORRECTED], shares[LOOSE:] = shares[CORRECTED:].sum(), 0
        return shares

    def _presents(
        self,
        runs: Sequence[Run],
        certain: Sequence[Bools],
        weights: Floats,
        reading: Ints,
        account: Ints,
        levels: tuple[int, ...],
        seed: int,
    ) -> Presents:
        """Return one for each rollout, given its reading, in rising order, and its account."""
        corrected, recalled = np.searchsorted(reading, (CORRECTED, LOOSE))
        presents = [Presents.of(runs, self._process.norms).take(account[:corrected])]
        if corrected < recalled:
            corrector = self._corrector(levels)
            presents.append(corrector.draw(runs, certain, account[corrected:recalled], seed))
        if recalled < len(reading):
            lone_and_told = len(runs) == 1 and _is_known(_shares_of(levels))
            trust = (_TRUST_WHEN_TOLD if lone_and_told else _TRUST)[reading[recalled:]]
            presents.append(self._precedents.draw(runs, weights, _shares_of(levels), trust, seed))
        return Presents.stack(presents)


def _is_known(told: Floats | None) -> bool:
    return told is not None and bool(told.max() >= _TOLD)


def _levels_of(shares: Iterable[float]) -> tuple[int, ...]:
    return tuple(round(_TASK_LEVELS * share**0.5) for share in shares)


def _shares_of(levels: tuple[int, ...]) -> Floats | None:
    """Return the tasks' rounded probabilities, or None if they are not stated."""
    squares = np.square(levels, dtype=float)
    return squares / squares.sum() if len(levels) > 1 else None


def _masses(shares: Floats, weights: Floats) -> Floats:
    """Return (READINGS, accounts). A precedent explains all accounts, and counts as the first."""
    masses = np.zeros((len(READINGS), len(weights)))
    masses[TOLD] = masses[CORRECTED] = weights
    masses[FLATTENED] = weights**_FLATTENING / (weights**_FLATTENING).sum()
    masses[LOOSE:, 0] = 1
    return masses * shares[:, None]
