"""The frames and events since a reset, and the belief that they lead to.

Recent input is kept with checkpoints, so that an event can be dated back or withdrawn.
"""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.evidence import Evidence
from anticipation_ros.core.history import Account
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.core.vocabulary import task_index
from anticipation_ros.pipeline.belief.accounts import Summary, summary
from anticipation_ros.pipeline.belief.belief import Belief

RECALL_S = 600.0  # How far back among frames an event can be dated or withdrawn.
_BLOCK, _MOST_BLOCKS = 48, 64  # Inputs between two checkpoints, and checkpoints.
_MOST_DONE = 2048


class _Frame(NamedTuple):
    stamp_ns: int
    evidence: Evidence
    progress: bool


class _Block(NamedTuple):
    before: Belief
    inputs: list[_Frame | Event]


class Session:
    def __init__(self, belief: Belief, origin_ns: int) -> None:
        self.belief, self.origin_ns = belief, origin_ns
        self.stamp_ns = origin_ns  # The time up to which the accounts reach.
        self.frame_ns: int | None = None  # The newest frame's stamp.
        self.evidence = Evidence()  # The newest frame's.
        self._blocks = deque([_Block(belief, [])], _MOST_BLOCKS)
        self._done: deque[Event] = deque(maxlen=_MOST_DONE)
        self._heard_events = False
        self._summary: Summary | None = None

    @property
    def start_ns(self) -> int:
        """When the run that is published began."""
        return self.origin_ns + to_ns(self.belief.start_s)

    @property
    def now_s(self) -> float:
        return to_s(self.stamp_ns - self.origin_ns)

    @property
    def stated_done(self) -> tuple[str, ...]:
        start_s = self.summary().start_s
        since = (
            e for e in self._done if not start_s or e.stamp_ns > self.origin_ns + to_ns(start_s)
        )
        return tuple(dict.fromkeys(event.activity for event in since))

    def summary(self) -> Summary:
        if self._summary is None:
            self._summary = summary(self.belief, self.now_s)
            if self.evidence.path and not (self._heard_events or self.belief.start_s):
                self._summary = self._summary._replace(accounts=(Account(1.0, self.evidence.path),))
        return self._summary

    def see(self, stamp_ns: int, evidence: Evidence, *, progress: bool = True) -> None:
        self.frame_ns, self.evidence = stamp_ns, evidence
        self._append(_Frame(stamp_ns, evidence._replace(path=()), progress))
        self.reach(stamp_ns)
        blocks = self._blocks
        while len(blocks) > 2 and to_s(stamp_ns - blocks[1].inputs[0].stamp_ns) > RECALL_S:
            blocks.popleft()

    def hear(self, event: Event) -> None:
        """Take an event of any kind but RESET. On an `InputError`, nothing has changed."""
        if event.kind is EventKind.RETRACT:
            self._retract(event.activity)
            return
        self._heard_events = True
        if event.kind is EventKind.DONE:
            self._done.append(event)
        kept = [item for block in self._blocks for item in block.inputs]
        place = len(kept)
        while place and kept[place - 1].stamp_ns > event.stamp_ns:
            place -= 1
        self._replay(place, [event, *kept[place:]])
        self.reach(event.stamp_ns)

    def reach(self, stamp_ns: int) -> None:
        """Let what is under way go on until a later time."""
        if stamp_ns > self.stamp_ns:
            self.stamp_ns, self._summary = stamp_ns, None

    def _retract(self, name: str) -> None:
        kept = [item for block in self._blocks for item in block.inputs]
        about = {n: e for n, e in enumerate(kept) if isinstance(e, Event) and e.activity == name}
        done = [event for event in self._done if event.activity == name]
        if not (about or done):
            raise InputError(f"there is no recent event about {name!r} to withdraw")
        # What someone did long ago no longer bears on the belief, only on what is done.
        if (newest := about[max(about)] if about else done[-1]) in done:
            self._done.remove(newest)
        if about:
            self._replay(max(about), kept[max(about) + 1 :])
        self._summary = None

    def _replay(self, place: int, inputs: list[_Frame | Event]) -> None:
        """Replace the kept inputs from a place on."""
        blocks = self._blocks
        if place < sum(len(block.inputs) for block in blocks):
            index, within = divmod(place, _BLOCK)
            self.belief, earlier = blocks[index].before, blocks[index].inputs[:within]
            while len(blocks) > index:
                blocks.pop()
            blocks.append(_Block(self.belief, []))
            inputs = earlier + inputs
        for item in inputs:
            self._append(item)

    def _append(self, item: _Frame | Event) -> None:
        belief = self.belief
        if len(self._blocks[-1].inputs) == _BLOCK:
            self._blocks.append(_Block(belief, []))
        self._blocks[-1].inputs.append(item)
        time_s, model = max(to_s(item.stamp_ns - self.origin_ns), belief.heard_s), belief.model
        if isinstance(item, _Frame):
            self.belief = belief.after_frame(item.evidence, time_s, progress=item.progress)
        elif item.kind is EventKind.TASK:
            self.belief = belief.after_event(
                item.kind, task_index(model.tasks, item.activity), time_s
            )
        else:
            self.belief = belief.after_event(
                item.kind, model.vocabulary.index(item.activity), time_s
            )
        self._summary = None
