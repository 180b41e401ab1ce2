"""Labels a whole recording's frames through the perception stage."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.course import Course
from anticipation_ros.core.history import History
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.core.parts import Segmenter
from anticipation_ros.core.scene import Scene
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.pipeline.belief.past import NEWEST_SPANS
from anticipation_ros.pipeline.perception import PerceptionStage
from anticipation_ros.pipeline.settings import PerceptionSettings

_REVISE_EVERY = 50  # Frames.


@dataclass
class FrameLabels:
    stamps_ns: list[int] = field(default_factory=list)
    online: list[str] = field(default_factory=list)  # As known when each frame arrived.
    revised: list[str] = field(default_factory=list)  # As known at the end.
    last: History = field(default_factory=History)
    faults: int = 0
    fault: str = ""

    def revise(self) -> None:
        """Lay the newest account over the frames that it covers."""
        end_ns, end = self.last.stamp_ns, len(self.revised)
        spans = self.last.accounts[0].spans[-NEWEST_SPANS:] if self.last.accounts else ()
        for activity, duration_s, _ in reversed(spans):
            end_ns -= to_ns(duration_s)
            start = bisect_left(self.stamps_ns, end_ns - 1000, hi=end)
            self.revised[start:end], end = [activity] * (end - start), start


def label_frames(
    segmenter: Segmenter, course: Course | None, frames: Iterable[Any], task: str = ""
) -> FrameLabels:
    """A frame that is faulty, or that the segmenter's rate leaves out, keeps the last label."""
    stage, found = PerceptionStage(segmenter, course, PerceptionSettings()), FrameLabels()
    for frame in frames:
        stamp_ns = max(1, frame.stamp_ns)  # Zero would be taken for no stamp.
        if task and not found.stamps_ns:
            stage.push(Event(stamp_ns, EventKind.TASK, task))
        values = (frame.objects, frame.human) if isinstance(frame, Scene) else (frame,)
        for history in (h for value in values for h in stage.push(value, stamp_ns)):
            if history.session_start_ns != found.last.session_start_ns:
                found.revise()
            found.last = history
        accounts = found.last.accounts
        found.stamps_ns.append(frame.stamp_ns)
        found.online.append(accounts[0].spans[-1].activity if accounts else UNKNOWN)
        found.revised.append(found.online[-1])
        if len(found.online) % _REVISE_EVERY == 0:
            found.revise()
    found.revise()
    for feed in (feed for feed in stage.feeds.values() if feed.dropped):
        found.faults, found.fault = found.faults + feed.dropped, str(feed.problem)
    return found
