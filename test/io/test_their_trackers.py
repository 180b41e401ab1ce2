"""Bags of the trackers that people have give back the scenes that those trackers saw."""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
import their_trackers as theirs
from hypothesis import given
from hypothesis import strategies as st
from tracks import losing, seen_otherwise

from anticipation_ros.cli.main import main
from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.joints import joints_among
from anticipation_ros.io import adapters
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.following import Follower
from anticipation_ros.io.sources import open_recording
from anticipation_ros.simulation.kitchen import simulate


@cache
def scenes():
    run = simulate(0, size=(theirs.WIDTH, theirs.HEIGHT), tracks_hz=10)
    return list(islice(run.scenes(), 30))


def stranger(scene):
    return seen_otherwise(scene, 0.6, (380, 0)).human


def values(path, topic, **remap):
    return [message.value() for message in Bag(path, list(remap.items())).messages([topic])]


def assert_same_person(found, expected):
    assert [human.stamp_ns for human in found] == [scene.stamp_ns for scene in expected]
    for human, (truth, _) in zip(found, expected, strict=True):
        assert human.seen.sum() == truth.seen.sum()
        if truth.seen[-1]:
            hand = human.positions[joints_among(human.names)["right_hand"]]
            assert hand == pytest.approx(truth.positions[-1], abs=0.01)


def assert_same_boxes(found, expected):
    for objects, (_, truth) in zip(found, expected, strict=True):
        order = np.argsort(truth.centers[:, 0])
        assert objects.centers == pytest.approx(truth.centers[order], abs=0.01)
        assert objects.sizes == pytest.approx(truth.sizes[order], abs=0.01)


@pytest.mark.parametrize("one_topic", [False, True])
def test_yolo_ros_gives_the_person_and_the_boxes(tmp_path, one_topic):
    def messages():
        for human, objects in scenes():
            people, stamp_ns = {"1": human}, human.stamp_ns
            for leaf in ("detections", "tracking"):
                both = theirs.yolo(stamp_ns, people if one_topic else {}, objects)
                yield f"/yolo/{leaf}", adapters.YOLO, both
                if not one_topic:
                    yield f"/pose/{leaf}", adapters.YOLO, theirs.yolo(stamp_ns, people)

    path = theirs.bag_from(tmp_path / "bag", messages())
    found = list(open_recording(path, None).scenes())
    assert_same_person([scene.human for scene in found], scenes())
    assert_same_boxes([scene.objects for scene in found], scenes())
    assert main(["check", str(path)]) == 0


def test_yolo_ros_without_a_pose_model_is_named():
    message = theirs.built(adapters.YOLO, theirs.yolo(1, objects=scenes()[0].objects))
    with pytest.raises(InputError, match="pose model"):
        adapters.Adapter().yolo_person(message)


@pytest.mark.parametrize("listed", [True, False], ids=["with the list", "skeletons alone"])
def test_a_body_is_followed_when_its_id_changes(tmp_path, listed):
    messages = [m for m in theirs.ros4hri(scenes(), 15) if listed or m[1] != adapters.BODIES]
    assert_same_person(values(theirs.bag_from(tmp_path / "bag", messages), topics.HUMAN), scenes())


def test_an_empty_list_of_bodies_is_nobody(tmp_path):
    gone = [losing(s, *s.human.names) if 10 <= k < 20 else s for k, s in enumerate(scenes())]
    found = values(theirs.bag_from(tmp_path / "bag", theirs.ros4hri(gone, 15)), topics.HUMAN)
    assert [human.present for human in found] == [scene.human.present for scene in gone]


def test_of_two_bodies_one_is_followed_and_the_other_counted(tmp_path):
    def messages():
        for step, scene in enumerate(scenes()):
            if step >= 5:
                name = "/humans/bodies/aaaaa/skeleton2d"
                yield name, adapters.SKELETON, theirs.skeleton(stranger(scene))
            yield from theirs.ros4hri([scene])

    found = values(theirs.bag_from(tmp_path / "bag", messages()), topics.HUMAN)
    assert_same_person(found, scenes())
    assert [human.others for human in found] == [0] * 5 + [1] * 25


@given(st.lists(st.booleans(), min_size=12, max_size=12), st.booleans())
def test_the_same_person_is_followed_in_any_order_with_or_without_ids(swaps, with_ids):
    follower = Follower()
    for step, (scene, swap) in enumerate(zip(scenes(), swaps, strict=False)):
        people = [("a", scene.human), ("b", stranger(scene))][step in (6, 7) :][
            :: -1 if swap else 1
        ]
        named = {name if with_ids else f"#{n}": human for n, (name, human) in enumerate(people)}
        chosen = follower.choose(scene.stamp_ns, named)
        if step in (6, 7):
            assert chosen is None
        else:
            np.testing.assert_array_equal(chosen.positions, scene.human.positions)
            assert chosen.others == 1


