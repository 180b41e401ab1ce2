"""A faulty tracker is named within seconds, and a sound one is left alone."""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
from tracks import delayed, losing, seen_otherwise, with_human, with_objects

from anticipation_ros.core.clock import to_s
from anticipation_ros.core.scene import Scene
from anticipation_ros.core.status import Reason, Status
from anticipation_ros.io.cad120 import read_recordings
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.interaction.training.examples import paced_scenes
from anticipation_ros.pipeline.interaction import InteractionStage
from anticipation_ros.pipeline.settings import InteractionSettings
from anticipation_ros.pipeline.track_faults import TrackFaults
from anticipation_ros.simulation.kitchen import simulate

ONSET, WITHIN_5_S, END = 50, 101, 115  # In scenes, at 10 Hz.


@cache
def sound():
    return list(islice(simulate(0, tracks_hz=10).scenes(), 200))


def outlooks_of(scenes):
    stage = InteractionStage(ModelFolder.open().interaction("cpu"), InteractionSettings())
    items = [(scene.stamp_ns, track) for scene in scenes for track in reversed(scene)]
    stage.read_ahead(items)
    return [outlook for now_ns, track in items for outlook in stage.push(track, now_ns)]


def instead(scene, step):
    """The scene of another step, with this one's stamp."""
    other = sound()[step]
    return delayed(other, to_s(scene.stamp_ns - other.stamp_ns))


def hands_at_zero(scene, _):
    return with_human(scene, positions=scene.human.positions * [[1], [1], [1], [1], [0]])


FAULTS = {
    "one pose and its boxes": (lambda s, _: instead(s, ONSET), Reason.FROZEN_INPUT, "frozen"),
    "a queue that goes round": (
        lambda s, step: instead(s, ONSET + step % 4),
        Reason.FROZEN_INPUT,
        "frozen",
    ),
    "a frozen pose alone": (
        lambda s, _: Scene(instead(s, ONSET).human, s.objects),
        Reason.FROZEN_INPUT,
        "human_features repeats",
    ),
    "frozen boxes alone": (
        lambda s, _: Scene(s.human, instead(s, ONSET).objects),
        Reason.FROZEN_INPUT,
        "the detector is frozen",
    ),
    "two people by turns": (
        lambda s, step: Scene(seen_otherwise(s, 1, (70 * (step // 4 % 2), 0)).human, s.objects),
        Reason.SEVERAL_PEOPLE,
        "two people",
    ),
    "a lost hand sent as zeros": (hands_at_zero, Reason.BAD_INPUT, "a confidence of 0"),
    "new ids in every message": (
        lambda s, step: with_objects(s, ids=tuple(f"{name}.{step}" for name in s.objects.ids)),
        Reason.BAD_INPUT,
        "keep its id",
    ),
    "hands out of the picture": (
        lambda s, _: losing(s, "left_hand", "right_hand"),
        Reason.UNFAMILIAR_INPUT,
        "no hand",
    ),
    "keypoints in shares, boxes in pixels": (
        lambda s, _: Scene(s.human, seen_otherwise(s, 160).objects),
        Reason.UNFAMILIAR_INPUT,
        "other units",
    ),
    "a camera upside down": (
        lambda s, _: with_human(s, positions=s.human.positions * (1, -1) + (0, 68)),
        Reason.UNFAMILIAR_INPUT,
        "turned",
    ),
}


@pytest.mark.parametrize(("change", "reason", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_within_five_seconds_and_then_forgiven(change, reason, cause):
    scenes = [change(s, k) if ONSET <= k < END else s for k, s in enumerate(sound())]
    outlooks = outlooks_of(scenes)
    assert outlooks[ONSET - 1].health.status is Status.OK
    for outlook in outlooks[WITHIN_5_S:END]:
        assert outlook.health[:2] == (Status.DEGRADED, reason)
        assert cause in outlook.health.text
        assert np.isnan([*outlook.detected, *(o.handled_soon for o in outlook.objects)]).all()
    assert outlooks[-1].health.status is Status.OK


@pytest.mark.parametrize("whole_pixels", [False, True])
def test_a_still_person_with_a_trackers_noise_stays_ok(whole_pixels):
    random = np.random.default_rng(0)

    def still(scene):
        human, objects = seen_otherwise(instead(scene, 5), 4)
        points = random.normal(human.positions, 0.5)
        # The boxes do not move at all, as with a tracker that holds a resting object's still.
        return Scene(replace(human, positions=points.round() if whole_pixels else points), objects)

    assert {o.health.status for o in outlooks_of(list(map(still, sound())))} == {Status.OK}


def test_a_second_person_is_mentioned_and_changes_nothing_else():
    alone = outlooks_of(sound()[:20])[-1]
    watched = outlooks_of([with_human(scene, others=1) for scene in sound()[:20]])[-1]
    assert watched.health[:2] == (Status.OK, Reason.SEVERAL_PEOPLE)
    assert watched.objects == alone.objects


def test_real_tracks_show_no_fault(real_data):
    verdicts = []
    for recording in read_recordings(real_data / "cad120")[::4]:
        verdicts += map(TrackFaults().judge, paced_scenes(recording))
    assert verdicts.count(None) > 0.98 * len(verdicts)
