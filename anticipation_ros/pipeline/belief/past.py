"""The finished part of an account. Many states share one, and extend it in constant time."""

from __future__ import annotations

from copy import copy

from anticipation_ros.core.course import Context
from anticipation_ros.core.history import Span, joined
from anticipation_ros.core.limits import MAX_RECORDING_S
from anticipation_ros.core.vocabulary import RESERVED

# A longer account is shortened, so that the eighth hour costs no more than the first minute.
MOST_SPANS, NEWEST_SPANS = 48, 24
_LONGEST_CHAIN = 16


class Past:
    """A link to an earlier past, and one more span. Spans are listed only when asked for."""

    __slots__ = (
        "_activity",
        "_before",
        "_links",
        "_spans",
        "context",
        "end_s",
        "start_s",
        "stated",
    )

    def __init__(
        self, context: Context, end_s: float, before: Past | None = None, activity: str = ""
    ) -> None:
        """With nothing before it, the empty past of a session that starts at `end_s`."""
        self.context, self.end_s, self._before, self._activity = context, end_s, before, activity
        self.start_s: float = before.start_s if before else end_s
        self.stated = False  # Whether the activity that follows is a fact.
        self._spans: tuple[Span, ...] = ()
        self._links: int = before._links + 1 if before else 0
        if self._links > _LONGEST_CHAIN:
            self._listed()

    def before_a_fact(self) -> Past:
        twin = copy(self)
        twin.stated = True
        return twin

    def spans(self, activity: str, now_s: float) -> tuple[Span, ...]:
        """Return the spans, with `activity` under way from this past's end until now."""
        spans, duration_s, certain = self._listed(), max(0.0, now_s - self.end_s), self.stated
        if spans and spans[-1].activity == activity:
            duration_s, certain = duration_s + spans[-1].duration_s, certain or spans[-1].certain
            spans = spans[:-1]
        return (*spans, Span(activity, min(duration_s, MAX_RECORDING_S), certain))

    def _listed(self) -> tuple[Span, ...]:
        if before := self._before:  # Letting go of the link is what bounds memory.
            if self.end_s <= before.end_s and self._activity in RESERVED:
                self._spans = before._listed()
            else:
                self._spans = _shortened(before.spans(self._activity, self.end_s))
            self._before, self._links = None, 0
        return self._spans


def _shortened(spans: tuple[Span, ...]) -> tuple[Span, ...]:
    """Keep the newest spans, and of the older ones each step's last, so that it stays done."""
    if len(spans) < MOST_SPANS:
        return spans
    older, newest = spans[:-NEWEST_SPANS], spans[-NEWEST_SPANS:]
    listed = {*RESERVED, *(span.activity for span in newest)}
    kept = {span.activity: span for span in older if span.activity not in listed}
    return joined((*kept.values(), *newest))
