"""Holding people out."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from anticipation_ros.core.recording import Recording, groups_of

FOLDS = 4


def held_apart[T, K: Hashable](
    items: Sequence[T], keys: Sequence[K], key: K
) -> tuple[list[T], list[T]]:
    """Return the items that have another key, and those that have this one."""
    pairs = list(zip(items, keys, strict=True))
    return [item for item, k in pairs if k != key], [item for item, k in pairs if k == key]


def folds(
    recordings: Sequence[Recording], count: int, seed: int
) -> list[tuple[list[Recording], list[Recording]]]:
    """Return (kept, held-out) pairs that hold out each person once, or else each recording.

    There are fewer pairs if there are fewer groups, and none for a single recording.
    """
    names, groups = np.unique(groups_of(recordings).names, return_inverse=True)
    count = min(count, len(names))
    if count < 2:
        return []
    fold_of = (np.random.default_rng(seed).permutation(len(names)) % count)[groups].tolist()
    return [held_apart(recordings, fold_of, fold) for fold in range(count)]
