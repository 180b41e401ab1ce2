"""Scores of forecasts. Each rests on sums, so that videos and people can be pooled by adding."""

from __future__ import annotations

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints

BINS = 10


def mean_over_classes(right: Floats, total: Floats) -> Floats:
    """Average the recall of the classes that occur, along the last axis."""
    result: Floats = (right / np.where(total > 0, total, 1)).sum(-1) / (total > 0).sum(-1)
    return result


def brier(probabilities: Floats, truth: Ints) -> Floats:
    """Return each row's sum over classes of (probability - truth)²: 0 is perfect, 2 the worst."""
    result: Floats = (probabilities**2).sum(1) - 2 * probabilities[np.arange(len(truth)), truth] + 1
    return result


def with_end(probabilities: Floats) -> Floats:
    """Add to a forecast's grid a column for the task being over."""
    return np.column_stack([probabilities, np.maximum(0, 1 - probabilities.sum(axis=1))])


def reliability(probabilities: Floats, happened: Bools) -> Floats:
    """Return (3, BINS): each bin's claims, their summed probability, and how many came true."""
    claimed = np.ravel(probabilities)
    bins = np.minimum(claimed * BINS, BINS - 1).astype(int)
    sums = (np.ones(len(claimed)), claimed, np.ravel(happened))
    return np.array([np.bincount(bins, values, BINS) for values in sums], float)


def calibration_error(table: Floats) -> float:
    """Return the mean gap between claimed and observed shares, of a `reliability` table."""
    claims, claimed, happened = table
    return float(abs(claimed - happened).sum() / claims.sum()) if claims.any() else float("nan")
