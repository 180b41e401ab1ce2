"""Stated probabilities beside how often things then happened, as sums that do not grow."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from anticipation_ros.core.metrics.anticipation import BINS, calibration_error, reliability

# Most activities are ruled out most of the time. Counting those easy cases would make any
# forecaster look well calibrated, so they count only when they happen after all.
RULED_OUT = 0.01


class Bin(NamedTuple):
    stated: float
    happened: float
    cases: int


class Reliability:
    def __init__(self) -> None:
        self._table = np.zeros((3, BINS))
        self._surprises = 0

    def add(self, probabilities: ArrayLike, outcomes: ArrayLike) -> None:
        """Count each pair whose probability is not NaN."""
        stated, happened = np.ravel(probabilities), np.ravel(outcomes).astype(bool)
        open_cases = stated >= RULED_OUT
        self._table += reliability(stated[open_cases], happened[open_cases])
        self._surprises += int(happened[stated < RULED_OUT].sum())

    @classmethod
    def pooled(cls, parts: Iterable[Reliability]) -> Reliability:
        whole = cls()
        for part in parts:
            whole._table += part._table
            whole._surprises += part._surprises
        return whole

    @property
    def bins(self) -> list[Bin]:
        return [Bin(p / n, y / n, int(n)) for n, p, y in self._table.T.tolist() if n]

    @property
    def error(self) -> float:
        return calibration_error(self._table)

    @property
    def surprises(self) -> float:
        """The share of the things that happened that had been ruled out."""
        return share(self._surprises, self._surprises + self._table[2].sum())


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
