"""The trackers' messages that a bag may hold in place of ours.

Older bags hold no definitions, so the fields of vision_msgs 4, hri_msgs 2 and yolo_msgs 4 are
stated here.
"""

from anticipation_ros.core import topics
from anticipation_ros.io import adapters

# The types of ours that each can be read as.
READ_AS = {
    adapters.SKELETON: (topics.HUMAN.type,),
    adapters.BODIES: (topics.HUMAN.type,),
    adapters.DETECTIONS_2D: (topics.OBJECTS.type,),
    adapters.DETECTIONS_3D: (topics.OBJECTS.type,),
    adapters.YOLO: (topics.HUMAN.type, topics.OBJECTS.type),
}

_HEADER = "std_msgs/Header header"
_RESULTS = "ObjectHypothesisWithPose[] results"
_XY = "float64 x", "float64 y"
_BOX_3D = "geometry_msgs/Pose center", "geometry_msgs/Vector3 size"
_FIELDS = {
    "hri_msgs/msg/NormalizedPointOfInterest2D": ("float32 x", "float32 y", "float32 c"),
    adapters.SKELETON: (_HEADER, "NormalizedPointOfInterest2D[18] skeleton"),
    adapters.BODIES: (_HEADER, "string[] ids"),
    "vision_msgs/msg/ObjectHypothesis": ("string class_id", "float64 score"),
    "vision_msgs/msg/ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ),
    "vision_msgs/msg/Point2D": _XY,
    "vision_msgs/msg/Pose2D": ("Point2D position", "float64 theta"),
    "vision_msgs/msg/BoundingBox2D": ("Pose2D center", "float64 size_x", "float64 size_y"),
    "vision_msgs/msg/BoundingBox3D": _BOX_3D,
    "vision_msgs/msg/Detection2D": (_HEADER, _RESULTS, "BoundingBox2D bbox", "string id"),
    "vision_msgs/msg/Detection3D": (_HEADER, _RESULTS, "BoundingBox3D bbox", "string id"),
    adapters.DETECTIONS_2D: (_HEADER, "Detection2D[] detections"),
    adapters.DETECTIONS_3D: (_HEADER, "Detection3D[] detections"),
    "vision_msgs/msg/VisionClass": ("uint16 class_id", "string class_name"),
    adapters.LABEL_INFO: (_HEADER, "VisionClass[] class_map", "float32 threshold"),
    "yolo_msgs/msg/Point2D": _XY,
    "yolo_msgs/msg/Vector2": _XY,
    "yolo_msgs/msg/Pose2D": ("Point2D position", "float64 theta"),
    "yolo_msgs/msg/BoundingBox2D": ("Pose2D center", "Vector2 size"),
    "yolo_msgs/msg/BoundingBox3D": (*_BOX_3D, "string frame_id"),
    "yolo_msgs/msg/Mask": ("int32 height", "int32 width", "Point2D[] data"),
    "yolo_msgs/msg/KeyPoint2D": ("int32 id", "Point2D point", "float64 score"),
    "yolo_msgs/msg/KeyPoint3D": ("int32 id", "geometry_msgs/Point point", "float64 score"),
    "yolo_msgs/msg/KeyPoint2DArray": ("KeyPoint2D[] data",),
    "yolo_msgs/msg/KeyPoint3DArray": ("KeyPoint3D[] data", "string frame_id"),
    "yolo_msgs/msg/Detection": (
        *("int32 class_id", "string class_name", "float64 score", "string id"),
        *("BoundingBox2D bbox", "BoundingBox3D bbox3d", "Mask mask"),
        *("KeyPoint2DArray keypoints", "KeyPoint3DArray keypoints3d"),
    ),
    adapters.YOLO: (_HEADER, "Detection[] detections"),
}
DEFINITIONS = {name: "\n".join(fields) for name, fields in _FIELDS.items()}
