"""The finished part of an account. Many hypotheses share one, and extend it in constant time."""

from __future__ import annotations

from anticipation_ros.core.history import Span
from anticipation_ros.core.limits import MAX_HISTORY_SEGMENTS

_LONGEST_CHAIN = 16


class Past:
    """A link to an earlier past, and one more span. Spans are listed only when asked for."""

    __slots__ = ("_activity", "_before", "_links", "_spans", "end_s")

    def __init__(self, before: Past | None = None, activity: str = "", end_s: float = 0.0) -> None:
        """With no arguments, the empty past of a session's start."""
        self._before, self._activity, self.end_s = before, activity, end_s
        self._spans: tuple[Span, ...] = ()
        self._links: int = 0 if before is None else before._links + 1
        if self._links > _LONGEST_CHAIN:
            self._listed()

    def spans(self, activity: str, now_s: float) -> tuple[Span, ...]:
        """Return the spans, with `activity` under way from this past's end until now."""
        spans, duration_s = self._listed(), now_s - self.end_s
        if spans and spans[-1].activity == activity:
            return (*spans[:-1], Span(activity, spans[-1].duration_s + duration_s))
        return spans + (Span(activity, duration_s),)  # noqa: RUF005 (unpacking copies twice)

    def _listed(self) -> tuple[Span, ...]:
        if self._before is not None:
            # Letting go of the link is what bounds memory.
            self._spans = self._before.spans(self._activity, self.end_s)[1 - MAX_HISTORY_SEGMENTS :]
            self._before, self._links = None, 0
        return self._spans
