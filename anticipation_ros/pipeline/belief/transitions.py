"""How the belief moves: the forecaster's order and lengths, with room for what it never saw."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.course import Context, Course
from anticipation_ros.core.vocabulary import BACKGROUND

PHASES = 4  # Of exponential length each. Their sum has a step's mean and spread.
_CUT_SHORT = 0.1  # A step ends from any phase at this share of its mean rate.
_OVER_S = 15.0  # The usual time between two runs.
# The shares of changes that the course does not foresee.
_MISSED = 0.1  # The step between was not seen, or not stated.
_OUT_OF_ORDER = 0.06  # Any step of the task.
_OFF_TASK = 0.03  # Any step at all.
_PAUSE, _UNTAUGHT = 0.01, 0.02
_RESUMED = 0.5  # After a pause, the odds that the step before goes on.
_NEVER_REPEATED = 0.05  # A factor on doing again what no run did twice.
_MISSED_STEPS = 3  # The likeliest ones are followed up.
_MOST_CELLS = 250_000  # Of the rows that are kept.

type Key = tuple[int, Context, int]  # The task, a past's context, and the activity under way.


class Transitions:
    """There are C = A + 1 columns: the A activities, and last the task being over."""

    def __init__(self, course: Course) -> None:
        self.vocabulary, self.tasks, self._course = course.vocabulary, course.tasks, course
        tables, count = course.tables, len(course.vocabulary)
        self.idle, self.unknown, self.over = count - 2, count - 1, count
        # What a person who has finished is said to be doing.
        resting = (place for place, name in enumerate(self.vocabulary) if name in BACKGROUND)
        self.rest = next(resting, self.idle)
        self.start, self.task_shares = Context.start(0, count), tables.task_shares

        steps = tables.steps & (np.arange(count) < self.idle)
        # (T, A): how much each step marks a task, which is less the more tasks share it.
        marks = steps / steps.sum(axis=0).clip(1) ** 2
        self.marks = marks / marks.sum(axis=1, keepdims=True).clip(1e-9)
        self._floor = np.zeros((len(steps), count + 1))  # (T, C)
        self._floor[:, :count] = _OUT_OF_ORDER * steps / steps.sum(1, keepdims=True).clip(1)
        self._floor[:, : self.idle] += _OFF_TASK / self.idle
        self._floor[:, self.idle : count] = _PAUSE, _UNTAUGHT
        self._again = np.clip(10 * tables.repeats, _NEVER_REPEATED, 1)
        self._rows: dict[Key, tuple[Floats, Context]] = {}

        median_s = np.column_stack([tables.median_s, np.full(len(steps), _OVER_S)])  # (T, C)
        spread = np.r_[tables.spread, 1.0]
        self.longest_s = median_s * np.exp(3 * np.minimum(spread, 1))
        mean_s = median_s * np.exp(np.minimum(spread, 1) ** 2 / 2)
        # Three phases take this share of the mean each and the last the rest, to fit the variance.
        variance = np.clip(np.expm1(spread**2), 0.25, 0.8)
        short = (6 - np.sqrt(48 * variance - 12)) / 24
        shares = np.array([short, short, short, 1 - 3 * short])  # (PHASES, C)
        self.rates = 1 / (shares[:, None, None] * mean_s)  # (PHASES, 1, T, C), a second
        self.early_rates = _CUT_SHORT / mean_s

        # (T, C): a new run's task and first step. Rest before it still belongs to the run before.
        opened = self.start.after(self.rest, count)
        first = self._mixed([opened._replace(task=task) for task in range(len(steps))])
        first[:, [self.rest, self.idle, self.unknown]] = 0
        self.first = self.task_shares[:, None] * first / first.sum(1, keepdims=True).clip(1e-30)

    def name(self, column: int) -> str:
        return self.vocabulary.names[self.rest if column == self.over else column]

    def rows(self, keys: Sequence[Key]) -> tuple[Floats, list[Context]]:
        """Return (keys, C): what follows once the activity has ended. Also, the contexts then."""
        if len(self._rows) * self.over > _MOST_CELLS:
            self._rows.clear()
        if new := [key for key in dict.fromkeys(keys) if key not in self._rows]:
            after = [c.after(min(column, self.unknown), self.over) for _, c, column in new]
            rows = self._mixed([c._replace(task=k[0]) for k, c in zip(new, after, strict=True)])
            for key, row, context in zip(new, rows, after, strict=True):
                if key[2] == self.over:  # It was not over after all, or else a new run begins.
                    row[:] = self._floor[key[0]]
                    row[self.over] = 1
                else:
                    row[key[2]] = 0
                self._rows[key] = row / row.sum(), context
        found, contexts = zip(*map(self._rows.__getitem__, keys), strict=True)
        return np.array(found), list(contexts)

    def _mixed(self, contexts: Sequence[Context]) -> Floats:
        # One at a time: a batch's rounding depends on its size, and a replay must repeat exactly.
        return np.array([self._row(context) for context in contexts])

    def _row(self, context: Context) -> Floats:
        following = self._course.following([context])[0].astype(float)
        missed = np.argsort(-following[: self.over], kind="stable")[:_MISSED_STEPS]
        later = self._course.following([context.after(b, self.over) for b in missed.tolist()])
        row = following + _MISSED * following[missed] @ later
        done = list(context.done - {self.rest})
        row[done] *= self._again[done]
        row[self.over] *= bool(done)
        row = row / max(row.sum(), 1e-30) + self._floor[context.task]
        if context.newest != context.last != self.over:
            row[context.last] += _RESUMED
        return np.asarray(row)
