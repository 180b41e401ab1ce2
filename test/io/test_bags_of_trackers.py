"""Bags of vision_msgs and hri_msgs. The bytes are laid out here, apart from our definitions."""

import struct

import numpy as np
import pytest
from bags import START_NS, grey

from anticipation_ros.cli.main import main
from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.io import adapters
from anticipation_ros.io.bags import Bag, write_bag
from anticipation_ros.io.sources import open_recording

CDR = b"\0\1\0\0"
HEADER = struct.pack("<iII4s", 1000, 0, 4, b"cam")
SKELETON = CDR + HEADER + struct.pack("<3f", 0.5, 0.25, 1) * 18
CAMERA_INFO = CDR + HEADER + struct.pack("<III4sI4x30d6I?", 48, 64, 4, b"abc", *[0] * 38)


def detections(*box):
    hypothesis = struct.pack("<I4s", 4, b"cup") + struct.pack("<44d", 0.9, *[0] * 43)
    detection = HEADER + struct.pack("<I", 1) + hypothesis + struct.pack(f"<{len(box)}d", *box)
    return CDR + HEADER + struct.pack("<I", 1) + detection + struct.pack("<I2s", 2, b"7")


def bag_with(path, *raw, image=False):
    with write_bag(path) as bag:
        if image:
            bag.write(grey(0, 0, shape=(48, 64)))
        for number, (type_name, data) in enumerate(raw):
            bag.write_raw(f"tracker_{number}", type_name, START_NS, data)
    return path


@pytest.mark.parametrize("image", [True, False], ids=["an image", "a CameraInfo"])
def test_skeletons_and_detections_become_scenes_in_pixels(tmp_path, image):
    raw = [(adapters.SKELETON, SKELETON), (adapters.DETECTIONS_2D, detections(10, 20, 0, 4, 6))]
    if not image:
        raw.append(("sensor_msgs/msg/CameraInfo", CAMERA_INFO))
    (scene,) = open_recording(bag_with(tmp_path / "bag", *raw, image=image), None).scenes()
    assert (scene.stamp_ns, scene.human.positions[0].tolist()) == (START_NS, [32, 12])
    assert (scene.objects.ids, scene.objects.categories) == (("7",), ("cup",))
    assert np.array_equal([scene.objects.centers, scene.objects.sizes], [[[10, 20]], [[4, 6]]])


def test_remapping_renames_a_skeletons_keypoints_beside_its_topic(tmp_path):
    path = bag_with(tmp_path / "bag", (adapters.SKELETON, SKELETON), image=True)
    remap = [("nose", "head"), ("/tracker_0", "human_features")]
    (scene,) = open_recording(path, None, remap=remap).scenes()
    assert scene.human.names[:2] == ("head", "neck")
    with pytest.raises(InputError, match=r"2 keypoints .* named 'neck'"):
        Bag(path, [("nose", "neck")])


def test_3d_detections_are_read_as_our_objects(tmp_path):
    raw = adapters.DETECTIONS_3D, detections(1, 2, 3, 0, 0, 0, 1, 4, 5, 6)
    (message,) = Bag(bag_with(tmp_path / "bag", raw)).messages([topics.OBJECTS])
    assert (message.type, message.value().sizes.tolist()) == (topics.OBJECTS.type, [[4, 5, 6]])


def test_a_skeleton_with_no_image_size_is_named(tmp_path, capsys):
    path = bag_with(tmp_path / "bag", (adapters.SKELETON, SKELETON))
    with pytest.raises(InputError, match="camera_info"):
        open_recording(path, None)
    assert main(["check", str(path)]) == 0
    output = capsys.readouterr().out
    assert "camera_info" in output
    assert "human_type: Skeleton2D" in output
