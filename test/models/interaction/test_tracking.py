import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tracks import losing, picked, seen_otherwise, with_human, with_objects

from anticipation_ros.core.body import Body, Physique, hands_among
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.limits import MAX_OBJECTS
from anticipation_ros.core.scene import Human, Objects, Scene, TrackFormat
from anticipation_ros.models.interaction.features import describe
from anticipation_ros.models.interaction.tracking import Tracker

NAMES = ("head", "left_shoulder", "right_shoulder", "left_hand", "right_hand")
FORMAT = TrackFormat(2, NAMES)
POSE = np.array([(0, 0), (20, 30), (-20, 30), (30, 90), (-30, 90)], float)


def scene_at(time_s):
    """One hand carries a cup at an even speed, and two other objects stand by."""
    positions = POSE.copy()
    positions[4] += (9 * time_s, -4 * time_s)
    stamp_ns = to_ns(1 + time_s)
    centers = np.array([positions[4] + 3, (120, 100), (-170, 80)])
    sizes = np.array([(10, 14), (30, 12), (12, 28)])
    ids = ("cup", "bowl", "milk")
    return Scene(
        Human(stamp_ns, NAMES, positions, np.ones(5)),
        Objects(stamp_ns, ids, ids, centers, sizes, np.zeros((3, 0))),
    )


SCENES = [scene_at(step / 10) for step in range(41)]
PHYSIQUE = Physique.fit(FORMAT, [[scene.human for scene in SCENES]])


def followed(scenes):
    tracker = Tracker(FORMAT, PHYSIQUE)
    return tracker, [tracker.follow(scene) for scene in scenes][-1]


def features(scenes):
    return describe(followed(scenes)[1], hands_among(NAMES))


def assert_alike(ours, theirs, tolerance=5e-3):
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other, atol=tolerance)


@given(st.floats(1e-3, 50))
def test_features_do_not_depend_on_the_image_size(scale):
    assert_alike(features(seen_otherwise(s, scale) for s in SCENES[:12]), features(SCENES[:12]))


@given(st.tuples(st.floats(-500, 500), st.floats(-500, 500)))
def test_features_do_not_depend_on_the_persons_place(shift):
    moved = (seen_otherwise(scene, shift=np.array(shift)) for scene in SCENES[:12])
    assert_alike(features(moved), features(SCENES[:12]))


@pytest.mark.parametrize(
    "steps", [range(0, 41, 2), range(0, 41, 4), [0, 1, 4, 9, 11, 20, 21, 33, 40]]
)
def test_features_do_not_depend_on_the_input_rate(steps):
    assert_alike(features(SCENES[step] for step in steps), features(SCENES), tolerance=0.03)


@given(st.lists(st.permutations(range(3)), min_size=12, max_size=12))
def test_features_do_not_depend_on_the_order_of_objects(orders):
    human, objects = features(SCENES[:12])
    assert_alike(features(map(picked, SCENES, orders)), (human, objects[orders[-1]]))


def test_keypoints_are_looked_up_by_name():
    def shuffled(scene):
        positions = np.vstack([(5, 5), scene.human.positions[::-1]])
        names = ("nose", *NAMES[::-1])
        return with_human(scene, names=names, positions=positions, confidence=np.ones(6))

    assert_alike(features(map(shuffled, SCENES)), features(SCENES))


@pytest.mark.parametrize("lost", [("head",), ("left_shoulder", "right_hand"), NAMES[3:]])
def test_place_and_size_stay_when_keypoints_are_lost(lost):
    whole, part = (
        Body(FORMAT, PHYSIQUE).follow(s) for s in (SCENES[20], losing(SCENES[20], *lost))
    )
    assert part.size == pytest.approx(whole.size, rel=0.02)
    assert part.place == pytest.approx(whole.place, abs=1)


def serials(scenes):
    return {track.id: track.serial for track in followed(scenes)[0].tracks}


def test_a_track_outlives_being_hidden_or_briefly_unlisted():
    hidden = [with_objects(scene, sizes=np.zeros((3, 2))) for scene in SCENES[5:30]]
    unlisted = [picked(scene, []) for scene in SCENES[30:40]]
    assert serials([*SCENES[:5], *hidden, *unlisted, SCENES[40]]) == serials(SCENES)


def test_a_move_made_while_hidden_is_spread_over_that_time():
    hidden = [losing(scene, "right_hand") for scene in SCENES[30:40]]
    assert_alike(features([*SCENES[:30], *hidden, SCENES[40]]), features(SCENES), tolerance=0.1)


def test_swapped_ids_start_new_tracks():
    alike = [with_objects(scene, categories=("cup",) * 3) for scene in SCENES[:6]]
    before = serials(alike[:5])
    after = serials([*alike[:5], with_objects(alike[5], ids=("cup", "milk", "bowl"))])
    assert after["cup"] == before["cup"]
    assert not {after["bowl"], after["milk"]} & set(before.values())


def test_a_change_of_category_starts_a_new_track():
    changed = with_objects(SCENES[5], categories=("cup", "plate", "milk"))
    before, after = serials(SCENES[:5]), serials([*SCENES[:5], changed])
    assert [name for name in after if after[name] != before[name]] == ["bowl"]


def test_an_object_that_is_gone_is_freed():
    assert list(serials([SCENES[0], *(picked(scene, [0]) for scene in SCENES[1:])])) == ["cup"]


def test_ids_that_never_repeat_take_bounded_room():
    churn = (picked(s, [0] * 20, [f"{i}.{n}" for n in range(20)]) for i, s in enumerate(SCENES))
    assert len(serials(churn)) == MAX_OBJECTS
