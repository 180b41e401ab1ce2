"""How tasks go: what the belief asks of a model of order and length."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from anticipation_ros.core.arrays import Bools, Floats
from anticipation_ros.core.vocabulary import RESERVED, Vocabulary


class Context(NamedTuple):
    """What bears on the next activity, as places in the vocabulary. Its size means the start."""

    task: int
    done: frozenset[int]
    newest: int  # The last segment, which may be a pause.
    last: int  # The last step.
    before: int  # The step before that.

    @classmethod
    def start(cls, task: int, activities: int) -> Context:
        return cls(task, frozenset(), activities, activities, activities)

    def after(self, activity: int, activities: int) -> Context:
        if activity >= activities - len(RESERVED) or activity == self.last:
            return Context(self.task, self.done, activity, self.last, self.before)
        return Context(self.task, self.done | {activity}, activity, activity, self.last)


class Tables(NamedTuple):
    """Of T tasks and A activities. A model that names no task has one."""

    task_shares: Floats  # (T,)
    steps: Bools  # (T, A): whether the task ever has that activity
    median_s: Floats  # (T, A)
    spread: Floats  # (A,): the standard deviation of a length's logarithm
    repeats: Floats  # (A,): of the runs that have an activity, the share that have it twice


class Course(Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def tasks(self) -> tuple[str, ...]: ...

    @property
    def tables(self) -> Tables: ...

    def following(self, contexts: Sequence[Context]) -> Floats:
        """Return (contexts, A + 1): the probability of each next activity, and of the end."""
