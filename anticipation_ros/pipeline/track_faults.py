"""Faults of a tracker that each message alone hides. They are judged without any model."""

from __future__ import annotations

from collections import deque

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.joints import HANDS, joints_among
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.core.status import Health, Reason, Status

_FROZEN_NS = to_ns(3.0)
_HANDLESS_NS = to_ns(5.0)
_RECALLED = 12  # Poses, so that a stuck queue which goes round is frozen too.
_LIVELY = 20  # A detector is known to jitter once all its boxes have changed so often in a row.
_JUMP = 0.6  # Of the person's extent, from one scene to the next.
_JUMP_WITHIN_NS = to_ns(0.35)


class _Recurring:
    """Something that is a fault once it has happened so often within a few seconds."""

    def __init__(self, times: int, within_s: float) -> None:
        self._stamps_ns: deque[int] = deque(maxlen=times)
        self._within_ns = to_ns(within_s)

    def note(self, happened: bool, stamp_ns: int) -> bool:
        stamps_ns = self._stamps_ns
        if happened:
            stamps_ns.append(stamp_ns)
        return len(stamps_ns) == stamps_ns.maxlen and stamp_ns - stamps_ns[0] <= self._within_ns


class TrackFaults:
    """Follows scenes whose stamps rise. Each sentence has `{human}` or `{objects}` for a topic."""

    def __init__(self) -> None:
        self._poses: deque[bytes] = deque(maxlen=_RECALLED)
        self._last: Human | None = None
        self._new_pose_ns = self._hand_ns = 0
        self._extent = 0.0
        self._jumps, self._zeros = _Recurring(3, 4.0), _Recurring(3, 2.0)
        self._objects: Objects | None = None
        self._boxes: set[bytes] = set()
        self._new_box_ns = self._lively = 0
        self._renamed = _Recurring(6, 2.5)
        self._of_objects: Health | None = None

    def judge(self, scene: Scene) -> Health | None:
        human, objects = scene
        if self._objects is None or objects.stamp_ns != self._objects.stamp_ns:
            self._of_objects = self._judge_objects(objects)
        if not human.present or self._last is None:
            self._new_pose_ns = self._hand_ns = human.stamp_ns
        if not human.present:
            return None
        of_person, self._last = self._judge_person(human), human
        return of_person or self._of_objects

    def _judge_person(self, human: Human) -> Health | None:
        stamp_ns, seen = human.stamp_ns, human.seen
        points = human.positions[seen]
        pose = points.tobytes() + human.features.tobytes()
        if pose not in self._poses:
            self._poses.append(pose)
            self._new_pose_ns = stamp_ns
        joints = joints_among(human.names)
        hands = [joints[hand] for hand in HANDS if hand in joints]
        shown = [row for row in hands if seen[row]]
        if shown or not hands:
            self._hand_ns = stamp_ns
        at_zero = any(not any(human.positions[row].tolist()) for row in shown)
        zeros = self._zeros.note(at_zero, stamp_ns)
        if self._jumps.note(self._jumped(human, points), stamp_ns):
            text = "the person on {human} jumps about: the tracker may switch between two people"
            return _fault(Reason.SEVERAL_PEOPLE, text)
        if zeros:
            text = "a hand on {human} lies at 0, 0: give a lost keypoint a confidence of 0"
            return _fault(Reason.BAD_INPUT, text)
        if stamp_ns - self._new_pose_ns > _FROZEN_NS:
            text = "{human} repeats itself with new stamps: the tracker or its camera is frozen"
            return _fault(Reason.FROZEN_INPUT, text)
        if stamp_ns - self._hand_ns > _HANDLESS_NS:
            text = "{human} shows a person but no hand: they are hidden or out of the picture"
            return _fault(Reason.UNFAMILIAR_INPUT, text)
        return None

    def _jumped(self, human: Human, points: Floats) -> bool:
        """Whether even the keypoint that moved least went further than a body can."""
        last = self._last
        extent = float(np.ptp(points, axis=0).max()) if len(points) else 0.0
        self._extent = max(extent, 0.99 * self._extent)
        if last is None or last.names != human.names or len(points) < 3:
            return False
        moves = np.abs(human.positions - last.positions)[human.seen & last.seen]
        soon = human.stamp_ns - last.stamp_ns < _JUMP_WITHIN_NS
        return soon and len(moves) > 1 and float(moves.max(axis=1).min()) > _JUMP * self._extent

    def _judge_objects(self, objects: Objects) -> Health | None:
        stamp_ns, last, self._objects = objects.stamp_ns, self._objects, objects
        boxes = {row.tobytes() for row in np.hstack([objects.centers, objects.sizes])[objects.seen]}
        # Some trackers hold a resting object's box still, which is no fault.
        if boxes != self._boxes or not boxes:
            all_moved = len(boxes) > 1 and boxes.isdisjoint(self._boxes)
            self._new_box_ns, self._lively = stamp_ns, self._lively + 1 if all_moved else 0
        elif self._lively < _LIVELY:
            self._lively = 0
        self._boxes = boxes
        renamed = bool(last and last.ids and objects.ids and set(last.ids).isdisjoint(objects.ids))
        if self._renamed.note(renamed, stamp_ns):
            text = "the ids on {objects} keep changing: an object must keep its id, or have none"
            return _fault(Reason.BAD_INPUT, text)
        if self._lively >= _LIVELY and stamp_ns - self._new_box_ns > _FROZEN_NS:
            text = "{objects} repeats its boxes with new stamps: the detector is frozen"
            return _fault(Reason.FROZEN_INPUT, text)
        return None


def _fault(reason: Reason, text: str) -> Health:
    return Health(Status.DEGRADED, reason, text)
