"""Tracks from the messages that robots already publish: vision_msgs, hri_msgs and yolo_msgs.

Messages are read by attribute, so no such package is imported, and a bag's messages serve too.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.limits import MAX_DETECTIONS, MAX_OBJECTS
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.io.following import Follower
from anticipation_ros.io.messages import stamp_ns
from anticipation_ros.io.tracker_settings import TrackerSettings

DETECTIONS_2D = "vision_msgs/msg/Detection2DArray"
DETECTIONS_3D = "vision_msgs/msg/Detection3DArray"
LABEL_INFO = "vision_msgs/msg/LabelInfo"
SKELETON = "hri_msgs/msg/Skeleton2D"
BODIES = "hri_msgs/msg/IdsList"
YOLO = "yolo_msgs/msg/DetectionArray"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"

# yolo_ros numbers them from 1.
COCO_KEYPOINTS = (
    "nose",
    *(
        f"{side}_{joint}"
        for joint in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)
# A tracker may guess at a joint outside the image, but not by this many images.
_FARTHEST_SHARE = 5.0
# Most detectors box the person too, whose own box would always seem to be in their hand.
_PERSON = "person"
_PERSON_NUMBER = "0"  # As in COCO.
_DEPTHAI_DEPTH = 0.01  # The size in z that depthai-ros gives to its boxes of pixels.
_UNKNOWN_SIZE = (
    "whose size is unknown: give the camera's camera_info, or set image_width and image_height"
)

Box = tuple[Floats, Floats]  # The centre and the extent along the frame's axes.


class _Detection(NamedTuple):
    score: float
    id: str
    label: str  # The class, as the tracker has it.
    box: Box


class Adapter:
    """Reads one tracker's messages in their order. It remembers the camera and whom it follows."""

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self._settings = settings = settings or TrackerSettings()
        self._keypoints, self._classes = settings.skeleton_names(), settings.named_classes()
        self._follower, self._posed = Follower(), False
        self._image: Floats | None = None  # The width and the height.
        self._focal: Floats | None = None
        self.take_image_size(settings.image_width, settings.image_height)
        self.dimensions = 3  # Of the person's keypoints. It settles boxes that come in both.

    def take_image_size(self, width: int, height: int) -> None:
        """The first size that is known holds."""
        if self._image is None and width > 0 and height > 0:
            self._image = np.array([width, height], float)

    def take_camera_info(self, message: Any) -> None:
        self.take_image_size(message.width, message.height)
        if self._image is not None and min(message.k[0], message.k[4], message.width) > 0:
            self._focal = np.array([message.k[0], message.k[4]]) * self._image[0] / message.width

    def take_label_info(self, message: Any) -> None:
        names = {str(entry.class_id): entry.class_name for entry in message.class_map}
        self._classes = names | self._settings.named_classes()

    def skeleton(self, message: Any) -> Human:
        """Read a hri_msgs/Skeleton2D, whose coordinates are shares of the image, as pixels."""
        if self._image is None:
            raise InputError(f"a Skeleton2D is in shares of its image, {_UNKNOWN_SIZE}")
        count = len(message.skeleton)
        if count not in (0, len(self._keypoints)):
            raise InputError(f"the skeleton has {count} keypoints, not {len(self._keypoints)}")
        table = np.array([(p.x, p.y, p.c) for p in message.skeleton], float).reshape(count, 3)
        human = self._human(message, self._keypoints[:count], table * (*self._image, 1))
        if (np.abs(human.positions) > _FARTHEST_SHARE * self._image).any():
            raise InputError("the skeleton's coordinates must be shares of the image, 0 to 1")
        return human

    def body(self, body_id: str, message: Any) -> Human | None:
        """Read the Skeleton2D of one of several bodies. None: it is not the followed one."""
        human = self.skeleton(message)
        return self._follower.choose(human.stamp_ns, {body_id: human})

    def bodies(self, message: Any) -> Human | None:
        """Read a hri_msgs/IdsList. It alone tells that nobody is there, and else says nothing."""
        lost = self._follower.misses(stamp_ns(message.header.stamp), message.ids)
        return self._nobody(message) if lost else None

    def yolo_person(self, message: Any) -> Human:
        """Read the followed person's keypoints from a yolo_msgs/DetectionArray."""
        detections, people = _limited(message.detections), {}
        self._posed |= any(found.keypoints.data for found in detections)
        if detections and not self._posed:
            raise InputError("no detection has keypoints: the person needs a pose model")
        for number, found in enumerate(d for d in detections if d.keypoints.data):
            table = np.zeros((len(COCO_KEYPOINTS), 3))
            for point in found.keypoints.data:
                if not 1 <= point.id <= len(table):
                    raise InputError(f"the keypoint {point.id} is none of COCO's 1 to {len(table)}")
                table[point.id - 1] = point.point.x, point.point.y, point.score
            people[found.id or f"#{number}"] = self._human(message, COCO_KEYPOINTS, table)
        chosen = self._follower.choose(stamp_ns(message.header.stamp), people)
        return chosen or self._nobody(message)

    def yolo_objects(self, message: Any) -> Objects:
        """Read the boxes of a yolo_msgs/DetectionArray, which are in the camera's pixels."""
        found = [
            _Detection(
                *(d.score, d.id, d.class_name or str(d.class_id)),
                _upright_2d(d.bbox.center, d.bbox.size.x, d.bbox.size.y),
            )
            for d in _limited(message.detections)
        ]
        return self._objects(message, found, 2)

    def detections_2d(self, message: Any) -> Objects:
        """Read a vision_msgs/Detection2DArray, as the camera's pixels."""
        found = [
            _likeliest(d, self._in_camera(_upright_2d(d.bbox.center, d.bbox.size_x, d.bbox.size_y)))
            for d in _limited(message.detections)
        ]
        return self._objects(message, found, 2)

    def detections_3d(self, message: Any) -> Objects:
        """Read a vision_msgs/Detection3DArray, in metres. DepthAI's may also be read as pixels."""
        detections = _limited(message.detections)
        if detections and all(map(_in_pixels, detections)):
            found = [_likeliest(d, self._spatial(d)) for d in detections]
            return self._objects(message, found, self.dimensions)
        return self._objects(message, [_likeliest(d, _upright_3d(d.bbox)) for d in detections], 3)

    def _human(self, message: Any, names: tuple[str, ...], table: Floats) -> Human:
        """`table` has x, y and the confidence. A guessed joint comes with a tiny one."""
        self.dimensions = 2
        sure = table[:, 2] * (table[:, 2] >= self._settings.min_confidence)
        points = np.where(sure[:, None] > 0, table[:, :2], np.nan)
        header = message.header
        return Human(stamp_ns(header.stamp), names, points, sure, frame_id=header.frame_id)

    def _nobody(self, message: Any) -> Human:
        return self._human(message, (), np.zeros((0, 3)))

    def _in_camera(self, box: Box) -> Box:
        """Undo the fitting of the image to the network, which keeps the two's middles together."""
        settings = self._settings
        if not (settings.network_width or settings.network_height):
            return box
        if not (settings.network_width and settings.network_height):
            raise InputError("network_width and network_height must be set together")
        if self._image is None:
            raise InputError(f"the boxes must be scaled to the camera's image, {_UNKNOWN_SIZE}")
        network = np.array([settings.network_width, settings.network_height])
        scales = self._image / network
        scale = {"letterbox": scales.max(), "crop": scales.min()}.get(settings.network_fit, scales)
        return (box[0] - network / 2) * scale + self._image / 2, box[1] * scale

    def _spatial(self, detection: Any) -> Box:
        at, size = detection.bbox.center.position, detection.bbox.size
        center, extent = self._in_camera((np.array([at.x, at.y]), np.array([size.x, size.y])))
        if self.dimensions == 2:
            return center, extent
        if self._focal is None:
            raise InputError(
                "the 3-D boxes are in pixels, as DepthAI's are, and only the camera_info "
                "can tell their size in metres"
            )
        place = detection.results[0].pose.pose.position
        width, height = extent * place.z / self._focal  # A depth of 0 was not measured: unseen.
        return np.array([place.x, place.y, place.z]), np.array([width, height, min(width, height)])

    def _category(self, label: str) -> str:
        named = _PERSON in map(str.lower, self._classes.values())
        return self._classes.get(label, _PERSON if label == _PERSON_NUMBER and not named else label)

    def _objects(self, message: Any, found: list[_Detection], dimensions: int) -> Objects:
        # DepthAI puts the class where the id belongs.
        untracked = all(d.id == d.label for d in found) and all(d.id.isdigit() for d in found)
        found = [
            d._replace(label=category, id="" if untracked else d.id)
            for d in found
            if (category := self._category(d.label)).lower() != _PERSON
        ]
        # A detector lists every proposal, where a tracker lists objects.
        found = sorted(found, key=lambda detection: -detection.score)[:MAX_OBJECTS]
        found.sort(key=lambda detection: detection.box[0][0])
        with np.errstate(over="ignore"):  # Objects judges what is not finite.
            boxes = np.array([d.box for d in found], np.float32).reshape(-1, 2, dimensions)
        return Objects(
            stamp_ns(message.header.stamp),
            tuple(_ids(found)),
            tuple(detection.label for detection in found),
            boxes[:, 0],
            boxes[:, 1],
            np.zeros((len(found), 0), np.float32),
            message.header.frame_id,
        )


