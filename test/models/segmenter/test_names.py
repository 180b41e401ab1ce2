"""Recognition by name: its arithmetic, its image network's way onto a robot, and real video."""

import json
import os
import shutil
import time

import numpy as np
from commands import anticipation
from hypothesis import given
from hypothesis import strategies as st
from kitchen import at

from anticipation_ros import api
from anticipation_ros.api import Event, EventKind, Image, Status
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.models.segmenter.hub import FOLDER_VARIABLE
from anticipation_ros.models.segmenter.names import Names, NamesSession
from anticipation_ros.models.segmenter.training.names import with_examples
from anticipation_ros.pipeline.perception import PerceptionStage
from anticipation_ros.pipeline.settings import PerceptionSettings

AXES = np.eye(8, dtype=np.float32)
WORK, BEDROOM, SHELF = AXES[5:]
# Three named steps and one with no words for it, then idle and unknown.
NAMES = Names(np.r_[AXES[:3], np.zeros((3, 8))], np.zeros((6, 8)), WORK[None], BEDROOM[None])


def embedding(*things, scene=WORK):
    return np.tile(0.2 * scene + 0.03 * sum(things), 2)


def best(names, *frames):
    session = NamesSession(names)
    return [int(session.scores(frame, 1.0)[0].argmax()) for frame in frames]


def test_what_the_scene_always_shows_counts_for_less_than_what_is_new():
    before, now = embedding(1.5 * AXES[0]), embedding(1.5 * AXES[0], AXES[1])
    assert best(NAMES, *[before] * 10, now)[-1] == 1


def test_another_room_is_unknown_and_leaves_no_trace():
    away, work = embedding(AXES[1], scene=BEDROOM), [embedding(AXES[n]) for n in (0, 1, 2)]
    assert best(NAMES, away, away, *work) == [5, 5, *best(NAMES, *work)]


def test_a_recording_teaches_a_step_that_has_no_name_and_the_others_stay():
    frames = [embedding(AXES[0]), embedding(AXES[4])]
    taught = with_examples(NAMES, [(np.array(frames), np.array([0, 3]))])
    assert best(taught, *frames * 3, embedding(AXES[2]))[-2:] == [3, 2]


@given(st.lists(st.lists(st.floats(-1, 1), min_size=16, max_size=16), min_size=1, max_size=8))
def test_scores_are_always_finite(frames):
    session = NamesSession(NAMES)
    assert all(np.isfinite(session.scores(np.array(frame), 0.2)).all() for frame in frames)


def test_a_missing_network_is_named_meanwhile_and_events_still_work(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "nowhere"))
    model, log = api.load("kitchen"), []
    course, settings = model.forecaster.course(), PerceptionSettings()
    stage = PerceptionStage(model.segmenter, course, settings, waits=False, report=log.append)
    for step in range(200):
        stage.push(Image.from_rgb(at(step / 2), np.zeros((48, 64, 3), np.uint8)))
        assert stage.health().status is Status.WAITING
        if "nowhere" in log[-1]:
            break
        time.sleep(0.05)
    assert stage.health().text == log[-1] and FOLDER_VARIABLE in log[-1]
    (history,) = stage.push(Event(0, EventKind.STARTED, "take_cup"))
    assert history.health.status is Status.OK


def test_a_robot_with_no_network_is_told_the_command(tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    assert (
        "anticipation download" in anticipation("download", "kitchen", code=2, env=offline).stderr
    )
    assert "all that it needs" in anticipation("download", "shipped", env=offline).stdout


def test_typed_runs_alone_follow_a_real_kitchen_and_name_nothing_elsewhere(real_data, tmp_path):
    shutil.copy(real_data / "gtea_steps" / "typed.csv", tmp_path)
    anticipation("train", "typed.csv", "--source", "images", "--out", "model", cwd=tmp_path)
    video = load_dataset(real_data / "gtea_steps" / "labels.csv").recordings[0]
    files = (
        real_data / "gtea" / "videos" / f"{video.name}.mp4",
        min((real_data / "clips" / "videos").iterdir()),
    )
    done = anticipation("segment", "model", *files, "--task", video.task, "--json", cwd=tmp_path)
    kitchen, elsewhere = map(json.loads, done.stdout.splitlines())
    truth = np.array(labels_at(video.activities, kitchen["times_s"], "idle"))
    right = (truth == kitchen["labels"])[truth != "idle"].mean()
    assert right > 0.5  # Time alone gives 0.3.
    assert np.isin(elsewhere["labels"], ["unknown", "idle"]).mean() > 0.85
