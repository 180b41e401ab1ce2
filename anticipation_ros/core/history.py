"""What has happened in a session, as far as anyone knows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.limits import MAX_ACCOUNTS, MAX_HISTORY_SEGMENTS, MAX_RECORDING_S
from anticipation_ros.core.status import HEALTHY, Health


class Span(NamedTuple):
    """One stretch of an account. Only an account's last span is still under way."""

    activity: str
    duration_s: float
    certain: bool = False  # Stated as a fact, not recognised.


class Account(NamedTuple):
    """One version of the past: spans in order, without gaps, up to now. There may be none."""

    weight: float
    spans: tuple[Span, ...]


def joined(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Join neighbours of the same activity, and keep the newest spans that fit the cap."""
    result: list[Span] = []
    for span in spans:
        if result and result[-1].activity == span.activity:
            last = result.pop()
            span = Span(
                span.activity, last.duration_s + span.duration_s, last.certain or span.certain
            )
        result.append(span)
    return tuple(result[-MAX_HISTORY_SEGMENTS:])


@dataclass(frozen=True)
class History:
    """The value of an ObservedActivities message. Weights are normalised, heaviest first."""

    accounts: tuple[Account, ...] = ()
    stated_done: tuple[str, ...] = ()
    stamp_ns: int = 0
    session_start_ns: int = 0
    session_number: int = 0
    activities: tuple[str, ...] = ()
    health: Health = HEALTHY
    tasks: tuple[str, ...] = ()
    task_probabilities: tuple[float, ...] = ()  # Empty: not stated.

    def __post_init__(self) -> None:
        if len(self.accounts) > MAX_ACCOUNTS:
            raise InputError(
                f"there are {len(self.accounts)} accounts, and the limit is {MAX_ACCOUNTS}"
            )
        for account in self.accounts:
            _check(account)
        shares = self.task_probabilities
        if shares and not (
            len(shares) == len(self.tasks) and min(shares) >= 0 and 0 < sum(shares) < math.inf
        ):
            raise InputError("task_probabilities should hold a probability for each task")
        total = sum(account.weight for account in self.accounts)
        weighted = [
            Account(account.weight / total if total else 1 / len(self.accounts), account.spans)
            for account in self.accounts
            if account.weight or not total
        ]
        weighted.sort(key=lambda account: -account.weight)
        object.__setattr__(self, "accounts", tuple(weighted))

    def shares_of(self, tasks: Sequence[str]) -> tuple[float, ...]:
        """Return the probability of each of a model's tasks. Empty: none of them is stated."""
        stated = dict(zip(self.tasks, self.task_probabilities, strict=False))
        total = sum(stated.get(task, 0.0) for task in tasks)
        return tuple(stated.get(task, 0.0) / total for task in tasks) if total else ()

    def told(self, task: str) -> History:
        """Return the same history, known to be of one task."""
        return replace(self, tasks=(task,), task_probabilities=(1.0,))

    @classmethod
    def of(cls, steps: Iterable[tuple[str, float]], *, certain: bool = True) -> History:
        """Make a history of one account, from (activity, seconds) pairs."""
        spans = [Span(activity, float(seconds), certain) for activity, seconds in steps]
        for span in spans:
            _check_span(span)
        return cls((Account(1.0, joined(spans)),))


def _check(account: Account) -> None:
    if not 0 <= account.weight < math.inf:
        raise InputError(
            f"an account's weight must be finite and not negative, not {account.weight}"
        )
    if len(account.spans) > MAX_HISTORY_SEGMENTS:
        raise InputError(
            f"an account has {len(account.spans)} segments, and the limit is {MAX_HISTORY_SEGMENTS}"
        )
    for span in account.spans:
        _check_span(span)


def _check_span(span: Span) -> None:
    if not 0 <= span.duration_s <= MAX_RECORDING_S:
        raise InputError(
            f"{span.activity!r} must last between 0 and {MAX_RECORDING_S:.0f} s, "
            f"not {span.duration_s}"
        )
