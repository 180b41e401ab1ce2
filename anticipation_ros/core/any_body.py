"""Reads any 2-D skeleton as a head and two hands, with a metre as its size."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.body import Stance
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.joints import HANDS, joints_among
from anticipation_ros.core.scene import Scene, TrackFormat

ANY_SKELETON = TrackFormat(2, ("head", *HANDS), any_skeleton=True)

_SIDES = ("left", "right")
_FACE = tuple(f"{side}_{joint}" for joint in ("eye", "ear") for side in _SIDES)
_COLLAR = ("neck", "left_shoulder", "right_shoulder")
_OTHERS = ("head_top", "left_elbow", "right_elbow", "left_hip", "right_hip")
_JOINTS = (*ANY_SKELETON.keypoints, *_FACE, *_COLLAR, *_OTHERS)
_FACE_ROWS, _COLLAR_ROWS = slice(3, 7), slice(7, 10)
# An adult's, in metres.
_BONES = {
    ("head", "head_top"): 0.13,
    ("head", "neck"): 0.23,
    ("left_shoulder", "right_shoulder"): 0.36,
    **{("head", f"{side}_shoulder"): 0.29 for side in _SIDES},
    **{(f"{side}_shoulder", f"{side}_elbow"): 0.32 for side in _SIDES},
    **{(f"{side}_shoulder", f"{side}_hip"): 0.5 for side in _SIDES},
}
_ENDS = np.array([[_JOINTS.index(joint) for joint in bone] for bone in _BONES]).T
_LENGTHS = np.array(list(_BONES.values()))
_HEAD_OVER_COLLAR, _HEAD_OVER_HANDS, _USUAL_OBJECT = 0.21, 0.6, 0.15
_GUESS_WEIGHT = 1e-3  # Of a size that no bone told, beside one that a bone did.
_MEMORY_S = 8.0


class AnyBody:
    """Follows one person's place and size through scenes whose stamps rise, at any rate."""

    def __init__(self) -> None:
        self._stamp_ns: int | None = None
        self._evidence = 0.0
        self._log_size = math.nan
        self._place: Floats = np.full(2, np.nan)
        self._had_head = False

    def follow(self, scene: Scene) -> Stance:
        human = scene.human
        table = np.full((len(human.names) + 1, 2), np.nan)
        np.copyto(table[:-1], human.positions[:, :2], where=human.seen[:, None])
        joints = table[_rows(human.names)]
        elapsed_s = math.inf if self._stamp_ns is None else to_s(scene.stamp_ns - self._stamp_ns)
        self._stamp_ns, kept = scene.stamp_ns, math.exp(-abs(elapsed_s) / _MEMORY_S)
        size = self._measure(scene, joints, kept)
        up = np.array([0, 0 if math.isnan(size) else -size])
        if math.isnan(joints[0, 0]):
            joints[0] = _middle(joints[_FACE_ROWS])
        if math.isnan(joints[0, 0]):
            joints[0] = _middle(joints[_COLLAR_ROWS]) + up * _HEAD_OVER_COLLAR
        if not math.isnan(joints[0, 0]):
            self._place, self._had_head = joints[0], True
        elif not self._had_head:  # Hands wave about, so the place follows them slowly.
            guess = _middle(joints[1:3]) + up * _HEAD_OVER_HANDS
            moved = np.where(np.isnan(self._place), guess, guess + kept * (self._place - guess))
            self._place = np.where(np.isnan(guess), self._place, moved)
        return Stance(joints[:3], self._place, size)

    def _measure(self, scene: Scene, joints: Floats, kept: float) -> float:
        # A view can only shorten a bone, so the one that looks longest tells the size.
        spans = np.hypot(*(joints[_ENDS[0]] - joints[_ENDS[1]]).T)
        size, weight = float(np.fmax.reduce(spans / _LENGTHS)), 1.0
        if not size > 0:
            arms = np.hypot(*(joints[1:3] - joints[0]).T) / _HEAD_OVER_HANDS
            things = scene.objects.sizes[scene.objects.seen, :2].mean(axis=1) / _USUAL_OBJECT
            guesses = arms[arms > 0] if (arms > 0).any() else things
            size, weight = float(np.median(guesses)) if len(guesses) else 0.0, _GUESS_WEIGHT
        self._evidence *= kept
        if size > 0:
            self._evidence += weight
            if math.isnan(self._log_size):
                self._log_size = math.log(size)
            self._log_size += (math.log(size) - self._log_size) * weight / self._evidence
        return math.exp(self._log_size)


@lru_cache(64)
def _rows(names: tuple[str, ...]) -> Ints:
    return np.array([joints_among(names).get(joint, -1) for joint in _JOINTS])


def _middle(points: Floats) -> Floats:
    seen = points[~np.isnan(points[:, 0])]
    return np.asarray(seen.mean(axis=0)) if len(seen) else np.full(2, np.nan)
