"""Choosing the few timelines that stand for many rollouts.

The choice is greedy: each next timeline is the one that most improves how well the rollouts are
matched by their best timeline. A match is the mean recall of a rollout's activities, so that a
short step counts as much as a long one.
"""

from __future__ import annotations

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.settings import Sampling
from anticipation_ros.models.forecaster.rollouts import Rollouts

_CANDIDATES = 128
_REFERENCES = 512  # The rollouts whose matches are counted.
# Shares of the horizon. Rollouts are compared between these, so most finely in the near future.
_EDGES = np.append(0, np.geomspace(1 / 128, 1, 32)).astype(np.float32)
_MIDDLES, _WIDTHS = (_EDGES[1:] + _EDGES[:-1]).astype(float) / 2, np.diff(_EDGES)
# The references take turns to look at these shares of their own future, since it is the near future
# of a short task and the far future of a long one that tells timelines apart.
_LOOKS = np.resize([0.125, 0.25, 0.5, 0.75, 0.125, 0.25, 0.5, 1.0], _REFERENCES)
_GLIMPSE, _LEAST_SEEN = np.float32(1e-11), np.float32(1e-6)  # What is not seen is worth nothing.
_POINTS = 236  # Of a perfect match. Rounding adds at most 16.


def cover(rollouts: Rollouts, sampling: Sampling) -> tuple[Ints, Ints]:
    """Return the chosen rollouts, and for each of all R the place of the one that stands for it."""
    count = len(rollouts.labels)
    if count <= sampling.timelines:
        return np.arange(count), np.arange(count)
    size = int(rollouts.labels[0, -1]) + 1  # Every rollout closes with the highest label.
    narrow = rollouts._replace(labels=rollouts.labels.astype(np.min_scalar_type(size)))
    labels = narrow.at(_MIDDLES * sampling.horizon_s).T.copy()  # (times, R)
    candidates = _spaced(count, max(_CANDIDATES, 2 * sampling.timelines))
    references = _spaced(count, _REFERENCES)
    ends_s = rollouts.ends_s.take(references, 0)
    last_s = ends_s[np.arange(len(references)), (ends_s == np.inf).argmax(axis=1) - 1]
    looks = np.minimum(last_s / sampling.horizon_s, 1) * _LOOKS[: len(references)]
    seen = np.clip(looks.astype(np.float32) - _EDGES[:-1, None], _GLIMPSE, _WIDTHS[:, None])
    matches = _recalls(labels.take(candidates, 1), labels.take(references, 1), seen, size)

    places = np.zeros(sampling.timelines, int)
    for turn in range(sampling.timelines):
        gains = matches.sum(axis=1, dtype=np.uint16)
        gains[places[:turn]] = 0
        places[turn] = place = gains.argmax()
        # Each row now holds the best matches if that candidate were chosen next.
        np.maximum(matches, matches[place].copy(), out=matches)

    chosen = candidates[places]
    shown = labels.take(chosen, 1)[..., None]
    stands_for = np.concatenate(
        [
            (shown == labels[:, None, first : first + _REFERENCES])  # In blocks, to bound memory.
            .view(np.uint8)
            .sum(axis=0, dtype=np.uint8)
            .argmax(axis=0)
            for first in range(0, count, _REFERENCES)
        ]
    )
    stands_for[chosen] = np.arange(len(chosen))
    return chosen, stands_for


def _spaced(count: int, most: int) -> Ints:
    return np.arange(min(count, most)) * count // min(count, most)


def _recalls(candidates: Ints, references: Ints, seen: Floats, size: int) -> Ints:
    """Return (candidates, references) of 1 to 127, from their labels by time.

    `seen` says how much of each time a reference looks at. Small integers make this three times as
    quick as floats, and a candidate's sum over all references still fits in 16 bits.
    """
    times, count = references.shape
    references, columns = references.astype(int), np.arange(count)
    own = references + size * columns
    worth = seen / np.bincount(own.ravel(), seen.ravel()).take(own).astype(np.float32).clip(
        _LEAST_SEEN
    )
    points = (worth * (_POINTS / worth.sum(axis=0)) + 0.5).astype(np.uint8)
    # One row for each (time, label) that a candidate shows; row 0 takes all others.
    offsets, rows = size * np.arange(times)[:, None], np.zeros(size * times, int)
    rows[shown := candidates + offsets] = 1
    rows *= rows.cumsum()
    earned = np.zeros((rows.max() + 1, count), np.uint8)
    earned.ravel()[(rows * count).take(references + offsets) + columns] = points
    totals = np.zeros((candidates.shape[1], count), np.uint8)
    for by_candidate in rows[shown]:
        totals += earned.take(by_candidate, 0)
    return (totals // 2 + 1).astype(np.uint16)
