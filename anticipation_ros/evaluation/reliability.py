"""Stated probabilities beside how often things then happened, as sums that do not grow."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# The first bin holds what was ruled out. Most activities are, most of the time, and counting
# those easy cases would make any forecaster look well calibrated.
RULED_OUT = 0.01
_EDGES = np.array([RULED_OUT, *np.arange(1, 10) / 10])


class Bin(NamedTuple):
    stated: float
    happened: float
    cases: int


class Reliability:
    def __init__(self) -> None:
        self._sums = np.zeros((3, len(_EDGES) + 1))  # Probabilities, outcomes and cases, by bin.

    def add(self, probabilities: ArrayLike, outcomes: ArrayLike) -> None:
        """Count each pair whose probability is not NaN."""
        stated, happened = np.ravel(probabilities), np.ravel(outcomes)
        known = ~np.isnan(stated)
        bins = np.searchsorted(_EDGES, stated[known], side="right")
        for sums, weights in zip(self._sums, (stated[known], happened[known], None), strict=True):
            sums += np.bincount(bins, weights, len(sums))

    @classmethod
    def pooled(cls, parts: Iterable[Reliability]) -> Reliability:
        whole = cls()
        for part in parts:
            whole._sums += part._sums
        return whole

    @property
    def bins(self) -> list[Bin]:
        return [Bin(p / n, y / n, int(n)) for p, y, n in self._sums.T.tolist() if n]

    @property
    def error(self) -> float:
        """The mean gap between stated and observed frequency, over what was not ruled out."""
        stated, happened, cases = self._sums[:, 1:]
        return share(np.abs(stated - happened).sum(), cases.sum())

    @property
    def surprises(self) -> float:
        """The share of the things that happened that had been ruled out."""
        return share(self._sums[1, 0], self._sums[1].sum())


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
