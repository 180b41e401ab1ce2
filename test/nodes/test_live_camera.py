"""The camera's inlets, in this process, with a receiver that is as slow as a large backbone."""

import time
from dataclasses import replace

import pytest
from bags import grey, packets_of

pytest.importorskip("rclpy")

from anticipation_ros.core import topics
from anticipation_ros.core.clock import NS_PER_S
from anticipation_ros.nodes.camera import camera_inlets


def test_a_slow_receiver_gets_the_newest_frame_of_unbroken_video(graph):
    frames = []
    _, inlet = camera_inlets(graph.node, lambda decode, message: frames.append(decode(message)))
    graph.publisher(topics.COMPRESSED_IMAGE, qos=100)
    packets = packets_of(range(20, 220, 5))
    for burst in (packets[:20], packets[20:]):
        for packet in burst:
            graph.send(packet)
        graph.until(lambda last=burst[-1]: frames and frames[-1].stamp_ns == last.stamp_ns)
    assert frames[-1].data.mean() == pytest.approx(215, abs=3)
    assert len(frames) < 10
    assert (inlet.received, inlet.lost) == (40, 40 - len(frames))


def test_stamps_in_whole_seconds_give_way_to_the_time_of_arrival(graph):
    stamps_ns = []
    camera_inlets(graph.node, lambda decode, message: stamps_ns.append(decode(message).stamp_ns))

    def send():
        graph.send(replace(grey(0, 0), stamp_ns=time.time_ns() // NS_PER_S * NS_PER_S))

    graph.publisher(topics.IMAGE)
    graph.node.create_timer(0.05, send)
    graph.until(lambda: len(set(stamps_ns[-8:])) == 8)
    assert stamps_ns[-8:] == sorted(stamps_ns[-8:])
