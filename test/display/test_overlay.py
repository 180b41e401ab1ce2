from dataclasses import replace
from itertools import islice

import av
import numpy as np
import pytest
from bags import bag_of
from forecasts import milk_or_sugar
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.cli.main import main
from anticipation_ros.core.outlook import ShortRange, WatchedObject
from anticipation_ros.core.scene import Human
from anticipation_ros.core.status import HEALTHY
from anticipation_ros.display import summary
from anticipation_ros.display.overlay import HAND, SOON, draw_overlay
from anticipation_ros.simulation.kitchen import inputs, simulate

BLACK = np.zeros((240, 320, 3), np.uint8)


def drawn(hand, center, size, chance=1.0):
    human = Human(1, ("head", "left_wrist"), np.array([(0, 0), hand]), np.ones(2))
    cup = WatchedObject("cup_1", "cup", (*center, 0), (*size, 0), 0.0, chance)
    return draw_overlay(BLACK, human, ShortRange(HEALTHY, objects=(cup,)), milk_or_sugar())


@pytest.mark.parametrize("unit", [(1, 1), (320, 240)], ids=["pixels", "shares"])
def test_hands_and_boxes_are_drawn_where_they_are(unit):
    picture = drawn(*np.divide([(80, 120), (200, 150), (40, 40)], unit))
    assert tuple(picture[240, 160]) == HAND
    assert tuple(picture[300, 361]) == SOON
    assert not picture[300, 400].any()


def test_an_unlikely_object_is_not_marked():
    assert not (drawn((80, 120), (200, 150), (40, 40), 0.0) == SOON).all(axis=2).any()


@given(st.lists(st.sampled_from([np.nan, 0, 0.5, 90, -1e9, 1e9]), min_size=5, max_size=5))
def test_any_track_can_be_drawn(numbers):
    x, y, a, b, size = numbers
    assert drawn((x, y), (a, b), np.abs([size, size]), np.nan).shape == (480, 640, 3)


def test_the_headline_names_the_likeliest_task():
    forecast = replace(milk_or_sugar(), tasks=("tea", "coffee"), task_probabilities=[0.2, 0.8])
    assert summary.headline(forecast).endswith("task: coffee (80%)")


def test_export_writes_the_overlay_beside_the_plain_video(tmp_path):
    bag = bag_of(tmp_path / "run", list(islice(inputs(simulate(0)), 60)))
    assert main(["export", str(bag)]) == main(["export", str(bag), "--overlay", "shipped"]) == 0
    plain, marked = (
        [frame.to_ndarray(format="rgb24") for frame in av.open(tmp_path / name).decode(video=0)]
        for name in ("run.mp4", "run.overlay.mp4")
    )
    assert len(marked) == len(plain) == 12
    assert (np.abs(marked[-1] - np.array(HAND)).max(axis=2) < 20).sum() > 50
