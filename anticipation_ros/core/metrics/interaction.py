"""Scores of sub-activities and affordances, and what it means that an object is handled."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.timeline import Segment, segment_at
from anticipation_ros.core.vocabulary import UNKNOWN

RESTING = ("stationary", "idle", "none", "null", "resting", "static", "untouched")
# Something is done to such an object, but it is neither reached for nor moved.
PASSIVE = ("containable", "pourto", "cleanable", "target")


def resting_among(affordances: Iterable[str]) -> str | None:
    """Return the name for an object that is left alone. Without one, handling cannot be told."""
    return next((name for name in affordances if name.lower() in RESTING), None)


def is_handled(affordance: str) -> bool:
    return affordance.lower() not in RESTING + PASSIVE


def handled(affordances: Sequence[Segment], times_s: Floats, window_s: float = 0.0) -> Ints:
    """Return 1 if the object is handled within `window_s` of each time, else 0. -1: not known.

    A window that is labelled in part is not known even if that part shows handling: keeping only
    those would bias the truth towards 1.
    """
    affordances = [segment for segment in affordances if segment.activity != UNKNOWN]
    if not affordances:
        return np.full(len(times_s), -1)
    first, last = segment_at(affordances, times_s), segment_at(affordances, times_s + window_s)
    ends_s = np.array([segment.end_s for segment in affordances])
    starts_s = np.array([segment.start_s for segment in affordances])
    gaps = np.cumsum([0, *(starts_s[1:] - ends_s[:-1] > 1e-3)])
    count = np.cumsum([0, *(is_handled(segment.activity) for segment in affordances)])
    known = (first >= 0) & (last >= 0) & (gaps[first] == gaps[last])
    return np.where(known, count[last + 1] > count[first], -1)


def confusion(truth: Ints, predicted: Ints, classes: int) -> Ints:
    """Return counts of (true class, predicted class), which pool by adding. -1 is not labelled."""
    known = truth >= 0
    pairs = truth[known] * classes + predicted[known]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def macro_f1(counts: Ints | Floats, without: int | None = None) -> float:
    """Return the mean F1, 0 to 1, of the classes that occur in a `confusion` or are predicted.

    The class `without` has no part in the mean, but mistaking it for another still counts.
    """
    *_, f1s = _by_class(counts, without)
    return float(f1s.mean()) if len(f1s) else math.nan


def f1_of_means(counts: Ints) -> float:
    """Return the F1 of the mean precision and the mean recall, as some papers report it."""
    precision, recall, _ = (scores.mean() for scores in _by_class(counts, None))
    return float(2 * precision * recall / (precision + recall)) if recall else 0.0


def weighted_f1(counts: Ints) -> float:
    """Return the mean F1, with each class weighted by how often it occurs."""
    true = counts.sum(axis=1)
    *_, f1s = _by_class(counts, None)
    return float(np.average(f1s, weights=true[true + counts.sum(axis=0) > 0]))


def _by_class(counts: Ints | Floats, without: int | None) -> Floats:
    """Return (3, classes): precision, recall and F1."""
    # Not scikit-learn's, whose import alone takes as long as scoring a minute of tracks.
    right, said, true = counts.diagonal(), counts.sum(axis=0), counts.sum(axis=1)
    scored = said + true > 0
    if without is not None:
        scored[without] = False
    totals = np.array([said, true, (said + true) / 2])
    return np.asarray(right / np.where(totals > 0, totals, 1))[:, scored]
