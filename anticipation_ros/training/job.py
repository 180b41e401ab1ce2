"""What each part's trainer is given and gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from anticipation_ros.core.parts import Part
from anticipation_ros.core.recording import Recording


@dataclass(frozen=True)
class Options:
    method: str = "default"  # or "paper"
    seed: int = 0
    device: str = "auto"
    source: str | None = None  # The segmenter's input. None: the first of features, images, tracks.
    backbone: str | None = None  # A Hugging Face name or a folder. None: the default.


@dataclass(frozen=True)
class Fitted[P: Part]:
    part: P
    scores: Mapping[str, float]  # On held-out groups, with the simple baselines' beside them.
    verdict: str  # One or two plain sentences: can it be trusted, and beside what?


def folds(
    recordings: Sequence[Recording], count: int, seed: int
) -> list[tuple[list[Recording], list[Recording]]]:
    """Return (kept, held-out) pairs that hold out each person once, or else each recording.

    There are fewer pairs if there are fewer groups, and none for a single recording.
    """
    groups = [recording.group for recording in recordings]
    if len(set(groups)) < 2:
        groups = [recording.name for recording in recordings]
    names = sorted(set(groups))
    count = min(count, len(names))
    if count < 2:
        return []
    fold_of = dict(
        zip(names, np.random.default_rng(seed).permutation(len(names)) % count, strict=True)
    )
    return [
        (
            [r for r, group in zip(recordings, groups, strict=True) if fold_of[group] != fold],
            [r for r, group in zip(recordings, groups, strict=True) if fold_of[group] == fold],
        )
        for fold in range(count)
    ]
