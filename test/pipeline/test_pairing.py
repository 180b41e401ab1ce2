"""pairings.json holds arrivals, and what Jazzy's message_filters made of them."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.pipeline.pairing import NearestMatcher, scenes

RECORDED = Path(__file__).with_name("pairings.json")
MS = 10**6


def track(is_human, stamp_ms):
    stamp_ns = stamp_ms * MS
    return (
        Human(stamp_ns, ("head",), np.ones((1, 2)), np.ones(1))
        if is_human
        else Objects.none(stamp_ns, 2)
    )


def pairs(matcher, arrivals):
    found = filter(None, (matcher.add(track(*arrival)) for arrival in arrivals))
    return [[scene.human.stamp_ns // MS, scene.objects.stamp_ns // MS] for scene in found]


def test_the_matcher_gives_the_recorded_pairings():
    for case in json.loads(RECORDED.read_text()):
        assert pairs(NearestMatcher(case["slop_s"]), case["arrivals"]) == case["pairs"], case[
            "name"
        ]


def test_message_filters_gives_the_recorded_pairings_and_the_matchers():
    pytest.importorskip("message_filters", reason="message_filters comes with ROS 2, not with pip")
    from anticipation_ros.nodes.synchronizer import Synchronizer

    for case in json.loads(RECORDED.read_text()):
        assert pairs(Synchronizer(case["slop_s"]), case["arrivals"]) == case["pairs"], case["name"]
    draw = random.Random(0)
    for _ in range(30):
        arrivals = [(draw.random() < 0.7, 7 * k - draw.randrange(400)) for k in range(200)]
        assert pairs(Synchronizer(0.02), arrivals) == pairs(NearestMatcher(0.02), arrivals)


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 400)), max_size=60))
def test_every_person_gets_one_scene_with_objects_that_are_neither_old_nor_later(steps):
    stamps_ms = np.cumsum([gap for _, gap in steps]).tolist()
    tracks = [track(is_human, ms) for (is_human, _), ms in zip(steps, stamps_ms, strict=True)]
    found = list(scenes(tracks))
    assert [scene.human for scene in found] == [t for t in tracks if isinstance(t, Human)]
    assert all(-1000 * MS <= s.objects.stamp_ns - s.stamp_ns < 20 * MS for s in found)
