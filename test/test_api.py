import doctest
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from anticipation_ros import api
from anticipation_ros.core.outlook import ShortRange, WatchedObject
from anticipation_ros.core.status import HEALTHY
from anticipation_ros.core.vocabulary import Vocabulary

S = api.to_ns(1)


@pytest.fixture
def forecast():
    def timeline(weight, *names):
        return api.Timeline(
            weight, False, tuple(api.Segment(n, 10 * k - 5, 10) for k, n in enumerate(names))
        )

    started_by = np.zeros((3, 4))
    started_by[:, 0] = 0, 0.4, 0.8
    cup = WatchedObject("cup_1", "cup", (0, 0, 0), (1, 1, 0), 0.1, 0.7)
    return replace(
        api.Forecast.empty(Vocabulary(["milk", "stir"]), 20, 10),
        timelines=(
            timeline(0.5, "stir", "milk", "stir"),
            timeline(0.3, "idle", "stir", "milk"),
            timeline(0.2, "milk"),
        ),
        probabilities=np.zeros((3, 4)),
        started_by=started_by,
        done=[0.25, 0, 0, 0],
        next_start_s=np.repeat([[4], [10], [18]], 4, axis=1),
        stamp_ns=100 * S,
        short_range=ShortRange(HEALTHY, age_s=0.5, window_s=3, objects=(cup,)),
    )


def test_the_questions_allow_for_the_messages_age(forecast):
    assert forecast.starts_within("milk", 5) == pytest.approx(0.2)
    assert forecast.starts_within("milk", 5, now_ns=110 * S) == pytest.approx(0.6)
    assert math.isnan(forecast.starts_within("milk", 5, now_ns=116 * S))
    assert forecast.when("milk", now_ns=103 * S) == (1, 7, 15)
    assert forecast.handled("cup_1", now_ns=102 * S) == 0.7
    assert math.isnan(forecast.handled("cup_1", now_ns=103 * S))
    assert math.isnan(forecast.handled("plate_1"))


def test_order_counts_only_what_has_not_started(forecast):
    assert forecast.comes_before("milk", "stir") == 0.5
    assert forecast.comes_before("stir", "milk") == 0.3
    assert forecast.is_done("milk") == 0.25


def test_a_misspelt_activity_is_an_error_and_not_a_zero(forecast):
    with pytest.raises(api.InputError, match="did you mean 'milk'"):
        forecast.starts_within("mlik", 5)


def test_the_modules_example_runs():
    assert doctest.testmod(api)[:2] == (0, 3)


def test_a_planner_needs_no_torch():
    pytest.importorskip("rclpy")
    program = """
import sys
from anticipation_ros import api
from anticipation_ros.nodes.dialect import to_message
sent = api.load().forecast([("SIL", 2.0), ("take_cup", 4.5)], horizon_s=60, rollouts=25)
heard = api.from_message(to_message(sent))
assert heard.starts_within("pour_milk", 30) == sent.starts_within("pour_milk", 30)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
