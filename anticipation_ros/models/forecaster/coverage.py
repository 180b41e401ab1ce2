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
_EDGES = np.append(0, np.geomspace(1 / 128, 1, 32))
# The references take turns to look at these shares of their own future, since it is the near future
# of a short task and the far future of a long one that tells timelines apart.
_LOOKS = np.array([0.125, 0.25, 0.5, 0.75, 0.125, 0.25, 0.5, 1.0])


def cover(rollouts: Rollouts, sampling: Sampling) -> tuple[Ints, Ints]:
    """Return the chosen rollouts, and for each of all R the place of the one that stands for it."""
    count = len(rollouts.labels)
    if count <= sampling.timelines:
        return np.arange(count), np.arange(count)
    edges_s = _EDGES * sampling.horizon_s
    labels = rollouts.at((edges_s[1:] + edges_s[:-1]) / 2)  # (R, times)
    candidates = _spaced(count, max(_CANDIDATES, 2 * sampling.timelines))
    references = _spaced(count, _REFERENCES)
    ends_s = rollouts.ends_s[references]
    left_s = np.minimum(np.where(ends_s < np.inf, ends_s, 0).max(axis=1), sampling.horizon_s)
    looks_s = left_s * _LOOKS[np.arange(len(references)) % len(_LOOKS)]
    seen_s = np.clip(looks_s[:, None] - edges_s[:-1], 1e-9, np.diff(edges_s))
    # Squared, since one close match is worth more than two loose ones.
    matches = _recalls(labels[candidates], labels[references], seen_s) ** 2

    places, ones = np.zeros(sampling.timelines, int), np.ones(len(references), np.float32)
    for turn in range(sampling.timelines):
        gains = matches @ ones
        gains[places[:turn]] = -1
        places[turn] = gains.argmax()
        # Each row now holds the best matches if that candidate were chosen next.
        np.maximum(matches, matches[places[turn]].copy(), out=matches)

    chosen, by_time = candidates[places], np.ascontiguousarray(labels.T, np.int16)
    stands_for = np.concatenate(
        [
            (by_time[:, chosen, None] == block[:, None]).sum(axis=0, dtype=np.uint8).argmax(axis=0)
            for block in np.array_split(
                by_time, -(-count // _REFERENCES), axis=1
            )  # To bound memory.
        ]
    )
    stands_for[chosen] = np.arange(len(chosen))
    return chosen, stands_for


def _spaced(count: int, most: int) -> Ints:
    return np.arange(min(count, most)) * count // min(count, most)


def _recalls(candidates: Ints, references: Ints, seen_s: Floats) -> Floats:
    """Return (candidates, references), of labels by time and the seconds that each one sees."""
    size, times = max(candidates.max(), references.max()) + 1, candidates.shape[1]
    own = references + size * np.arange(len(references))[:, None]
    worth = seen_s / (np.bincount(own.ravel(), seen_s.ravel())[own] + 1e-4)
    worth /= worth.sum(axis=1, keepdims=True)
    # One column for each (time, label) that a candidate shows; column 0 takes all others.
    offsets, columns = size * np.arange(times), np.zeros(size * times, int)
    columns[candidates + offsets] = 1
    columns *= columns.cumsum()
    shows = np.zeros((len(candidates), columns.max() + 1), np.float32)
    wants = np.zeros((len(references), shows.shape[1]), np.float32)
    for table, labels, values in (
        (shows, candidates, 1),
        (wants, references, worth.astype(np.float32)),
    ):
        firsts = np.arange(0, table.size, table.shape[1])[:, None]
        table.ravel()[columns[labels + offsets] + firsts] = values
    return shows @ wants.T
