import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.joints import joints_among


@pytest.mark.parametrize(
    ("names", "joint", "chosen"),
    [
        (("RWrist", "LWrist"), "left_hand", "LWrist"),
        (("WRIST_LEFT", "HAND_LEFT", "HAND_TIP_LEFT"), "left_hand", "HAND_LEFT"),
        (("hand_1", "hand_2"), "right_hand", "hand_2"),
        (("hand", "left_wrist"), "right_hand", "hand"),
        (("head_top", "nose"), "head", "nose"),
        (("left_eye_inner", "left_eye"), "left_eye", "left_eye"),
    ],
)
def test_a_joint_is_found_by_its_best_name(names, joint, chosen):
    assert names[joints_among(names)[joint]] == chosen


WORDS = st.sampled_from(["left", "R", "hand", "Wrist", "head", "top", "neck", "ear", "1", "é"])


@given(st.lists(st.lists(WORDS, max_size=3).map("_".join), unique=True).map(tuple))
def test_no_keypoint_stands_for_two_joints(names):
    rows = list(joints_among(names).values())
    assert len(set(rows)) == len(rows)
    assert set(rows) <= set(range(len(names)))
