"""The `interaction` node on the trackers' real messages, where their packages are installed."""

import time
from functools import cache
from itertools import count, islice

import pytest
import their_trackers as theirs
from live import node_command
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from tracks import losing, seen_otherwise

from anticipation_ros.core import topics
from anticipation_ros.core.status import Reason
from anticipation_ros.io import adapters
from anticipation_ros.io.definitions import share_path
from anticipation_ros.nodes.dialect import message_class
from anticipation_ros.simulation.kitchen import simulate


@cache
def scenes():
    return list(islice(simulate(2, size=(theirs.WIDTH, theirs.HEIGHT)).scenes(), 400))


def run(graph, config, human_topic, objects_topic, messages_of):
    """Start the node as docs/trackers.md does, and publish `messages_of(scene, step)` at 20 Hz."""
    file = share_path("config", f"{config}.yaml")
    remaps = f"human_features:={human_topic}", f"object_features:={objects_topic}"
    graph.start(
        node_command("interaction", "--params-file", str(file), "-r", remaps[0], "-r", remaps[1])
    )
    outlooks, publishers, steps = graph.listen(topics.INTERACTIONS), {}, count()
    graph.until(lambda: outlooks)

    def track():
        step = next(steps)
        scene = theirs.restamped(scenes()[step % len(scenes())], time.time_ns())
        for topic, type_name, fields in messages_of(scene, step):
            kind = message_class(type_name)
            if topic not in publishers:
                publishers[topic] = graph.node.create_publisher(kind, topic, 10)
            # The real class must accept the bytes of the definition that bags are read by.
            message = deserialize_message(theirs.serialized(type_name, fields), kind)
            publishers[topic].publish(message)

    graph.node.create_timer(0.05, track)
    return outlooks


def until_handled(graph, outlooks):
    graph.until(lambda: any(o.handled_now > 0.5 for o in outlooks[-1].objects))
    assert outlooks[-1].health.has_data
    # The person's own box is 200 wide.
    assert all(o.size[0] < 190 and 0 < o.center[1] < theirs.HEIGHT for o in outlooks[-1].objects)


def test_a_latched_label_info_names_the_classes(graph):
    pytest.importorskip("vision_msgs.msg")
    pytest.importorskip("hri_msgs.msg")
    classes, kind = theirs.classes_of(scenes(), 3), message_class(adapters.LABEL_INFO)
    names = {"class_map": [{"class_id": n, "class_name": c} for n, c in enumerate(classes)]}
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    labels = graph.node.create_publisher(kind, "/nn/label_info", latched)
    labels.publish(deserialize_message(theirs.serialized(adapters.LABEL_INFO, names), kind))

    def messages_of(scene, _):
        yield from theirs.ros4hri([scene])
        yield "/nn/boxes", adapters.DETECTIONS_2D, theirs.numbered(scene.objects, classes, 1, 0)

    outlooks = run(graph, "ros4hri", "/humans/bodies/tracked", "/nn/boxes", messages_of)
    graph.until(lambda: "milk" in {o.category for o in outlooks[-1].objects})


def test_yolo_ros_with_two_people_in_view(graph):
    pytest.importorskip("yolo_msgs.msg")

    def messages_of(scene, _):
        people = {"7": seen_otherwise(scene, 0.6, (380, 0)).human, "3": scene.human}
        yield "/pose/tracking", adapters.YOLO, theirs.yolo(scene.stamp_ns, people)
        yield "/yolo/tracking", adapters.YOLO, theirs.yolo(scene.stamp_ns, None, scene.objects)

    outlooks = run(graph, "yolo_ros", "/pose/tracking", "/yolo/tracking", messages_of)
    until_handled(graph, outlooks)
    graph.until(lambda: outlooks[-1].health.reason is Reason.SEVERAL_PEOPLE)


@pytest.mark.parametrize(
    ("config", "type_name", "person", "options"),
    [
        ("ros4hri", adapters.DETECTIONS_2D, 0, {"scale": 1, "shift": 0}),
        ("isaac_ros", adapters.DETECTIONS_2D, 0, {"scale": 1, "shift": (0, 80)}),
        ("depthai", adapters.DETECTIONS_3D, 15, {"scale": 0.625, "shift": (-50, 0), "depth": 2}),
    ],
)
def test_ros4hri_bodies_beside_a_detector(graph, config, type_name, person, options):
    pytest.importorskip("vision_msgs.msg")
    pytest.importorskip("hri_msgs.msg")
    classes, present = theirs.classes_of(scenes(), person), [True]

    def messages_of(scene, _):
        seen = scene if present[-1] else losing(scene, *scene.human.names)
        yield from theirs.ros4hri([seen], change_at=0 if len(present) > 2 else None)
        yield "/boxes", type_name, theirs.numbered(scene.objects, classes, **options)

    outlooks = run(graph, config, "/humans/bodies/tracked", "/boxes", messages_of)
    until_handled(graph, outlooks)
    present.append(False)
    graph.until(lambda: outlooks[-1].health.reason is Reason.NO_PERSON)
    present.append(True)  # Under a new id.
    until_handled(graph, outlooks)
