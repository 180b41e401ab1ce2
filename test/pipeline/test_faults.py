"""Never silent, never confidently wrong: each fault, on made-up time."""

import math
from dataclasses import replace

import numpy as np
import pytest
from kitchen import FEATURE_SIZE, at, seconds_of, stretch

from anticipation_ros.api import (
    Event,
    EventKind,
    Features,
    Forecast,
    History,
    Human,
    Objects,
    Outlook,
    Reason,
    Status,
)
from anticipation_ros.pipeline.settings import InteractionSettings

TRACKS = (Human, Objects)


def test_no_input_gives_waiting_heartbeats_that_name_the_topic(bench):
    bench.wait_until(5)
    assert len(bench.outputs[Forecast]) >= 9
    forecast = bench.forecast
    assert forecast.health[:2] == (Status.WAITING, Reason.NO_INPUT)
    assert "frame_features" in forecast.health.text
    assert "human_features" in forecast.short_range.health.text
    assert not forecast.timelines
    assert math.isnan(forecast.starts_within("pour_milk", 10))
    assert math.isnan(forecast.is_done("pour_milk"))


def test_sound_input_gives_both_ranges_stamped_with_the_newest_observation(bench):
    bench.play(stretch(0, 6))
    forecast = bench.forecast
    assert forecast.health[:2] == forecast.short_range.health[:2] == (Status.OK, Reason.NONE)
    assert forecast.timelines and forecast.short_range.objects
    assert 5.8 <= seconds_of(forecast.stamp_ns) < 6
    assert forecast.session_start_ns == at(0)


def test_a_stopped_camera_turns_stale_alone_and_recovers_in_the_same_session(bench):
    bench.play(stretch(0, 4) + stretch(4, 6.2, TRACKS))
    assert bench.forecast.health[:2] == (Status.STALE, Reason.INPUT_STOPPED)
    assert not bench.forecast.timelines
    assert bench.forecast.short_range.health.status is Status.OK
    assert seconds_of(bench.forecast.stamp_ns) > 6
    bench.play(stretch(6.2, 8))
    assert bench.forecast.ok
    assert len(bench.sessions) == 1


def test_a_stopped_tracker_turns_stale_alone_and_recovers(bench):
    bench.play(stretch(0, 4) + stretch(4, 6.3, Features))
    short = bench.forecast.short_range
    assert bench.forecast.ok
    assert short.health.status is Status.STALE
    assert not short.objects and math.isnan(short.sub_activity_probability)
    assert short.age_s == pytest.approx(2.2, abs=0.3)
    bench.play(stretch(6.3, 8))
    assert bench.forecast.short_range.health.status is Status.OK


@pytest.mark.parametrize(("every", "reason"), [(6, Reason.NONE), (None, Reason.NO_OBJECTS)])
def test_steps_keep_the_models_rate_with_slow_or_silent_objects(bench, every, reason):
    objects = stretch(0, 5, Objects)[1::every] if every else []
    bench.play(sorted(stretch(0, 5, Human) + objects, key=lambda track: track.stamp_ns))
    stamps = {o.stamp_ns for o in bench.outputs[Outlook] if o.health.has_data}
    assert len(stamps) == 5 * bench.model.interaction.rate_hz
    assert bench.pipeline.interaction._tracks.health(bench.now_ns).reason is reason
    assert bool(bench.outputs[Outlook][-1].objects) == bool(every)


def test_zero_stamps_take_the_time_of_arrival(bench):
    for value in stretch(0, 3):
        bench.wait_until(seconds_of(value.stamp_ns))
        bench.push(replace(value, stamp_ns=0))
    assert bench.forecast.ok
    assert seconds_of(bench.forecast.stamp_ns) == pytest.approx(3, abs=0.2)


def test_frozen_stamps_are_named(bench):
    frame = stretch(0, 1, Features)[0]
    for step in range(40):
        bench.wait_until(step / 10)
        bench.push(frame)
    assert bench.forecast.health[:2] == (Status.STALE, Reason.BAD_INPUT)
    assert "repeated" in bench.forecast.health.text


def test_bad_messages_are_counted_and_leave_the_state_clean(make_bench):
    clean, dirty = make_bench(), make_bench()
    values = stretch(0, 4)
    clean.play(values)
    faults = 0
    for index, value in enumerate(values):
        dirty.play([value])
        if isinstance(value, Features) and index > 50:
            dirty.push(Features(value.stamp_ns + 1, np.zeros(FEATURE_SIZE + 1)))
            dirty.push(replace(value, stamp_ns=value.stamp_ns - 10**8))
            dirty.push(value)
            dirty.push(Event(value.stamp_ns, EventKind.STARTED, "pour_mlik"))
            faults += 1
    feeds = dirty.pipeline.perception.feeds
    assert (feeds[Features].dropped, feeds[Event].dropped) == (3 * faults, faults)
    assert "did you mean 'pour_milk'" in dirty.forecast.health.text
    assert dirty.history.accounts == clean.history.accounts
    assert dirty.forecast.ok


def test_a_wrong_size_is_named_with_both_sizes(bench):
    bench.play(Features(at(step / 10), np.zeros(7)) for step in range(10))
    health = bench.forecast.health
    assert health[:2] == (Status.WAITING, Reason.MODEL_MISMATCH)
    assert "7" in health.text and str(FEATURE_SIZE) in health.text


