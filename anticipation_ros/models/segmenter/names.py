"""Recognises steps by comparing a frame's embedding with those of their names.

Recordings add to that step by step, as the direction in which a step's frames lie.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats

SCALE = 112.0  # SigLIP's own, from a cosine to a logit.
_SCENE_SHARE = 0.7  # Of a name's running mean, which is mostly what the scene always shows.
_MEMORY_S = 180.0
_PRIOR_S = 2.0  # The scores' spread starts as if from this long of a spread of 1.
_NEUTRAL = 0.4  # The score of a frame that says nothing.
_MOST_ELSEWHERE = 30.0
_ELSEWHERE_SLOPE = 8.0


class Names(NamedTuple):
    """Of A activities, in a space of D numbers."""

    steps: Floats  # (A, D): each name's own direction, or zeros
    examples: Floats  # (A, D): that of its recorded frames, as long as they count, or zeros
    task: Floats  # (any, D): sentences that fit someone at work on the task
    elsewhere: Floats  # (any, D): sentences that fit other scenes


class NamesSession:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._shares = np.linalg.norm(names.examples, axis=1)
        self._named = names.steps.any(axis=1)
        self._mean, self._squares, self._seen_s = np.zeros(names.steps.shape[1]), np.ones(2), 0.0

    def scores(self, embedding: Floats, elapsed_s: float) -> Floats:
        """Return (2, A) log-likelihoods, up to a factor.

        The first row is of each step being under way, and lastly of anything else. The second is
        of its things being in view at all.
        """
        names, (whole, views) = self._names, embedding.astype(np.float32).reshape(2, -1)
        away = SCALE * float((names.elsewhere @ whole).max() - (names.task @ whole).max())
        scores, in_view = np.full(len(names.steps), _NEUTRAL), np.zeros(len(names.steps))
        if away < 0:  # Another room must not count as what this scene always shows.
            self._seen_s = min(self._seen_s + elapsed_s, _MEMORY_S)
            self._mean += (views - self._mean) * elapsed_s / self._seen_s
            by_name = SCALE * names.steps @ (views - _SCENE_SHARE * self._mean)
            in_view = SCALE * names.steps @ views
            by_example = SCALE * names.examples @ (views - self._mean)
            squares = (
                by_name @ by_name / max(1, self._named.sum()),
                by_example @ by_example / (self._shares @ self._shares + 1e-9),
            )
            self._squares += (squares - self._squares) * elapsed_s / (self._seen_s + _PRIOR_S)
            spreads = np.sqrt(self._squares + 1e-6)
            # Both are standard scores where the step is not under way, and so is their mix.
            mix = by_name / spreads[0] + by_example / spreads[1]
            sizes = np.sqrt(self._named + self._shares**2)
            # A high score speaks for a step, but a low one may only mean that its object is hidden.
            fits = np.logaddexp(0, 2 * mix / np.maximum(sizes, 1) - 1)
            scores = np.where(sizes > 0, fits, _NEUTRAL)
        scores[-1] = _NEUTRAL + np.clip(_ELSEWHERE_SLOPE * away, -_MOST_ELSEWHERE, _MOST_ELSEWHERE)
        return np.array([scores, in_view])
