"""Somebody takes a cup, then at an unknown time the milk or the sugar. Only the hands tell."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import recording

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.history import History
from anticipation_ros.core.outlook import Outlook, WatchedObject
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.restore import restore
from anticipation_ros.models.forecaster.training.fit import draft_forecasters, fit_forecaster
from anticipation_ros.pipeline.forecast import ForecastStage
from anticipation_ros.pipeline.settings import ForecastSettings

# The steps are numbers, so that no name gives its object away.
OBJECTS = {"1": "cup", "2": "milk", "3": "sugar"}
PAST = replace(History.of([("1", 5.0)]), stamp_ns=to_ns(100), session_start_ns=to_ns(95))


def outlook(now, soon, stamp_ns=PAST.stamp_ns):
    things = tuple(
        WatchedObject(name, name, (0, 0, 0), (1, 1, 0), 1.0 * (name == now), 1.0 * (name in soon))
        for name in OBJECTS.values()
    )
    nothing = np.zeros((len(things), 0))
    return Outlook(stamp_ns, objects=things, objects_detected=nothing, objects_anticipated=nothing)


def runs():
    random = np.random.default_rng(0)
    steps = ([("1", random.uniform(3, 14)), (str(2 + n % 2), 6)] for n in range(20))
    return [recording(f"run_{n}", some, scenes=tuple) for n, some in enumerate(steps)]


def watching(run):
    times_s = np.arange(0, run.duration_s, 0.1)
    now, ahead = (labels_at(run.activities, times_s + s, "") for s in (0, 1.5))
    return [
        outlook(OBJECTS.get(a), {OBJECTS.get(a), OBJECTS.get(b)}, to_ns(time_s))
        for time_s, a, b in zip(times_s, now, ahead, strict=True)
    ]


@pytest.fixture(scope="module")
def fit():
    recordings = runs()
    drafts = draft_forecasters(recordings, 0)
    return partial(fit_forecaster, recordings, Options(), None, drafts)


@pytest.fixture(scope="module")
def taught(fit):
    return fit(watching)


def forecast(forecaster, hands):
    return forecaster.forecast(PAST, Sampling(horizon_s=30), 0, hands)


def test_a_hand_on_its_way_says_what_comes_next_and_soon(taught):
    stored = restore(taught.part.store(), "cpu")
    blind = forecast(stored, None)
    reaching, busy = (forecast(stored, outlook("cup", {"cup", o})) for o in ("milk", "cup"))
    assert blind.starts_within("2", 3) < 0.3 < 0.75 < reaching.starts_within("2", 3)
    assert reaching.starts_within("3", 30) < 0.15
    assert busy.starts_within("2", 1) < blind.starts_within("2", 1) / 2
    assert "the hands lower its Brier score" in taught.verdict


def test_hands_that_tell_nothing_are_not_used(fit):
    def idle(run):
        random = np.random.default_rng(int(run.name[4:]))
        names = random.choice(list(OBJECTS.values()), len(times_s := np.arange(0, 20, 0.1)))
        return [outlook(n, {n}, to_ns(t)) for t, n in zip(times_s, names, strict=True)]

    assert fit(idle).part.hands is None


@given(st.lists(st.sampled_from([0, 0.3, 1, -5, 1e30, np.nan, np.inf]), min_size=6, max_size=6))
def test_any_outlook_leaves_a_distribution(taught, chances):
    pairs = zip(outlook("", ()).objects, chances[:3], chances[3:], strict=True)
    things = tuple(thing._replace(handled_now=a, handled_soon=b) for thing, a, b in pairs)
    found = forecast(taught.part, replace(outlook("", ()), objects=things))
    assert found.probabilities[0].sum() == pytest.approx(1, abs=1e-4)
    assert sum(timeline.weight for timeline in found.timelines) == pytest.approx(1, abs=1e-4)


REACH = outlook("cup", {"cup", "milk"})
USELESS = {
    "silent": None,
    "unfamiliar": replace(REACH, health=Health(Status.DEGRADED, Reason.UNFAMILIAR_INPUT)),
    "late": replace(REACH, stamp_ns=REACH.stamp_ns - to_ns(1.5)),
    "other objects": replace(REACH, objects=tuple(o._replace(category="?") for o in REACH.objects)),
}


def grid_after(forecaster, hands, **settings):
    stage = ForecastStage(forecaster, "", ForecastSettings(**settings))
    for value in filter(None, (hands, PAST)):
        stage.push(value, PAST.stamp_ns)
    return stage.result().probabilities


@pytest.mark.parametrize("hands", USELESS.values(), ids=USELESS)
def test_a_useless_tracker_leaves_the_forecast_as_it_is_without_one(taught, hands):
    without = grid_after(taught.part, REACH, use_interactions=False)
    assert np.array_equal(grid_after(taught.part, hands), without)
    assert not np.array_equal(grid_after(taught.part, REACH), without)
