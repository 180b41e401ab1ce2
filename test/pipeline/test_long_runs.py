import gc
import tracemalloc
from dataclasses import replace
from itertools import cycle, islice

from kitchen import at, stretch

from anticipation_ros.api import Event, EventKind, Forecast
from anticipation_ros.core.course import Context
from anticipation_ros.pipeline.belief.past import MOST_SPANS, NEWEST_SPANS, Past


def test_eight_hours_of_sparse_input_do_not_grow_memory(loaded):
    """benchmarks/soak.py plays them at the full rate."""
    pipeline = loaded.pipeline(rollouts=16, timelines=4, rate_hz=0.01)
    moments, sizes = cycle([stretch(start_s, start_s + 0.03) for start_s in range(12, 18)]), []
    for hour in range(8):
        if hour == 6:
            tracemalloc.start()
        for minute, values in enumerate(islice(moments, 60)):
            for value in values:
                pipeline.push(replace(value, stamp_ns=at(3600 * hour + 60 * minute)))
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert pipeline.perception.result().session_number == 1
    assert sizes[-1] - sizes[-2] < 0.05 * 50e6 / 8  # An hour's share of 5% of a small process.


def test_a_history_keeps_its_newest_segments_and_all_that_was_stated_done(loaded):
    pipeline = loaded.pipeline(rollouts=16, rate_hz=0.01)
    stage = pipeline.perception
    stage.push(Event(at(0), EventKind.DONE, "take_plate"))
    for step, activity in enumerate(islice(cycle(["cut_fruit", "peel_fruit"]), 1100)):
        (history,) = stage.push(Event(at(step + 1), EventKind.STARTED, activity))
    assert NEWEST_SPANS <= len(history.accounts[0].spans) <= MOST_SPANS
    (forecast,) = pipeline.push(history)
    assert isinstance(forecast, Forecast)
    assert (forecast.current_activity, forecast.is_done("take_plate")) == ("peel_fruit", 1)


def test_a_long_account_keeps_each_step_that_was_done():
    context = Context.start(0, 5)
    past = Past(context, 1.0, Past(context, 0.0), "once")
    for end_s, activity in zip(range(2, 500), cycle("ab")):
        past = Past(context, end_s, past, activity)
    spans = past.spans("now", 500)
    assert len(spans) <= MOST_SPANS
    assert [span.activity for span in (spans[0], *spans[-3:])] == ["once", "a", "b", "now"]
