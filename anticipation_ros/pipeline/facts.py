"""Lays stated facts over a recognised account."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from anticipation_ros.core.history import Span, joined
from anticipation_ros.core.observations import EventKind
from anticipation_ros.core.vocabulary import IDLE

Fact = tuple[float, EventKind, str]  # Seconds from the account's end (not above 0), kind, activity


def with_facts(spans: Sequence[Span], facts: Iterable[Fact]) -> tuple[Span, ...]:
    """Return the account, of the same length, with the facts in it. They come oldest first.

    A fact holds from its time until the next fact, or until the recogniser sees a change.
    """
    result: list[Span] = []
    pending = iter(facts)
    fact = next(pending, None)
    time_s = -sum(span.duration_s for span in spans)
    for index, (activity, duration_s, certain) in enumerate(spans, 1):
        last = index == len(spans)
        end_s = 0.0 if last else time_s + duration_s
        while fact and (last or fact[0] < end_s):
            fact_s, kind, stated = fact
            fact = next(pending, None)
            if kind is EventKind.DONE and stated != activity:
                continue  # Someone else did it, and the person carries on.
            fact_s = min(max(fact_s, time_s), end_s)
            # A stated activity counts however short it was.
            if fact_s > time_s or (activity != IDLE and (certain or kind is EventKind.DONE)):
                result.append(Span(activity, fact_s - time_s, certain or kind is EventKind.DONE))
            activity, time_s, certain = stated if kind is EventKind.STARTED else IDLE, fact_s, True
        result.append(Span(activity, max(0.0, end_s - time_s), certain))
        time_s = end_s
    return joined(result)
