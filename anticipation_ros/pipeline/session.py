"""One run of a task: what was recognised in it, and what was stated."""

from __future__ import annotations

from bisect import insort
from collections.abc import Mapping

from anticipation_ros.core.clock import to_s
from anticipation_ros.core.history import Account, Span
from anticipation_ros.core.limits import MAX_HISTORY_SEGMENTS
from anticipation_ros.core.observations import Event, EventKind, Features, Image
from anticipation_ros.core.parts import Segmenter, SegmenterSession
from anticipation_ros.core.scene import Scene
from anticipation_ros.core.vocabulary import IDLE, RESERVED
from anticipation_ros.pipeline.facts import with_facts


class Session:
    def __init__(self, start_ns: int) -> None:
        self.start_ns = start_ns
        self.stamp_ns = start_ns  # The time up to which the accounts reach.
        self.frame_ns: int | None = None  # The newest frame's stamp.
        self.familiar = True
        self.stated_done: dict[str, None] = {}  # An ordered set.
        self._events: list[Event] = []
        self._first_frame_ns = start_ns
        self._recogniser: SegmenterSession | None = None
        self._accounts: tuple[Account, ...] | None = None

    def see(self, segmenter: Segmenter, observation: Image | Features | Scene) -> None:
        recogniser = self._recogniser or segmenter.start()
        self.familiar = recogniser.push(observation).familiar
        if self._recogniser is None:
            self._recogniser, self._first_frame_ns = recogniser, observation.stamp_ns
        self.frame_ns, self._accounts = observation.stamp_ns, None
        self.reach(observation.stamp_ns)

    def hear(self, event: Event) -> None:
        insort(self._events, event, key=lambda e: e.stamp_ns)
        del self._events[: -2 * MAX_HISTORY_SEGMENTS]
        if event.kind is EventKind.DONE:
            self.stated_done[event.activity] = None
        self._accounts = None
        self.reach(event.stamp_ns)

    def reach(self, stamp_ns: int) -> None:
        """Let what is under way go on until a later time."""
        if stamp_ns > self.stamp_ns:
            self.stamp_ns, self._accounts = stamp_ns, None

    def accounts(self) -> tuple[Account, ...]:
        if self._accounts is None:
            self._accounts = self._compose()
        return self._accounts

    def since_task_ended_s(self, endings: Mapping[str, float]) -> float | None:
        """Seconds since the closing activity ended, or should have; None if it has not begun."""
        spans = max(self.accounts(), key=lambda account: account.weight).spans
        after_s = 0.0
        for index in reversed(range(len(spans))):
            activity, duration_s, _ = spans[index]
            if activity in RESERVED:
                after_s += duration_s
            elif activity in endings and any(
                s.activity not in (activity, *RESERVED) for s in spans[:index]
            ):
                return after_s + (0.0 if index + 1 < len(spans) else duration_s - endings[activity])
            else:
                break
        return None

    def _compose(self) -> tuple[Account, ...]:
        if self._recogniser is None or self.frame_ns is None:
            accounts: tuple[Account, ...] = (
                Account(1.0, (Span(IDLE, to_s(self.stamp_ns - self.start_ns), True),)),
            )
        else:
            accounts = self._recogniser.accounts()
            if self._events and self._first_frame_ns > self.start_ns:
                before = Span(IDLE, to_s(self._first_frame_ns - self.start_ns), True)
                accounts = tuple(Account(weight, (before, *spans)) for weight, spans in accounts)
            accounts = extended(accounts, to_s(self.stamp_ns - self.frame_ns))
        if self._events:
            facts = [(to_s(e.stamp_ns - self.stamp_ns), e.kind, e.activity) for e in self._events]
            accounts = tuple(
                Account(weight, with_facts(spans, facts)) for weight, spans in accounts
            )
        return accounts


def extended(accounts: tuple[Account, ...], by_s: float) -> tuple[Account, ...]:
    """Return the accounts a little later, with nothing new having happened."""
    return tuple(
        Account(weight, (*spans[:-1], spans[-1]._replace(duration_s=spans[-1].duration_s + by_s)))
        if spans and by_s
        else Account(weight, spans)
        for weight, spans in accounts
    )
