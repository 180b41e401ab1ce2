import json
import re
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("rclpy")

from anticipation_ros.msg import (
    Account,
    ActivityEvent,
    FutureActivities,
    HumanFeatures,
    Keypoint,
    ObjectFeatures,
    ObservedActivities,
    PastSegment,
    TrackedObject,
)
from anticipation_ros.msg import Reason as ReasonMessage
from kitchen import at, run, stretch
from rclpy.serialization import deserialize_message, serialize_message

from anticipation_ros import api
from anticipation_ros.api import (
    Event,
    EventKind,
    Features,
    Forecast,
    History,
    Human,
    Image,
    InputError,
    Objects,
    Outlook,
    Reason,
    Status,
)
from anticipation_ros.core import topics
from anticipation_ros.core.observations import COMPRESSED
from anticipation_ros.io import messages
from anticipation_ros.io.bags.cdr import Message, serialize
from anticipation_ros.io.definitions import message_definitions
from anticipation_ros.nodes.dialect import message_class, to_message


@pytest.fixture(scope="module")
def values():
    inputs = stretch(0, 6, (Image, Features, Human, Objects))
    pipeline = api.load().pipeline()
    waiting = pipeline.tick(at(0))
    outputs = [output for value in inputs for output in pipeline.push(value)]
    newest = {type(value): value for value in (*inputs, *outputs)}
    assert {History, Outlook, Forecast} < newest.keys()
    png = Image(at(1), COMPRESSED, np.frombuffer(b"\x89PNG", np.uint8))
    event = Event(at(1), EventKind.DONE, "take_cup")
    return [*newest.values(), *waiting, png, event, Objects.none(1, 3), replace(run(), name="")]


def fields(value):
    """As JSON, with the precision that float32 keeps."""
    text = json.dumps(messages.encode(value, messages.JSON))
    return json.loads(
        text, parse_float=lambda x: pytest.approx(float(x), 1e-5, 1e-4), parse_constant=str
    )


def test_rclpy_and_rosbags_read_each_others_bytes_and_nothing_is_lost(values):
    for value in values:
        kind = messages.type_of(value)
        from_ros = Message("", kind, 0, serialize_message(to_message(value))).value()
        from_bag = messages.decode(kind, deserialize_message(serialize(value), message_class(kind)))
        for copy in (from_ros, from_bag):
            text = json.dumps(messages.encode(copy, messages.JSON))
            assert json.loads(text, parse_constant=str) == fields(value), kind


def test_json_has_the_messages_own_field_names(values):
    for value in values:
        names = message_class(messages.type_of(value)).get_fields_and_field_types()
        assert messages.encode(value, messages.JSON).keys() == names.keys()


@pytest.mark.parametrize(
    ("kind", "message"),
    [(Status, FutureActivities), (Reason, ReasonMessage), (EventKind, ActivityEvent)],
)
def test_the_enums_are_the_messages_constants(kind, message):
    constants = {n: getattr(message, n) for n in dir(message) if re.fullmatch("[A-Z_]+", n)}
    assert {n: v for n, v in constants.items() if type(v) is int} == {m.name: m.value for m in kind}


def test_every_field_has_a_comment():
    for name, text in message_definitions().items():
        lines = text.splitlines()
        for before, line in zip(["", *lines], lines, strict=False):
            assert not line or "#" in line or before.startswith("#"), f"{name}: {line}"


def observed(*segments):
    segments = [
        PastSegment(activity=a, start_s=float(s), duration_s=float(d)) for a, s, d in segments
    ]
    message = ObservedActivities(accounts=[Account(segments=segments)])
    return messages.decode(topics.OBSERVED_ACTIVITIES.type, message)


def test_another_recognisers_lone_account_may_have_gaps_and_no_weight():
    ((weight, spans),) = observed(("a", -10, 3), ("b", -5, 5)).accounts
    assert weight == 1
    assert spans == (("a", 3, False), ("idle", 2, False), ("b", 5, False))


@pytest.mark.parametrize(
    ("segments", "cause"),
    [
        ([("a", -10, 8), ("b", -5, 5)], "before"),
        ([("a", 0, 5)], "negative in the past"),
        ([("a", "nan", 5)], "starts at"),
    ],
)
def test_an_impossible_account_is_refused(segments, cause):
    with pytest.raises(InputError, match=cause):
        observed(*segments)


@pytest.mark.parametrize(
    ("topic", "message", "cause"),
    [
        (topics.EVENTS, ActivityEvent(kind=9), "kind is 9"),
        (topics.HUMAN, HumanFeatures(dimensions=4), "2 or 3"),
        (topics.HUMAN, HumanFeatures(keypoints=[Keypoint()] * 300), "limit"),
        (topics.OBJECTS, ObjectFeatures(objects=[TrackedObject()] * 33), "limit"),
        (
            topics.OBJECTS,
            ObjectFeatures(objects=[TrackedObject(id="a"), TrackedObject(features=[1.0])]),
            "differ",
        ),
        (topics.FUTURE_ACTIVITIES, FutureActivities(), "do not fit"),
    ],
)
def test_a_faulty_message_is_refused_with_its_cause(topic, message, cause):
    with pytest.raises(InputError, match=cause):
        messages.decode(topic.type, message)
