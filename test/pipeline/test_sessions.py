import numpy as np
import pytest
from kitchen import at, nobody, run, stretch

from anticipation_ros import api
from anticipation_ros.api import Event, EventKind, Features, Human, Reason, Status

STARTED, DONE, RESET, TASK, RETRACT = EventKind


def events(*rows):
    return [Event(at(seconds), *rest) for seconds, *rest in rows]


def test_events_alone_give_timelines_though_the_model_has_a_segmenter(bench):
    bench.play(events((1, STARTED, "take_cup"), (4, DONE, "take_cup"), (6, STARTED, "pour_coffee")))
    bench.wait_until(9)
    assert bench.spans == [("take_cup", 3), ("idle", 2), ("pour_coffee", 3)]
    assert all(span.certain for span in bench.history.accounts[0].spans)
    forecast = bench.forecast
    assert forecast.ok
    assert (forecast.current_activity, forecast.is_done("take_cup")) == ("pour_coffee", 1)


def test_events_drive_the_shipped_model_beside_a_camera_that_it_does_not_know():
    pipeline = api.load().pipeline()
    outputs = []
    for step in range(60):
        outputs += pipeline.push(api.Image.from_rgb(at(step / 10), np.zeros((48, 64, 3), np.uint8)))
        if step == 30:
            assert outputs[-1].health[:2] == (Status.DEGRADED, Reason.UNFAMILIAR_INPUT)
            assert outputs[-1].current_activity == "unknown"
            pipeline.push(Event(0, STARTED, "take_cup"))
    assert outputs[-1].ok
    assert outputs[-1].current_activity == "take_cup"


def test_an_event_from_the_robot_is_done_at_once_and_the_person_carries_on(bench):
    bench.play(stretch(0, 6, Features))
    before = bench.forecast.current_activity
    bench.push(Event(0, DONE, "take_plate"))
    assert bench.forecast.is_done("take_plate") == 1
    assert bench.forecast.current_activity == before


def test_an_event_may_be_dated_back_or_come_out_of_order(bench):
    bench.play(events((1, STARTED, "take_cup"), (20, STARTED, "pour_milk")))
    bench.push(Event(at(8), STARTED, "pour_coffee"))
    assert bench.spans == [("take_cup", 7), ("pour_coffee", 12), ("pour_milk", 0)]
    assert len(bench.sessions) == 1


def test_events_on_another_clock_keep_their_spacing(bench):
    for seconds, activity in ((1, "take_cup"), (5, "pour_coffee")):
        bench.push(Event(at(seconds + 10_000), STARTED, activity))
    bench.wait_until(2)
    assert bench.spans == [("take_cup", 4), ("pour_coffee", 2)]


@pytest.mark.parametrize("stray_s", [-900_000, 900_000])
def test_one_event_on_another_clock_does_not_cost_the_history(bench, stray_s):
    start_s = 1_000_000
    bench.now_ns = at(start_s)
    bench.push(Event(at(start_s), STARTED, "take_cup"))
    bench.wait_until(start_s + 3)
    bench.push(Event(at(start_s + stray_s), STARTED, "pour_coffee"))
    bench.wait_until(start_s + 5)
    assert bench.spans == [("take_cup", 3), ("pour_coffee", 2)]


def test_a_reset_forgets_the_history(bench):
    bench.play(stretch(0, 15, Features))
    bench.push(Event(0, DONE, "take_plate"))
    bench.push(Event(0, RESET))
    bench.play(stretch(15, 16, Features))
    assert len(bench.sessions) == 2
    assert not bench.history.stated_done
    assert sum(seconds for _, seconds in bench.spans) < 1.5


@pytest.mark.parametrize(("away_s", "sessions"), [(3, 1), (8, 2)])
def test_a_person_who_stays_away_ends_the_session(make_bench, away_s, sessions):
    bench = make_bench(absent_s=5)
    kinds = (Features, Human)
    bench.play([*stretch(0, 5, kinds), *map(nobody, stretch(5, 5 + away_s, kinds))])
    assert bench.forecast.short_range.health.reason is Reason.NO_PERSON
    assert (bench.forecast.health.reason is Reason.NO_PERSON) == (sessions == 2)
    bench.play(stretch(5 + away_s, 15, kinds))
    assert bench.forecast.ok
    assert len(bench.sessions) == sessions


def test_a_long_pause_does_not_end_the_task(bench):
    bench.play(events((1, STARTED, "take_cup"), (4, DONE, "take_cup")))
    bench.wait_until(200)
    assert bench.forecast.ok and bench.forecast.is_done("take_cup") == 1


def test_two_stated_tasks_in_a_row_are_two_sessions(bench):
    steps = ("SIL", "take_cup", "pour_coffee", "SIL", "take_bowl")
    bench.play(events(*((3 * k + 1, STARTED, step) for k, step in enumerate(steps))))
    assert bench.sessions == [at(1), at(13)]
    assert bench.forecast.is_done("take_cup") == 0


def test_a_session_ends_when_the_task_has_been_over_for_a_while(make_bench):
    bench = make_bench(over_s=3)
    bench.play(events((1, STARTED, "pour_coffee"), (4, STARTED, "SIL"), (6, DONE, "SIL")))
    bench.wait_until(8.5)
    assert bench.forecast.ok
    bench.wait_until(9.5)
    assert bench.forecast.status is Status.WAITING


def test_two_recognised_tasks_in_a_row_are_two_sessions(make_bench):
    bench = make_bench(over_s=3)
    end_s, closing_s = run().duration_s, run().activities[-1].duration_s
    bench.play(stretch(0, end_s, Features))
    for k in range(1, 1 + int(40 / closing_s)):  # The person stays at rest.
        bench.play(stretch(end_s - closing_s, end_s, Features, shift_s=k * closing_s))
    bench.play(stretch(0, 15, Features, seed=1, shift_s=end_s + k * closing_s))
    assert len(bench.sessions) == 2
    assert bench.forecast.is_done("pour_cereals") < 0.1