def _limited(detections: Sequence[Any]) -> Sequence[Any]:
    if len(detections) > MAX_DETECTIONS:
        raise InputError(
            f"there are {len(detections)} detections, and the limit is {MAX_DETECTIONS}"
        )
    return detections


def _likeliest(detection: Any, box: Box) -> _Detection:
    hypotheses = (result.hypothesis for result in detection.results)
    scored = ((h.score, h.class_id) for h in hypotheses if not math.isnan(h.score))
    score, label = max(scored, default=(0.0, ""))
    return _Detection(score, detection.id, label, box)


def _in_pixels(detection: Any) -> bool:
    box = detection.bbox
    flat = box.center.position.z == 0 and math.isclose(box.size.z, _DEPTHAI_DEPTH, rel_tol=1e-6)
    return flat and bool(detection.results) and max(box.size.x, box.size.y) >= 2


def _ids(along_x: list[_Detection]) -> Iterator[str]:
    """Number what has no id by its place within its category, which holds still while they do."""
    counts: Counter[str] = Counter()
    for detection in along_x:
        counts[detection.label] += not detection.id
        yield detection.id or f"{detection.label}#{counts[detection.label]}"


@np.errstate(invalid="ignore", over="ignore")
def _upright_2d(pose: Any, width: float, height: float) -> Box:
    cos, sin = np.abs([np.cos(pose.theta), np.sin(pose.theta)])
    center = np.array([pose.position.x, pose.position.y])
    return center, np.array([[cos, sin], [sin, cos]]) @ [width, height]


@np.errstate(invalid="ignore", over="ignore")
def _upright_3d(box: Any) -> Box:
    p, q, size = box.center.position, box.center.orientation, box.size
    cross = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]])
    norm = (q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z) or 1.0  # All zeros: it was never set.
    rotation = np.eye(3) + 2 * (q.w * cross + cross @ cross) / norm
    return np.array([p.x, p.y, p.z]), np.abs(rotation) @ [size.x, size.y, size.z]
