"""The faults of test/pipeline/test_faults.py, on live nodes."""

import math
import signal
import time
from array import array
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from anticipation_ros.msg import FrameFeatures, ObjectFeatures, TrackedObject
from commands import cli_command
from kitchen import FEATURE_SIZE, nobody, stretch
from live import NODES, node_command
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String

from anticipation_ros.api import Event, EventKind, Features, Human, Image, Objects, Reason, Status
from anticipation_ros.core import topics
from anticipation_ros.nodes.dialect import to_message

TRACKS = (Human, Objects)


class Newest:
    """Questions about the newest forecast that the probe has heard."""

    def __init__(self, graph, namespace=""):
        self.all = graph.listen(namespace=namespace)

    def __getattr__(self, name):
        return getattr(self.all[-1], name)

    def has(self, long=None, short=None):
        """Each is a status or a reason."""

        def fits(wanted, health):
            return wanted is None or wanted is health.status or wanted is health.reason

        return lambda: self.all and fits(long, self.health) and fits(short, self.short_range.health)


@pytest.fixture
def run(graph, feature_model):
    def start(*ros_arguments, model=feature_model):
        process = graph.start(cli_command("run", "--model", model, "--ros-args", *ros_arguments))
        newest = Newest(graph)
        graph.until(lambda: newest.all)
        return process, newest

    return start


def test_no_input_a_wrong_type_and_incompatible_qos_are_named(graph, run):
    pinned = "qos_overrides./frame_features.subscription.reliability:=reliable"
    process, newest = run("-p", pinned, "-r", "human_features:=typo")
    graph.publisher(topics.FRAME_FEATURES, qos=qos_profile_sensor_data, listeners=0)
    graph.node.create_publisher(String, "object_features", 1)
    causes = (
        "nothing usable has come on /typo",
        "the QoS of /frame_features is incompatible",
        "/object_features is published as std_msgs/msg/String",
    )
    graph.until(lambda: all(cause in process.output for cause in causes) and len(newest.all) > 6)
    assert {forecast.status for forecast in newest.all} == {Status.WAITING}
    assert process.output.count(causes[1]) == 1


def test_each_part_turns_stale_and_recovers_by_itself(graph, run):
    _, newest = run("-p", "timeout_s:=1")
    graph.publisher(topics.FRAME_FEATURES, qos=qos_profile_sensor_data)
    graph.play(stretch(0, 20), newest.has(Status.OK, Status.OK))
    session = newest.session_start_ns
    graph.play(stretch(2, 20, TRACKS), newest.has(Status.STALE, Status.OK))
    assert "/frame_features" in newest.health.text
    graph.play(stretch(3, 20, Features), newest.has(Status.OK, Status.STALE))
    graph.play(stretch(4, 20), newest.has(Status.OK, Status.OK))
    assert newest.session_start_ns == session


def test_steps_go_on_with_slow_and_then_silent_objects(graph, run):
    run()
    outlooks = graph.listen(topics.INTERACTIONS)
    tracks = stretch(0, 5, Human) + stretch(0, 2, Objects)[::6]
    graph.play(sorted(tracks, key=lambda track: track.stamp_ns))
    stamps = sorted({outlook.stamp_ns for outlook in outlooks if outlook.health.has_data})
    assert np.median(np.diff(stamps)) == pytest.approx(1e8, rel=0.01)
    assert len(stamps) > 35
    assert any(outlook.objects for outlook in outlooks)
    assert outlooks[-1].health.status is Status.DEGRADED


def test_bad_stamps_and_a_looping_bag(graph, run):
    _, newest = run()
    frames = stretch(0, 30, Features)
    for frame in frames[:5]:
        graph.send(replace(frame, stamp_ns=0))
        graph.wait(0.2)
    graph.until(newest.has(Status.OK))
    assert newest.stamp_ns == pytest.approx(time.time_ns(), abs=10**10)

    values = sorted(
        frames + stretch(0, 30, Human) + stretch(0, 30, Objects)[::6], key=lambda v: v.stamp_ns
    )
    start_ns = values[0].stamp_ns
    graph.play(values, lambda: start_ns + 3e9 < newest.stamp_ns < start_ns + 30e9, restamp=False)
    assert newest.health[:2] == (Status.OK, Reason.CLOCK_SKEW)
    session = newest.session_start_ns
    graph.play(
        values,
        lambda: (
            newest.session_start_ns != session
            and newest.short_range.objects
            and start_ns + 5e8 < newest.stamp_ns < start_ns + 2e9
        ),
        restamp=False,
    )
    graph.play([frames[25], frames[24], frames[25]], restamp=False)
    graph.until(
        lambda: graph.diagnostics.get("perception: /frame_features", {}).get("dropped") == "2"
    )


def test_faulty_messages_are_dropped_counted_and_named(graph, run):
    _, newest = run()
    graph.play(stretch(0, 20), newest.has(Status.OK, Status.OK))
    for numbers in ([math.nan] * FEATURE_SIZE, [math.inf] * FEATURE_SIZE, [0.0] * 100_000, [0.0]):
        graph.publisher(topics.FRAME_FEATURES).publish(FrameFeatures(features=array("f", numbers)))
        graph.wait(0.25)
    graph.publisher(topics.OBJECTS).publish(ObjectFeatures(objects=[TrackedObject()] * 500))
    graph.send(Event(0, EventKind.STARTED, "juggle"))
    expected = {
        "perception: /frame_features": ("4", str(FEATURE_SIZE)),
        "interaction: /object_features": ("1", "500 objects"),
        "perception: /activity_events": ("1", "juggle"),
    }
    graph.until(
        lambda: all(
            graph.diagnostics.get(name, {}).get("dropped") == count
            and cause in graph.diagnostics[name]["last_drop"]
            for name, (count, cause) in expected.items()
        )
    )
    graph.play(stretch(2, 20), newest.has(Reason.NONE, Status.OK))
    assert np.isfinite(newest.probabilities).all()