def test_another_person_is_taken_once_the_first_has_gone():
    follower = Follower()
    follower.choose(scenes()[0].stamp_ns, {"a": scenes()[0].human})
    taken = [follower.choose(s.stamp_ns, {"b": stranger(s)}) is not None for s in scenes()[1:]]
    assert taken == [False] * 20 + [True] * 9


def detector_bag(path, type_name, person, *arguments, extra=(), **options):
    classes = theirs.classes_of(scenes(), person)
    boxes = [theirs.numbered(s.objects, classes, *arguments, **options) for s in scenes()]
    info = "/camera/camera_info", adapters.CAMERA_INFO, theirs.camera_info(scenes()[0].stamp_ns)
    return theirs.bag_from(path, [info, *extra, *(("/boxes", type_name, b) for b in boxes)])


def test_isaac_ros_boxes_lose_their_letterbox_and_the_person(tmp_path):
    path = detector_bag(tmp_path / "bag", adapters.DETECTIONS_2D, 0, 0.5, (0, 40))
    found = values(path, topics.OBJECTS, network_width="320", network_height="320")
    assert_same_boxes(found, scenes())


def test_label_info_names_the_classes(tmp_path):
    names = [{"class_id": n, "class_name": c} for n, c in enumerate(theirs.classes_of(scenes(), 2))]
    labels = {"header": theirs.header(scenes()[0].stamp_ns), "class_map": names}
    extra = [("/label_info", adapters.LABEL_INFO, labels)]
    path = detector_bag(tmp_path / "bag", adapters.DETECTIONS_2D, 2, 1, 0, extra=extra)
    assert set(values(path, topics.OBJECTS)[0].categories) == set(scenes()[0].objects.categories)


DEPTHAI = {
    "network_width": "300",
    "network_height": "300",
    "network_fit": "crop",
    "class_names": "15:=person",
}
CROP = 300 / 480, (-50, 0)


def test_depthai_classes_are_no_ids(tmp_path):
    path = detector_bag(tmp_path / "bag", adapters.DETECTIONS_2D, 15, *CROP, as_id=True)
    assert_same_boxes(values(path, topics.OBJECTS, **DEPTHAI), scenes())
    objects = scenes()[0].objects
    cups = replace(objects, categories=("cup",) * len(objects.ids))
    fields = theirs.numbered(cups, ["person", "cup"], 1, 0, as_id=True)
    found = adapters.Adapter().detections_2d(theirs.built(adapters.DETECTIONS_2D, fields))
    assert found.ids == tuple(f"1#{n + 1}" for n in range(len(objects.ids)))


def test_depthai_3d_boxes_are_pixels_beside_a_skeleton(tmp_path):
    extra = list(theirs.ros4hri(scenes()[:1]))
    path = detector_bag(tmp_path / "bag", adapters.DETECTIONS_3D, 15, *CROP, depth=2, extra=extra)
    assert_same_boxes(values(path, topics.OBJECTS, **DEPTHAI), scenes())


def test_depthai_3d_boxes_become_metres_or_are_refused(tmp_path):
    path = detector_bag(tmp_path / "bag", adapters.DETECTIONS_3D, 15, *CROP, depth=2)
    found, truth = values(path, topics.OBJECTS, **DEPTHAI)[0], scenes()[0].objects
    order = np.argsort(truth.centers[:, 0])
    assert found.sizes[:, :2] == pytest.approx(truth.sizes[order] * 2 / theirs.FOCAL, abs=1e-4)
    assert set(found.centers[:, 2]) == {2}
    fields = theirs.numbered(truth, theirs.classes_of(scenes()), 1, 0, depth=2)
    with pytest.raises(InputError, match="in pixels"):
        adapters.Adapter().detections_3d(theirs.built(adapters.DETECTIONS_3D, fields))


def test_a_bad_parameter_among_the_remappings_is_named(tmp_path):
    path = theirs.bag_from(tmp_path / "bag", theirs.ros4hri(scenes()[:1]))
    with pytest.raises(InputError, match="network_width must be of type int"):
        Bag(path, [("network_width", "wide")])


@pytest.mark.parametrize(
    ("case", "topic", "messages", "objects"),
    [
        ("ros4hri_body_id_changes", topics.HUMAN, 40, 0),
        ("numeric_person_class", topics.OBJECTS, 20, 1),
        ("depthai_class_as_id", topics.OBJECTS, 20, 3),
    ],
)
def test_reported_cases_are_read_whole(real_data, case, topic, messages, objects):
    found = values(real_data / "cases" / case / "run", topic)
    assert [len(getattr(value, "ids", ())) for value in found] == [objects] * messages
