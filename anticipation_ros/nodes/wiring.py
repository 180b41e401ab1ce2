"""The launch arguments that connect the nodes to a robot's own topics."""

from __future__ import annotations

from collections.abc import Mapping

from anticipation_ros.core import topics

TOPIC_ARGUMENTS = {
    "camera_topic": topics.IMAGE,
    "compressed_topic": topics.COMPRESSED_IMAGE,
    "features_topic": topics.FRAME_FEATURES,
    "human_topic": topics.HUMAN,
    "objects_topic": topics.OBJECTS,
    "events_topic": topics.EVENTS,
}
# The parameters that say how to read those topics, with their types.
PARAMETER_ARGUMENTS = {
    "human_type": str,
    "objects_type": str,
    "image_width": int,
    "image_height": int,
}


def remappings(arguments: Mapping[str, str]) -> dict[str, str]:
    """Return the robot's name for each of our topics that the launch arguments rename."""
    rules = {}
    for argument, topic in TOPIC_ARGUMENTS.items():
        if name := arguments.get(argument):
            # That is image_transport's name for a camera's CompressedImage.
            compressed = topic is topics.IMAGE and name.endswith("/compressed")
            rules[(topics.COMPRESSED_IMAGE if compressed else topic).name] = name
    return rules