def test_sessions_follow_the_robot_the_tasks_and_the_person(graph, run):
    _, newest = run("-p", "absent_s:=1")
    graph.send(Event(0, EventKind.STARTED, "take_bowl"))
    graph.send(Event(0, EventKind.DONE, "take_cup"))
    graph.until(lambda: newest.is_done("take_cup") == 1)
    first = newest.session_start_ns
    for activity in ("pour_cereals", "pour_milk", "SIL", "take_glass"):
        graph.send(Event(0, EventKind.STARTED, activity))
    graph.until(lambda: newest.current_activity == "take_glass")
    second = newest.session_start_ns
    assert second != first and newest.is_done("take_cup") == 0
    graph.play([nobody(human) for human in stretch(0, 20, Human)], newest.has(Reason.NO_PERSON))
    graph.play(stretch(0, 20), newest.has(Status.OK, Status.OK))
    assert newest.session_start_ns > second


def test_any_node_can_be_killed_and_restarted(graph, feature_model):
    def start(name):
        return graph.start(node_command(name, model=feature_model, timeout_s=1))

    nodes, newest = {name: start(name) for name in NODES}, Newest(graph)
    graph.play(stretch(0, 40), newest.has(Status.OK, Status.OK))
    graph.send(Event(0, EventKind.DONE, "take_plate"))
    graph.play(stretch(1, 40), lambda: newest.is_done("take_plate") == 1)

    nodes["forecast"].kill()
    graph.play(stretch(1, 2))
    newest.all.clear()
    start("forecast")
    graph.play(stretch(2, 40), newest.has(Status.OK, Status.OK))
    assert newest.is_done("take_plate") == 1

    nodes["interaction"].kill()
    graph.play(stretch(2, 40), newest.has(Status.OK, Status.STALE))
    start("interaction")
    graph.play(stretch(2, 40), newest.has(Status.OK, Status.OK))

    nodes["perception"].kill()
    graph.play(stretch(2, 40), newest.has(Status.STALE, Status.OK))
    start("perception")
    graph.play(stretch(2, 40), newest.has(Reason.HISTORY_LOST))
    assert newest.status is Status.DEGRADED


def test_a_flood_of_frames_builds_no_queue_and_its_losses_are_counted(graph, run):
    process, newest = run(model="shipped")
    frames = stretch(0, 20, Image)
    graph.play(frames, lambda: newest.ok and "perception: /camera/image_raw" in graph.diagnostics)
    graph.play(frames[:5])
    process.send_signal(signal.SIGSTOP)  # The slowest backbone there is.
    start_ns = time.time_ns()
    for index, frame in enumerate(frames[:100]):
        graph.send(replace(frame, stamp_ns=start_ns + index * 10**7))
        graph.wait(0.01)
    process.send_signal(signal.SIGCONT)
    graph.until(lambda: newest.stamp_ns > start_ns + 8 * 10**8)
    graph.until(lambda: int(graph.diagnostics["perception: /camera/image_raw"]["lost"]) > 50)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "command", [node_command("perception"), cli_command("run")], ids=["node", "run"]
)
def test_a_signal_ends_a_node_cleanly_whenever_it_comes(graph, command, number):
    histories = graph.listen(topics.OBSERVED_ACTIVITIES)
    running = graph.start(command)
    graph.until(lambda: histories)
    assert running.stop(number) == 0
    for library in ("numpy", "_rclpy"):  # While it loads each of these.
        starting = graph.start(command)
        maps = Path(f"/proc/{starting.pid}/maps")
        graph.until(lambda: library in maps.read_text())  # noqa: B023
        assert starting.stop(number) in (0, -number)


def test_two_people_in_two_namespaces_do_not_mix(graph):
    doing = {"/alice": "take_cup", "/bob": "take_bowl"}
    newest = {namespace: Newest(graph, namespace) for namespace in doing}
    for namespace in doing:
        graph.start(cli_command("run", "--namespace", namespace))
    for namespace, activity in doing.items():
        graph.send(Event(0, EventKind.STARTED, activity), namespace)
    graph.until(lambda: all(sum(f.ok for f in each.all) > 2 for each in newest.values()))
    for namespace, activity in doing.items():
        assert {f.current_activity for f in newest[namespace].all if f.ok} == {activity}


def test_a_truncated_image_is_named_and_a_compressed_camera_is_heard(graph, run):
    _, newest = run("-r", "camera/image_raw:=/head/rgb", model="shipped")
    compressed = topics.COMPRESSED_IMAGE._replace(name="head/rgb/compressed")
    publisher = graph.publisher(compressed)

    def send(frame, cut=None):
        bgr = frame.data.reshape(frame.height, frame.width, 3)[..., ::-1]
        png = cv2.imencode(".png", bgr)[1].ravel()[:cut]
        publisher.publish(to_message(Image(time.time_ns(), "compressed", png)))
        graph.wait(0.1)

    frames = iter(stretch(0, 40, Image))
    send(next(frames), cut=100)
    graph.until(lambda: graph.diagnostics.get("perception: /head/rgb", {}).get("dropped") == "1")
    graph.until(lambda: send(next(frames)) or newest.ok)