def test_tracks_of_another_kind_are_named(bench):
    bench.play(replace(h, positions=np.ones((len(h.names), 3))) for h in stretch(0, 1, Human))
    health = bench.forecast.short_range.health
    assert health.reason is Reason.MODEL_MISMATCH
    assert "3-D" in health.text


def test_stamps_on_another_clock_work_and_are_named(bench):
    bench.play(stretch(0, 3, shift_s=-500), late_s=500)
    assert bench.forecast.health[:2] == (Status.OK, Reason.CLOCK_SKEW)
    assert "500 s behind" in bench.forecast.health.text


@pytest.mark.parametrize("skewed", [Objects, TRACKS])
def test_two_sensors_on_two_clocks_degrade_the_short_range(bench, skewed):
    for value in stretch(0, 3):
        bench.wait_until(seconds_of(value.stamp_ns))
        bench.push(replace(value, stamp_ns=value.stamp_ns + 10**11 * isinstance(value, skewed)))
    assert bench.forecast.ok
    assert seconds_of(bench.forecast.stamp_ns) < 3
    assert bench.forecast.short_range.health.status is Status.DEGRADED


@pytest.mark.parametrize("clock_loops", [True, False])
def test_a_looping_bag_starts_a_new_session_at_once_without_a_stall(bench, clock_loops):
    slow = set(map(id, (objects := stretch(0, 12, Objects))[::6]))
    values = stretch(0, 12, (Features, Human)) + [o for o in objects if id(o) in slow]
    values.sort(key=lambda value: value.stamp_ns)
    bench.play(values)
    first, steps = bench.forecast.session_start_ns, len(bench.outputs[Outlook])
    bench.play([v for v in values if v.stamp_ns < at(1)], late_s=0 if clock_loops else 12)
    assert bench.forecast.ok
    assert bench.forecast.session_start_ns != first
    assert bench.history.session_number == 2
    assert sum(seconds for _, seconds in bench.spans) <= 1.2
    assert len(bench.outputs[Outlook]) - steps >= 9
    assert bench.forecast.short_range.objects


def test_a_seek_far_forward_starts_a_new_session(bench):
    bench.play(stretch(0, 3))
    bench.play(stretch(3, 4, shift_s=600), late_s=-600)
    assert bench.sessions == [at(0), at(603)]


def test_input_at_ten_times_the_rate_is_thinned_and_counted(make_bench):
    bench = make_bench()
    frames = stretch(0, 4, Features)
    bench.play(replace(f, stamp_ns=f.stamp_ns + k * 10**7) for f in frames for k in range(10))
    feed = bench.pipeline.perception.feeds[Features]
    assert feed.received - feed.skipped == pytest.approx(4 * bench.model.segmenter.rate_hz, abs=1)
    assert bench.forecast.ok


def test_a_restarted_forecast_stage_loses_nothing(bench):
    bench.play(stretch(0, 15, Features))
    (fresh,) = bench.new_pipeline().push(bench.history)
    assert fresh.session_start_ns == bench.forecast.session_start_ns
    np.testing.assert_allclose(fresh.probabilities, bench.forecast.probabilities, atol=1e-5)


def test_a_restarted_perception_stage_has_its_loss_reported(bench):
    bench.play(stretch(0, 15, Features))
    bench.pipeline.perception = bench.new_pipeline().perception
    bench.play(stretch(18, 20, Features))
    assert bench.forecast.health[:2] == (Status.DEGRADED, Reason.HISTORY_LOST)
    bench.push(Event(0, EventKind.RESET))
    bench.play(stretch(20, 21, Features))
    assert bench.forecast.health.reason is not Reason.HISTORY_LOST


def test_a_cut_link_turns_the_forecast_stale(bench):
    bench.play(stretch(0, 3, Features))
    (forecast,) = bench.pipeline.forecast.tick(at(5.5))
    assert forecast.status is Status.STALE
    assert "observed_activities" in forecast.health.text


def test_another_recognisers_unknown_activity_is_named(bench):
    stage = bench.pipeline.forecast
    assert not stage.push(replace(History.of([("juggle", 2)]), stamp_ns=at(1)))
    (forecast,) = stage.tick(at(1.1))
    assert forecast.health[:2] == (Status.WAITING, Reason.MODEL_MISMATCH)
    (forecast,) = stage.push(replace(History.of([("take_cup", 2)], certain=False), stamp_ns=at(2)))
    assert forecast.ok and forecast.timelines


def test_a_tracker_that_is_switched_off_is_no_fault(bench):
    bench.settings = bench.settings._replace(interaction=InteractionSettings(enabled=False))
    bench.pipeline = bench.new_pipeline()
    bench.play(stretch(0, 3))
    assert bench.forecast.health[:2] == (Status.OK, Reason.NONE)
    assert bench.forecast.short_range.health.reason is Reason.SWITCHED_OFF


def test_the_rate_caps_the_forecasts(make_bench):
    bench = make_bench(forecast={"rate_hz": 2.0})
    bench.play(stretch(0, 2))
    before = len(bench.outputs[Forecast])
    bench.play(stretch(2, 12))
    assert len(bench.outputs[Forecast]) - before == pytest.approx(20, abs=3)


def test_the_same_input_gives_the_same_forecasts(make_bench):
    one, other = make_bench(), make_bench()
    for bench in (one, other):
        bench.play(stretch(0, 5))
    assert [f.timelines for f in one.outputs[Forecast]] == [
        f.timelines for f in other.outputs[Forecast]
    ]
    assert one.outputs[Outlook][-1].timelines == other.outputs[Outlook][-1].timelines
