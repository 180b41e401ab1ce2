"""`anticipation check --live` beside a made-up robot."""

import json
import shlex
import subprocess
import time
from dataclasses import replace
from importlib.util import find_spec

import pytest
import their_trackers as theirs
from commands import cli_command
from environments import with_release, without
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from anticipation_ros.cli.main import main
from anticipation_ros.core import topics
from anticipation_ros.io import adapters
from anticipation_ros.nodes.dialect import message_class, to_message
from anticipation_ros.nodes.isolation import own_domain
from anticipation_ros.simulation import kitchen


@pytest.fixture(scope="module")
def samples():
    """One message for each of the simulated kitchen's topics."""
    values = {}
    for value in kitchen.inputs(kitchen.simulate(0)):
        values.setdefault(topics.topic_of(value), value)
        if {topics.IMAGE, topics.HUMAN, topics.OBJECTS} <= values.keys():
            break
    return values


@pytest.fixture(scope="module")
def scene():
    scenes = kitchen.simulate(2, size=(theirs.WIDTH, theirs.HEIGHT)).scenes()
    return next(scene for scene in scenes if scene.human.present and scene.objects.ids)


def publish(graph, name, message, lag_s=0.0):
    publisher = graph.node.create_publisher(type(message), name, qos_profile_sensor_data)

    def send():
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(time.time_ns() - int(lag_s * 1e9), 10**9)
        publisher.publish(message)

    graph.node.create_timer(0.1, send)


def check(graph, *options):
    process = graph.start(cli_command("check", "--live", *options))
    graph.until(lambda: process.poll() is not None)
    return process


def test_the_printed_line_connects_the_nodes_to_the_robot(graph, samples):
    image = samples[topics.IMAGE]
    for name in ("/head/rgb", "/wrist/rgb", "/head/depth/image_raw"):
        publish(graph, name, to_message(image))
    publish(graph, "/aaa/thermal", to_message(replace(image, encoding="no_such")))
    publish(graph, "/tracker/body", to_message(samples[topics.HUMAN]))
    publish(graph, "/object_features", to_message(samples[topics.OBJECTS]))
    graph.node.create_publisher(message_class(topics.IMAGE.type), "/camera/image_raw", 1)

    done = check(graph, "--model", "shipped", "--json")
    report = json.loads(done.output.splitlines()[-1])
    assert (done.returncode, report["environment"], report["fits"]) == (0, [], True)
    assert report["launch"] == (
        "ros2 launch anticipation_ros kitchen.launch.py model:=shipped "
        "camera_topic:=/head/rgb human_topic:=/tracker/body"
    )
    assert "/head/depth/image_raw" not in done.output
    warnings = "\n".join(report["warnings"])
    assert "choose it with camera_topic:=/wrist/rgb" in warnings
    assert "/camera/image_raw has a publisher, but nothing came" in warnings
    assert "/aaa/thermal was passed over" in warnings

    graph.start(cli_command(*shlex.split(report["run"])[1:]))
    for name in ("perception: /head/rgb", "interaction: /tracker/body"):
        graph.until(lambda name=name: int(graph.diagnostics.get(name, {}).get("received", 0)))


def test_a_compressed_camera_on_another_clock_is_found_and_explained(graph, samples):
    import cv2

    from anticipation_ros.models.segmenter.images import decode_image

    jpeg = cv2.imencode(".jpg", decode_image(samples[topics.IMAGE]))[1].tobytes()
    message = message_class(topics.COMPRESSED_IMAGE.type)(format="jpeg", data=jpeg)
    publish(graph, "/head/jpeg", message, lag_s=100)
    clock = graph.node.create_publisher(Clock, "/clock", 1)
    graph.node.create_timer(
        0.05, lambda: clock.publish(Clock(clock=graph.node.get_clock().now().to_msg()))
    )
    done = check(graph)
    assert done.returncode == 0, done.output
    assert "kitchen.launch.py compressed_topic:=/head/jpeg use_sim_time:=true\n" in done.output
    assert "the stamps of /head/jpeg are 100 s off" in done.output


