"""The graph's topics: their relative names, message types and values."""

from __future__ import annotations

from typing import Any, NamedTuple

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.observations import COMPRESSED, Event, Features, Image
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Human, Objects


class Topic(NamedTuple):
    name: str
    type: str
    value: Any  # The class of the values that it carries.


def ours(message: str) -> str:
    return f"anticipation_ros/msg/{message}"


IMAGE = Topic("camera/image_raw", "sensor_msgs/msg/Image", Image)
COMPRESSED_IMAGE = Topic("camera/image_raw/compressed", "sensor_msgs/msg/CompressedImage", Image)
FRAME_FEATURES = Topic("frame_features", ours("FrameFeatures"), Features)
HUMAN = Topic("human_features", ours("HumanFeatures"), Human)
OBJECTS = Topic("object_features", ours("ObjectFeatures"), Objects)
EVENTS = Topic("activity_events", ours("ActivityEvent"), Event)
OBSERVED_ACTIVITIES = Topic("observed_activities", ours("ObservedActivities"), History)
INTERACTIONS = Topic("interactions", ours("Interactions"), Outlook)
FUTURE_ACTIVITIES = Topic("future_activities", ours("FutureActivities"), Forecast)
LABELS = Topic("labels", ours("Labels"), Recording)

INPUTS = (IMAGE, COMPRESSED_IMAGE, FRAME_FEATURES, HUMAN, OBJECTS, EVENTS)
OUTPUTS = (OBSERVED_ACTIVITIES, INTERACTIONS, FUTURE_ACTIVITIES)
ALL = (*INPUTS, *OUTPUTS, LABELS)

BY_VALUE = {topic.value: topic for topic in ALL if topic is not COMPRESSED_IMAGE}


def topic_of(value: object) -> Topic:
    if isinstance(value, Image) and value.encoding == COMPRESSED:
        return COMPRESSED_IMAGE
    return BY_VALUE[type(value)]
