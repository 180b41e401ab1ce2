"""What must be said about a tracker that publishes its own messages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.settings import Settings, setting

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
_PIXELS = (0, 65536)


@dataclass(frozen=True)
class TrackerSettings(Settings):
    human_type: str = setting(
        "HumanFeatures",
        "The message type on human_features.",
        choices=("HumanFeatures", "Skeleton2D", "IdsList", "DetectionArray"),
    )
    objects_type: str = setting(
        "ObjectFeatures",
        "The message type on object_features.",
        choices=("ObjectFeatures", "Detection2DArray", "Detection3DArray", "DetectionArray"),
    )
    keypoint_names: str = setting(
        "", "Renames a Skeleton2D's keypoints, as in 'nose:=head neck:=chest'."
    )
    min_confidence: float = setting(
        0.3, "A keypoint of hri_msgs or yolo_msgs that is less sure counts as not seen.", (0, 1)
    )
    class_names: str = setting(
        "", "Names numbered classes, as in '15:=person 5:=bottle'. Unnamed, 0 is the person."
    )
    image_width: int = setting(0, "Pixels across the camera's image. 0: camera_info's.", _PIXELS)
    image_height: int = setting(0, "Pixels down the camera's image. 0: camera_info's.", _PIXELS)
    network_width: int = setting(
        0, "Pixels across the detector's input. 0: its boxes are in the camera's.", _PIXELS
    )
    network_height: int = setting(0, "Pixels down the detector's input.", _PIXELS)
    network_fit: str = setting(
        "letterbox",
        "How the camera's image was fitted to the detector's input.",
        choices=("letterbox", "crop", "stretch"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.skeleton_names()  # A mistake is named now, not for each message.
        self.named_classes()

    def skeleton_names(self) -> tuple[str, ...]:
        names = dict(zip(SKELETON_KEYPOINTS, SKELETON_KEYPOINTS, strict=True))
        for old, new in _rules(self.keypoint_names, "a keypoint is renamed as in 'nose:=head'"):
            if old not in names:
                raise InputError(f"Skeleton2D has no keypoint {old!r}{suggestion(old, names)}")
            names[old] = new
        name, count = Counter(names.values()).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} keypoints of Skeleton2D would be named {name!r}")
        return tuple(names.values())

    def named_classes(self) -> dict[str, str]:
        return dict(_rules(self.class_names, "a class is named as in '15:=person'"))


def _rules(text: str, form: str) -> Iterator[tuple[str, str]]:
    for rule in text.replace(",", " ").split():
        old, _, new = rule.partition(":=")
        if not new:
            raise InputError(f"{form}, not as in {rule!r}")
        yield old, new
