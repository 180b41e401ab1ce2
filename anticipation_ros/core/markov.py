"""A Markov chain of activities, with each one's mean length.

It is the baseline that a forecaster must beat, and the course of a model with no default one.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import ClassVar

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.course import Context, Tables
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary

EDGE = ""  # Before the first activity, and after the last.
_USUAL_S, _SPREAD = 10.0, 0.7  # Of a length of which nothing is known.
_PHASES = 3  # Of a step, so that one which has gone on for long is likelier to end.


@dataclass(frozen=True)
class MarkovChain:
    """Its fields are plain JSON."""

    tasks: ClassVar[tuple[str, ...]] = ()
    activities: Sequence[str]
    counts: Mapping[str, Mapping[str, float]]  # How often each activity was followed by each.
    mean_s: Mapping[str, float]

    @classmethod
    def fit(cls, recordings: Iterable[Recording]) -> MarkovChain | None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        lengths_s = defaultdict(list)
        for recording in (r for r in recordings if r.activities):
            names = [
                EDGE,
                *(s.activity for s in recording.activities),
                *[EDGE] * recording.finished,
            ]
            for one, other in pairwise(names):
                counts[one][other] += 1
            for segment in recording.activities:
                lengths_s[segment.activity].append(segment.duration_s)
        mean_s = {name: round(fmean(values), 3) for name, values in lengths_s.items()}
        plain = {name: dict(row) for name, row in counts.items()}
        return cls(sorted(mean_s), plain, mean_s) if mean_s else None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.activities)

    @cached_property
    def order(self) -> Floats:
        """(A + 1, A + 1), where A is the start and the end. A row with no count is even."""
        places = {name: place for place, name in enumerate((*self.vocabulary, EDGE))}
        counts = np.zeros((len(places), len(places)))
        counts[:, : len(self.vocabulary.own)] = 1e-6
        for one, row in self.counts.items():
            counts[places[one], [places[other] for other in row]] = list(row.values())
        np.fill_diagonal(counts, 0)
        counts[:, -1] += 1e-12
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    @cached_property
    def lengths_s(self) -> Floats:
        usual_s = fmean(self.mean_s.values()) if self.mean_s else _USUAL_S
        return np.array([max(self.mean_s.get(name, usual_s), 0.05) for name in self.vocabulary])

    @cached_property
    def tables(self) -> Tables:
        count = len(self.vocabulary)
        steps = np.arange(count) < len(self.vocabulary.own)
        median_s = self.lengths_s * np.exp(-(_SPREAD**2) / 2)
        return Tables(
            np.ones(1), steps[None], median_s[None], np.full(count, _SPREAD), np.ones(count)
        )

    def following(self, contexts: Sequence[Context]) -> Floats:
        return self.order[[context.last for context in contexts]]


class ChainForecaster:
    """What a chain expects at some times ahead. Lengths are Erlang distributed about the means."""

    def __init__(self, chain: MarkovChain, ahead_s: Sequence[float]) -> None:
        from scipy.linalg import expm  # Slow to import, and the nodes do without it.

        self.vocabulary, self._rates = chain.vocabulary, _PHASES / chain.lengths_s
        rates = np.repeat(self._rates, _PHASES)
        flows = np.diag(np.append(-rates, 0)) + np.diag(rates, 1)  # The last state is the end.
        flows[_PHASES - 1 :: _PHASES, ::_PHASES] = self._rates[:, None] * chain.order[:-1]
        # (states, activities + 1): from each state, what is under way so much later.
        later = np.repeat(np.eye(len(chain.order)), _PHASES, axis=0)[: len(flows)]
        self._tables = np.zeros((len(ahead_s), *later.shape))
        for row, step_s in enumerate(np.diff(ahead_s, prepend=0)):
            self._tables[row] = later = expm(flows * step_s) @ later

    def forecast(self, activity: str, elapsed_s: float) -> Floats:
        """Return (times, activities + 1), where the last column is the task being over."""
        place = self.vocabulary.index(activity if activity in self.vocabulary else UNKNOWN)
        passed = self._rates[place] * (elapsed_s if 0 < elapsed_s < np.inf else 0.0)
        phases = np.cumprod([1, *(passed / np.arange(1, _PHASES))])
        tables = self._tables[:, place * _PHASES : (place + 1) * _PHASES]
        return np.asarray(phases @ tables / phases.sum())
