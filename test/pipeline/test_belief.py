"""Second runs, tasks and withdrawn events."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kitchen import at, run, stretch
from toy_task import script

from anticipation_ros import api
from anticipation_ros.api import Event, EventKind, Features, Reason, Status
from anticipation_ros.core.recording import Recording
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.training.fit import fit_forecaster
from anticipation_ros.pipeline.graph import Pipeline
from anticipation_ros.simulation.kitchen import simulate

STARTED, DONE, RESET, TASK, RETRACT = EventKind
SHIPPED = api.load()
COFFEE = [("take_cup", 5), ("pour_coffee", 15), ("pour_milk", 9)]
ENDINGS = ([], [("stir_coffee", 6)], [("spoon_sugar", 6), ("stir_coffee", 7)])


@cache
def typed(*endings):
    steps = [[(a, s + n) for a, s in COFFEE + ENDINGS[ending]] for n, ending in enumerate(endings)]
    runs = [Recording(str(n), activities=script(some)) for n, some in enumerate(steps)]
    return fit_forecaster(runs, Options()).part


def after(pipeline, *rows):
    """Send (seconds, kind, name) events, and return the forecast a second after the last."""
    for seconds, *event in rows:
        pipeline.push(Event(at(seconds), *event))
    return pipeline.latest(at(max(row[0] for row in rows) + 1))


def starts(steps, from_s=0):
    return [(from_s + s.start_s, STARTED, s.activity) for s in script(steps)]


@pytest.mark.parametrize("later_s", [30, 3600])
@pytest.mark.parametrize("endings", [(0, 0, 0), (0, 1, 2), (2, 2, 2)])
def test_a_second_coffee_does_not_inherit_the_first(endings, later_s):
    again = starts(COFFEE[:2], later_s)
    fresh = after(Pipeline(forecaster=typed(*endings)), *again)
    second = after(Pipeline(forecaster=typed(*endings)), *starts(COFFEE), *again)
    assert fresh.starts_within("pour_milk", 40) > 0.85
    assert second.starts_within("pour_milk", 40) > fresh.starts_within("pour_milk", 40) - 0.1
    assert second.is_done("pour_milk") < 0.1
    assert second.session_start_ns == at(later_s)


def test_a_change_of_mind_is_a_new_session():
    tea = starts([("take_cup", 5), ("add_teabag", 5)], 20)
    fresh = after(SHIPPED.pipeline(), *tea)
    second = after(SHIPPED.pipeline(), *starts([("take_bowl", 5), ("pour_cereals", 15)]), *tea)
    assert second.starts_within("pour_water", 30) == pytest.approx(
        fresh.starts_within("pour_water", 30), abs=0.1
    )
    assert (second.likeliest_task[0], second.is_done("pour_cereals")) == ("tea", 0)


@pytest.mark.parametrize("repeated", [False, True])
def test_one_run_is_one_session(repeated):
    unbroken = []
    for seed in range(30):
        steps = [(s.activity, s.duration_s) for s in simulate(seed, camera_hz=0).activities]
        if repeated and len(steps) > 3:  # A step again, after the one that followed it.
            place = 1 + seed % (len(steps) - 3)
            steps.insert(place + 2, steps[place])
        unbroken.append(
            after(SHIPPED.pipeline(rollouts=8), *starts(steps)).session_start_ns == at(0)
        )
    assert np.mean(unbroken) >= 0.9


def test_a_told_task_leads_at_once_and_another_starts_a_new_session():
    pipeline = SHIPPED.pipeline()
    untold = after(pipeline, (0, STARTED, "take_cup"))
    told = after(pipeline, (2, TASK, "tea"))
    assert untold.likeliest_task[1] < 0.9 < told.likeliest_task[1]
    assert told.starts_within("add_teabag", 60) > untold.starts_within("add_teabag", 60) + 0.2
    assert (told.session_start_ns, told.current_activity) == (at(0), "take_cup")
    other = after(pipeline, (5, STARTED, "add_teabag"), (20, TASK, "cereals"))
    assert (other.likeliest_task[0], other.is_done("take_cup")) == ("cereals", 0)
    assert other.session_start_ns == at(20)


def test_an_unknown_task_is_dropped_and_the_known_ones_are_listed():
    forecast = after(SHIPPED.pipeline(), (0, STARTED, "take_cup"), (1, TASK, "soup"))
    assert forecast.ok and "cereals, coffee" in forecast.health.text
    with pytest.raises(api.InputError, match="cereals, coffee"):
        SHIPPED.forecast([("take_cup", 1)], task="soup")


def test_the_api_takes_the_task_and_what_is_done():
    forecast = SHIPPED.forecast([("take_cup", 2)], task="coffee", done=["pour_milk"])
    assert forecast.likeliest_task == ("coffee", 1)
    assert (forecast.is_done("pour_milk"), forecast.starts_within("pour_milk", 100)) == (1, 0)


events = st.tuples(
    st.sampled_from([STARTED, DONE]), st.sampled_from(["take_cup", "pour_coffee", "pour_milk"])
) | st.tuples(st.just(TASK), st.sampled_from(["tea", "coffee"]))


@given(st.lists(events, max_size=6), events, st.lists(events, max_size=3))
def test_a_withdrawn_event_leaves_no_trace(before, event, later):
    later = [other for other in later if other[1] != event[1]]
    rows = [(n, *some) for n, some in enumerate([(STARTED, "SIL"), *before, event, *later])]
    sent, spared = SHIPPED.pipeline(rollouts=16), SHIPPED.pipeline(rollouts=16)
    ours = after(sent, *rows, (12, RETRACT, event[1]))
    after(spared, *rows[: len(before) + 1], *rows[len(before) + 2 :])
    assert ours.timelines == spared.latest(at(13)).timelines


@given(st.lists(events, min_size=1, max_size=6), st.randoms())
def test_events_may_arrive_in_any_order(some, random):
    rows = [(n, *event) for n, event in enumerate(some, 1)]
    histories = []
    for order in (rows, random.sample(rows, len(rows))):
        pipeline = SHIPPED.pipeline(rollouts=8)
        after(pipeline, (0, RESET), *order)
        histories.append(pipeline.perception.result())
    assert histories[0].accounts == histories[1].accounts
    assert set(histories[0].stated_done) == set(histories[1].stated_done)


def test_an_event_among_frames_can_be_withdrawn(make_bench):
    plain, upset = make_bench(), make_bench()
    for bench in (plain, upset):
        bench.play(stretch(0, 12, Features))
    upset.push(Event(0, DONE, upset.forecast.current_activity))
    assert upset.forecast.current_activity == "idle"
    for bench in (plain, upset):
        bench.play(stretch(12, 25, Features))
    upset.push(Event(0, RETRACT, upset.history.stated_done[0]))
    assert not upset.history.stated_done
    assert upset.spans[:-1] == plain.spans[:-1]


def test_a_fact_takes_back_what_the_camera_claimed_was_done(bench):
    first, second = run().activities[1:3]
    bench.play(stretch(0, second.start_s + 3, Features))
    assert bench.forecast.is_done(first.activity) > 0.8
    bench.push(Event(0, STARTED, first.activity))
    bench.play(stretch(second.start_s + 3, second.start_s + 5, Features))
    assert bench.forecast.current_activity == first.activity  # Until the camera sees a change.
    assert max(map(bench.forecast.is_done, (first.activity, second.activity))) < 0.2


@pytest.mark.parametrize("activity", ["take_cup", "fry_pancake", "fry_egg", "cut_fruit"])
def test_a_stated_step_is_not_claimed_for_ever(activity):
    pipeline = SHIPPED.pipeline(rollouts=16)
    after(pipeline, (0, STARTED, activity))
    assert pipeline.latest(at(100)).current_activity == activity
    forecast = pipeline.latest(at(1800))
    assert (forecast.status, forecast.current_activity) == (Status.DEGRADED, "unknown")


def test_an_event_from_before_a_reset_is_dropped_and_counted():
    pipeline = SHIPPED.pipeline()
    forecast = after(pipeline, (0, STARTED, "take_cup"), (10, RESET), (8, DONE, "take_cup"))
    assert (forecast.session_start_ns, forecast.is_done("take_cup")) == (at(10), 0)
    assert pipeline.perception.feeds[Event].dropped == 1
    assert "before the session" in forecast.health.text


@pytest.mark.parametrize("off_s", [3600, -900])
def test_an_event_on_another_clock_counts_from_its_arrival_and_says_so(bench, off_s):
    bench.play(stretch(0, 5, Features))
    bench.push(Event(0, RESET))
    bench.push(Event(at(5 + off_s), DONE, "take_plate"))
    bench.play(stretch(5, 6, Features))
    assert bench.forecast.is_done("take_plate") == 1
    assert bench.forecast.health[:2] == (Status.OK, Reason.CLOCK_SKEW)


def test_a_late_event_starts_no_session_but_a_looping_bag_of_events_does():
    pipeline, rows = SHIPPED.pipeline(), starts(COFFEE, 100)
    assert after(pipeline, *rows, (50, DONE, "take_plate")).session_start_ns == at(100)
    pipeline.push(Event(at(100), STARTED, "take_cup"))
    assert pipeline.perception.result().session_number == 2


def test_the_newest_forecast_is_there_whenever_it_is_asked_for():
    pipeline = SHIPPED.pipeline()
    after(pipeline, (0, STARTED, "take_cup"))
    assert pipeline.latest(at(1.1)).stamp_ns == at(1.1)
    assert pipeline.latest().current_activity == "take_cup"