@pytest.mark.skipif(not find_spec("hri_msgs"), reason="hri_msgs is not installed")
def test_a_trackers_own_type_brings_its_parameters(graph, samples):
    image = samples[topics.IMAGE]
    publish(graph, "/camera/image_raw", to_message(image))
    publish(graph, "/skeleton", message_class("hri_msgs/msg/Skeleton2D")())
    assert json.loads(check(graph, "--json").output.splitlines()[-1])["arguments"] == {
        "human_topic": "/skeleton",
        "human_type": "Skeleton2D",
        "image_width": str(image.width),
        "image_height": str(image.height),
    }


def publish_theirs(graph, *messages):
    for name, type_name, fields in messages:
        data = theirs.serialized(type_name, fields)
        publish(graph, name, deserialize_message(data, message_class(type_name)))


@pytest.mark.skipif(not find_spec("yolo_msgs"), reason="yolo_msgs is not installed")
def test_yolo_ros_topics_are_told_apart_by_what_they_hold(graph, scene):
    for folder, held in {"/pose": ({"3": scene.human},), "/yolo": (None, scene.objects)}.items():
        for leaf in ("detections", "tracking"):
            publish_theirs(graph, (f"{folder}/{leaf}", adapters.YOLO, theirs.yolo(1, *held)))
    assert json.loads(check(graph, "--json").output.splitlines()[-1])["arguments"] == {
        "human_topic": "/pose/tracking",
        "human_type": "DetectionArray",
        "objects_topic": "/yolo/tracking",
        "objects_type": "DetectionArray",
    }


@pytest.mark.skipif(
    not (find_spec("hri_msgs") and find_spec("vision_msgs")),
    reason="hri_msgs or vision_msgs is not installed",
)
def test_ros4hri_is_read_by_its_list_of_bodies_beside_a_detector(graph, samples, scene):
    publish(graph, "/camera/image_raw", to_message(samples[topics.IMAGE]))
    boxes = theirs.numbered(scene.objects, theirs.classes_of([scene]), 1, 0)
    faces = {"header": theirs.header(1), "ids": ["face"]}
    publish_theirs(
        graph,
        *theirs.ros4hri([scene]),
        ("/humans/faces/tracked", adapters.BODIES, faces),
        ("/detections", adapters.DETECTIONS_2D, boxes),
    )
    done = check(graph, "--model", "shipped")
    assert done.returncode == 0, done.output
    assert "human_topic:=/humans/bodies/tracked human_type:=IdsList" in done.output
    assert "objects_topic:=/detections objects_type:=Detection2DArray\n" in done.output
    assert "skeleton2d" not in done.output and "isaac_ros.yaml" in done.output


def test_an_empty_graph_is_named_by_its_domain(graph, capsys):
    assert main(["check", "--live", "--seconds", "0.1"]) == 1
    assert f"were found in ROS domain {graph.domain}," in capsys.readouterr().out


def test_all_that_the_environment_lacks_is_named_at_once(tmp_path):
    with own_domain():
        with_release(tmp_path, "av", "11.0.0")
        environment = without(tmp_path, "rosbags", "safetensors", "cv2")
        environment["RMW_IMPLEMENTATION"] = "rmw_absent_cpp"
        command = cli_command("check", "--live")
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (1, "")
    assert "lacks opencv-python-headless, rosbags, safetensors: run" in done.stdout
    assert "av 11.0.0 (needs >=" in done.stdout
    assert "rmw_absent_cpp, which is not installed" in done.stdout


@pytest.mark.parametrize("words", [[], ["--live", "bag"], ["--live", "--remap", "a:=b"]])
def test_bags_and_the_live_graph_do_not_mix(words, capsys):
    assert main(["check", *words]) == 2
    assert "--live" in capsys.readouterr().err
