"""The paper's baseline: n-grams for the next activity, and one Gaussian length for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.models.forecaster.runs import Run


class NGrams:
    """A state is (N, order - 1): the last labels. An unseen context backs off to a shorter one."""

    def __init__(self, runs: Sequence[Run], count: int, order: int) -> None:
        self.count, self._context = count, order - 1
        counts: dict[tuple[int, ...], Floats] = defaultdict(lambda: np.zeros(count))
        for run in runs:
            labels = [count] * self._context + run.activities.tolist()
            for place in range(self._context, len(labels)):
                for size in range(order):
                    counts[tuple(labels[place - size : place])][labels[place]] += 1
        self._next = {context: seen / seen.sum() for context, seen in counts.items()}

        activities = np.concatenate([run.activities for run in runs])
        lengths_s = np.concatenate([run.lengths_s for run in runs])
        samples = [lengths_s[activities == activity] for activity in range(count)]
        self._mean_s = np.array([(s if len(s) else lengths_s).mean() for s in samples])
        self._deviation_s = np.array([(s if len(s) else lengths_s).std() for s in samples])

    def start(self, activities: Ints, lengths_s: Floats) -> Ints:
        return np.append([self.count] * self._context, activities)[None, -self._context :]

    def take(self, state: Ints, rows: Ints) -> Ints:
        return state[rows]

    def add(self, state: Ints, activity: Ints, length_s: Floats) -> Ints:
        return np.column_stack([state[:, 1:], activity])

    def action(self, state: Ints) -> Floats:
        return np.array([self._after(tuple(context)) for context in state.tolist()])

    def length(self, state: Ints, activity: Ints) -> tuple[Floats, Floats]:
        return self._mean_s[activity], self._deviation_s[activity]

    def _after(self, context: tuple[int, ...]) -> Floats:
        while context not in self._next:
            context = context[1:]
        return self._next[context]
