"""Tracks from the messages that robots already publish: vision_msgs and hri_msgs.

Messages are read by attribute, so neither package is imported, and a bag's messages serve too.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.limits import MAX_DETECTIONS, MAX_OBJECTS
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.io.messages import stamp_ns

DETECTIONS_2D = "vision_msgs/msg/Detection2DArray"
DETECTIONS_3D = "vision_msgs/msg/Detection3DArray"
SKELETON = "hri_msgs/msg/Skeleton2D"

# The constants of Skeleton2D.msg, in the order of their values.
SKELETON_KEYPOINTS = (
    "nose",
    "neck",
    *(
        f"{side}_{joint}"
        for limb in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
        for side in ("right", "left")
        for joint in limb
    ),
    "left_eye",
    "right_eye",
    "left_ear",
    "right_ear",
)
# A tracker may guess at a joint outside the image, but not by this many images.
_FARTHEST_SHARE = 5.0
# Most detectors box the person too, whose own box would always seem to be in their hand.
_PERSON = "person"

Box = tuple[Floats, Floats]  # The centre and the extent along the frame's axes.


class _Detection(NamedTuple):
    score: float
    id: str
    category: str
    box: Any


def objects_from_detections_2d(message: Any) -> Objects:
    """Read a vision_msgs/Detection2DArray, in pixels."""
    return _objects(message, _upright_2d, 2)


def objects_from_detections_3d(message: Any) -> Objects:
    """Read a vision_msgs/Detection3DArray, in metres."""
    return _objects(message, _upright_3d, 3)


def skeleton_names(renames: str) -> tuple[str, ...]:
    """Return Skeleton2D's keypoints after renames such as "nose:=head right_wrist:=right_hand"."""
    names = dict(zip(SKELETON_KEYPOINTS, SKELETON_KEYPOINTS, strict=True))
    for rule in renames.replace(",", " ").split():
        old, _, new = rule.partition(":=")
        if not new:
            raise InputError(f"a keypoint is renamed as in 'nose:=head', not as in {rule!r}")
        if old not in names:
            raise InputError(f"Skeleton2D has no keypoint {old!r}{suggestion(old, names)}")
        names[old] = new
    name, count = Counter(names.values()).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} keypoints of Skeleton2D would be named {name!r}")
    return tuple(names.values())


class SkeletonReader:
    """Reads hri_msgs/Skeleton2D, whose coordinates are shares of the image, as pixels."""

    def __init__(self, image_width: int, image_height: int, renames: str = "") -> None:
        if image_width <= 0 or image_height <= 0:
            raise InputError("a Skeleton2D needs the width and height of its image, in pixels")
        self._scale = np.array([image_width, image_height])
        self._names = skeleton_names(renames)

    def __call__(self, message: Any) -> Human:
        count = len(message.skeleton)
        if count not in (0, len(self._names)):
            raise InputError(f"the skeleton has {count} keypoints, not {len(self._names)}")
        table = np.array([(p.x, p.y, p.c) for p in message.skeleton], float).reshape(count, 3)
        shares = np.where(table[:, 2:] > 0, table[:, :2], np.nan)
        if (np.abs(shares) > _FARTHEST_SHARE).any():
            raise InputError("the skeleton's coordinates must be shares of the image, 0 to 1")
        return Human(
            stamp_ns(message.header.stamp),
            self._names[:count],
            shares * self._scale,
            table[:, 2],
            frame_id=message.header.frame_id,
        )


def _objects(message: Any, upright: Callable[[Any], Box], dimensions: int) -> Objects:
    if len(message.detections) > MAX_DETECTIONS:
        raise InputError(
            f"there are {len(message.detections)} detections, and the limit is {MAX_DETECTIONS}"
        )
    found = [d for d in map(_likeliest, message.detections) if d.category.lower() != _PERSON]
    # A detector lists every proposal, where a tracker lists objects.
    found = sorted(found, key=lambda detection: -detection.score)[:MAX_OBJECTS]
    with np.errstate(invalid="ignore", over="ignore"):  # Objects judges what is not finite.
        boxes = np.array([upright(d.box) for d in found], np.float32).reshape(-1, 2, dimensions)
    order = np.argsort(boxes[:, 0, 0], kind="stable")
    found = [found[index] for index in order]
    return Objects(
        stamp_ns(message.header.stamp),
        tuple(_ids(found)),
        tuple(detection.category for detection in found),
        boxes[order, 0],
        boxes[order, 1],
        np.zeros((len(found), 0), np.float32),
        message.header.frame_id,
    )


def _likeliest(detection: Any) -> _Detection:
    hypotheses = (result.hypothesis for result in detection.results)
    scored = ((h.score, h.class_id) for h in hypotheses if not math.isnan(h.score))
    score, category = max(scored, default=(0.0, ""))
    return _Detection(score, detection.id, category, detection.bbox)


def _ids(along_x: list[_Detection]) -> Iterator[str]:
    """Number what has no id by its place within its category, which holds still while they do."""
    counts: Counter[str] = Counter()
    for detection in along_x:
        counts[detection.category] += not detection.id
        yield detection.id or f"{detection.category}#{counts[detection.category]}"


def _upright_2d(box: Any) -> Box:
    cos, sin = np.abs([np.cos(box.center.theta), np.sin(box.center.theta)])
    center = np.array([box.center.position.x, box.center.position.y])
    return center, np.array([[cos, sin], [sin, cos]]) @ [box.size_x, box.size_y]


def _upright_3d(box: Any) -> Box:
    p, q, size = box.center.position, box.center.orientation, box.size
    cross = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]])
    norm = (q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z) or 1.0  # All zeros: it was never set.
    rotation = np.eye(3) + 2 * (q.w * cross + cross @ cross) / norm
    return np.array([p.x, p.y, p.z]), np.abs(rotation) @ [size.x, size.y, size.z]
