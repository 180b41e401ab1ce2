"""The trackers' messages that a bag may hold in place of ours.

Older bags hold no definitions, so the fields of vision_msgs 4 and hri_msgs 2 are stated here.
"""

from anticipation_ros.core import topics
from anticipation_ros.io import adapters

# The type of ours that each is read as.
READ_AS = {
    adapters.SKELETON: topics.HUMAN.type,
    adapters.DETECTIONS_2D: topics.OBJECTS.type,
    adapters.DETECTIONS_3D: topics.OBJECTS.type,
}

_HEADER = "std_msgs/Header header"
_RESULTS = "ObjectHypothesisWithPose[] results"
_FIELDS = {
    "hri_msgs/msg/NormalizedPointOfInterest2D": ("float32 x", "float32 y", "float32 c"),
    adapters.SKELETON: (_HEADER, "NormalizedPointOfInterest2D[18] skeleton"),
    "vision_msgs/msg/ObjectHypothesis": ("string class_id", "float64 score"),
    "vision_msgs/msg/ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ),
    "vision_msgs/msg/Point2D": ("float64 x", "float64 y"),
    "vision_msgs/msg/Pose2D": ("Point2D position", "float64 theta"),
    "vision_msgs/msg/BoundingBox2D": ("Pose2D center", "float64 size_x", "float64 size_y"),
    "vision_msgs/msg/BoundingBox3D": ("geometry_msgs/Pose center", "geometry_msgs/Vector3 size"),
    "vision_msgs/msg/Detection2D": (_HEADER, _RESULTS, "BoundingBox2D bbox", "string id"),
    "vision_msgs/msg/Detection3D": (_HEADER, _RESULTS, "BoundingBox3D bbox", "string id"),
    adapters.DETECTIONS_2D: (_HEADER, "Detection2D[] detections"),
    adapters.DETECTIONS_3D: (_HEADER, "Detection3D[] detections"),
}
DEFINITIONS = {name: "\n".join(fields) for name, fields in _FIELDS.items()}
