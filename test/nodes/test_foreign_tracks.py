"""The `interaction` node on the real vision_msgs and hri_msgs, where they are installed."""

import time
from itertools import cycle, islice

import pytest
from live import node_command

from anticipation_ros.core import topics
from anticipation_ros.io import messages
from anticipation_ros.nodes.dialect import RCLPY
from anticipation_ros.simulation.kitchen import simulate
from anticipation_ros.simulation.props import HEIGHT, WIDTH

vision = pytest.importorskip("vision_msgs.msg")
hri = pytest.importorskip("hri_msgs.msg")

THEIR_NAMES = {"head": "nose", "left_hand": "left_wrist", "right_hand": "right_wrist"}


def skeleton(human, header):
    message = hri.Skeleton2D(header=header)
    for name, (x, y), seen in zip(human.names, human.positions.tolist(), human.seen, strict=True):
        if seen:
            point = message.skeleton[getattr(message, THEIR_NAMES.get(name, name).upper())]
            point.x, point.y, point.c = x / WIDTH, y / HEIGHT, 1.0
    return message


def detections(objects, header):
    message = vision.Detection2DArray(header=header)
    for index, name in enumerate(objects.ids):
        found = vision.Detection2D(id=name, results=[vision.ObjectHypothesisWithPose()])
        found.results[0].hypothesis.class_id = objects.categories[index]
        middle = found.bbox.center.position
        middle.x, middle.y = objects.centers[index].tolist()
        found.bbox.size_x, found.bbox.size_y = objects.sizes[index].tolist()
        message.detections.append(found)
    return message


def test_a_skeleton_and_detections_give_an_outlook(graph):
    renames = ",".join(f"{theirs}:={ours}" for ours, theirs in THEIR_NAMES.items())
    types = {"human_type": "Skeleton2D", "objects_type": "Detection2DArray"}
    image = {"image_width": WIDTH, "image_height": HEIGHT}
    graph.start(node_command("interaction", keypoint_names=renames, **types, **image))
    outlooks = graph.listen(topics.INTERACTIONS)
    people = graph.node.create_publisher(hri.Skeleton2D, "human_features", 10)
    things = graph.node.create_publisher(vision.Detection2DArray, "object_features", 10)
    graph.until(lambda: people.get_subscription_count() and things.get_subscription_count())
    scenes = cycle(islice(simulate(2).scenes(), 400))

    def track():
        (human, objects), header = next(scenes), messages.header(time.time_ns(), RCLPY)
        things.publish(detections(objects, header))
        people.publish(skeleton(human, header))

    graph.node.create_timer(0.05, track)
    graph.until(lambda: any(o.handled_now > 0.5 for last in outlooks[-1:] for o in last.objects))
    assert outlooks[-1].health.has_data
    assert "milk" in {o.category for o in outlooks[-1].objects}
