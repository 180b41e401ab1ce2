"""Each test runs on plain objects, and on the packages' own classes where they are installed."""

import math
from functools import reduce
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.limits import MAX_DETECTIONS, MAX_OBJECTS
from anticipation_ros.io.adapters import Adapter
from anticipation_ros.io.tracker_settings import SKELETON_KEYPOINTS, TrackerSettings


class Plain(SimpleNamespace):
    """Takes any nested field."""

    def __getattr__(self, name):
        return self.__dict__.setdefault(name, Plain())


@pytest.fixture(params=["plain", "real"], scope="module")
def make(request):
    def build(type_name, fields):
        package, name = type_name.split("/")
        real = request.param == "real"
        message = getattr(pytest.importorskip(f"{package}.msg"), name)() if real else Plain()
        for path, value in fields.items():
            *parents, leaf = path.split(".")
            setattr(reduce(getattr, parents, message), leaf, value)
        return message

    return build


HEADER = {"header.stamp.sec": 7, "header.stamp.nanosec": 5, "header.frame_id": "camera"}


def results(make, scores):
    kind = "vision_msgs/ObjectHypothesisWithPose"
    return [
        make(kind, {"hypothesis.class_id": c, "hypothesis.score": s}) for c, s in scores.items()
    ]


def detection(make, scores, x=10.0, id="", theta=0.0):
    box = {"center.position.x": x, "center.position.y": 20.0, "center.theta": theta}
    box |= {"size_x": 4.0, "size_y": 8.0}
    fields = {f"bbox.{name}": value for name, value in box.items()}
    return make("vision_msgs/Detection2D", {"id": id, "results": results(make, scores), **fields})


def objects(make, *detections):
    message = make("vision_msgs/Detection2DArray", {**HEADER, "detections": list(detections)})
    return Adapter().detections_2d(message)


def skeleton(make, **points):
    rows = [points.get(name, (0.0, 0.0, 0.0)) for name in SKELETON_KEYPOINTS]
    kind = "hri_msgs/NormalizedPointOfInterest2D"
    rows = [make(kind, dict(zip("xyc", row, strict=True))) for row in rows]
    return make("hri_msgs/Skeleton2D", {**HEADER, "skeleton": rows})


def skeleton_reader(width, height, renames=""):
    settings = TrackerSettings(image_width=width, image_height=height, keypoint_names=renames)
    return Adapter(settings).skeleton


def test_a_detection_takes_its_likeliest_class(make):
    found = objects(make, detection(make, {"bowl": 0.2, "cup": 0.7, "jug": math.nan}, id="4"))
    assert (found.stamp_ns, found.frame_id) == (7_000_000_005, "camera")
    assert (found.ids, found.categories) == (("4",), ("cup",))
    assert (found.centers.tolist(), found.sizes.tolist()) == ([[10, 20]], [[4, 8]])


def test_a_turned_box_becomes_the_upright_one_around_it(make):
    found = objects(make, detection(make, {}, theta=math.pi / 2))
    assert found.sizes[0] == pytest.approx([8, 4])


@given(st.permutations([10.0, 50.0, 90.0]))
def test_untracked_objects_keep_their_ids_in_any_order(make, xs):
    found = objects(make, *(detection(make, {"cup": 0.9 - i / 10}, x) for i, x in enumerate(xs)))
    places = dict(zip(found.ids, found.centers[:, 0].tolist(), strict=True))
    assert places == {"cup#1": 10, "cup#2": 50, "cup#3": 90}


def test_the_person_is_no_object(make):
    assert objects(make, detection(make, {"person": 0.9})).centers.shape == (0, 2)


def test_of_many_proposals_the_likeliest_are_kept(make):
    found = objects(make, *(detection(make, {"cup": i / 100}, id=str(i)) for i in range(100)))
    assert set(found.ids) == {str(i) for i in range(100 - MAX_OBJECTS, 100)}


def test_faulty_detections_are_refused(make):
    with pytest.raises(InputError, match="limit"):
        objects(make, *[detection(make, {})] * (MAX_DETECTIONS + 1))
    with pytest.raises(InputError, match="twice"):
        objects(make, *[detection(make, {}, id="a")] * 2)
    with pytest.raises(InputError, match="infinite"):
        objects(make, detection(make, {}, x=math.inf))


@pytest.mark.parametrize(
    ("xyzw", "size"),
    [
        ((0, 0, 0, 1), [1, 2, 3]),
        ((0, 0, 0, 0), [1, 2, 3]),
        ((0, 0, 1, 1), [2, 1, 3]),
        ((1, 1, 1, 1), [3, 1, 2]),
    ],
)
def test_a_3d_box_is_measured_along_the_frames_axes(make, xyzw, size):
    fields = {"id": "a", "results": results(make, {"cup": 1.0})}
    for path, values in {
        "center.orientation": xyzw,
        "center.position": (4, 5, 6),
        "size": (1, 2, 3),
    }.items():
        fields |= {f"bbox.{path}.{axis}": float(v) for axis, v in zip("xyzw", values, strict=False)}
    message = {**HEADER, "detections": [make("vision_msgs/Detection3D", fields)]}
    found = Adapter().detections_3d(make("vision_msgs/Detection3DArray", message))
    assert found.centers.tolist() == [[4, 5, 6]]
    assert found.sizes[0] == pytest.approx(size)


def test_a_skeleton_becomes_named_pixels(make):
    read = skeleton_reader(640, 480, "nose:=head, right_wrist:=right_hand")
    human = read(skeleton(make, nose=(0.5, 0.25, 0.9), right_wrist=(0.25, 0.5, 0.6)))
    assert np.array(human.names)[human.seen].tolist() == ["head", "right_hand"]
    assert human.positions[human.seen].tolist() == [[320, 120], [160, 240]]
    assert not read(skeleton(make)).present


def test_a_skeleton_in_pixels_is_refused(make):
    with pytest.raises(InputError, match="shares of the image"):
        skeleton_reader(640, 480)(skeleton(make, nose=(320.0, 120.0, 1.0)))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 0), "image_width and image_height"),
        ((4, 3, "nose=head"), "renamed as in"),
        ((4, 3, "left_wirst:=a"), "did you mean 'left_wrist'"),
        ((4, 3, "nose:=neck"), "named 'neck'"),
    ],
)
def test_a_wrong_setting_is_named(make, arguments, cause):
    with pytest.raises(InputError, match=cause):
        skeleton_reader(*arguments)(skeleton(make))


def test_the_keypoints_are_the_constants_of_hri_msgs():
    kind = pytest.importorskip("hri_msgs.msg").Skeleton2D
    assert [getattr(kind, name.upper()) for name in SKELETON_KEYPOINTS] == [*range(18)]
