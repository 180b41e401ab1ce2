from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_task import SIZE, STEPS, accuracy, fitted, frames, labels, recording, script, toy_course

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.observations import Features
from anticipation_ros.core.status import Status
from anticipation_ros.models.segmenter.restore import restore
from anticipation_ros.pipeline.perception import PerceptionStage
from anticipation_ros.pipeline.settings import PerceptionSettings

RUN = recording(100)
FRAMES = list(RUN.features())
METHODS = ("default", "paper")


def strange(frame):
    return Features(frame.stamp_ns, np.full(SIZE, 40.0))


def played(observations, method="default", segmenter=None):
    """Return the newest history after each frame."""
    stage = PerceptionStage(segmenter or fitted(method).part, toy_course(), PerceptionSettings())
    for frame in observations:
        stage.push(replace(frame, stamp_ns=frame.stamp_ns + to_ns(1000)))
        yield stage.result()


def now(history):
    return history.accounts[0].spans[-1].activity


def last(observations):
    *_, history = played(observations)
    return history


def order(labels):
    return tuple(label for label, _ in groupby(labels))


@pytest.mark.parametrize("method", METHODS)
def test_it_follows_a_new_run(method):
    assert accuracy(fitted(method).part, FRAMES, RUN.activities) > 0.85


def test_it_does_not_flicker_and_the_heaviest_account_is_of_the_likeliest_activity():
    histories = list(played(FRAMES))
    for history in histories:
        shares = Counter()
        for weight, spans in history.accounts:
            shares[spans[-1].activity] += weight
        assert shares.most_common(1)[0][0] == now(history)
    assert order(map(now, histories[4:])) == STEPS


def test_the_past_is_revised_to_when_each_step_really_began():
    spans = last(FRAMES).accounts[0].spans
    assert tuple(span.activity for span in spans) == STEPS
    ends_s = np.cumsum([span.duration_s for span in spans])
    np.testing.assert_allclose(ends_s, [segment.end_s for segment in RUN.activities], atol=1.0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("cut", [1, 37, 120])
def test_cutting_the_input_short_changes_no_earlier_output(method, cut):
    segmenter = fitted(method).part
    assert labels(segmenter, FRAMES[:cut]) == labels(segmenter, FRAMES)[:cut]


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_segmenter_gives_the_same_accounts(method):
    stored = restore(fitted(method).part.store(), "cpu")
    assert list(played(FRAMES, segmenter=stored)) == list(played(FRAMES, method))


@pytest.mark.parametrize(
    "steps",
    [
        [("take", 8), ("stir", 8), ("cut", 8), ("take", 8), ("serve", 8)],
        [("stir", 8), ("serve", 8)],
        [("take", 8), ("cut", 200), ("pour", 8)],
    ],
    ids=["out of order", "from mid-task", "a long pause"],
)
def test_it_recovers(steps):
    segments = script(steps)
    said = labels(fitted().part, frames(segments))
    for activity, start_s, duration_s in segments:
        settled = said[int(4 * (start_s + 3)) : int(4 * (start_s + duration_s))]
        assert np.mean(np.array(settled) == activity) > 0.9


@pytest.mark.parametrize(
    "kept", [FRAMES[::2], [f for i, f in enumerate(FRAMES) if hash((i, 1)) % 10 > 2]]
)
def test_a_lower_rate_or_lost_frames_change_little(kept):
    segmenter = fitted().part
    full = accuracy(segmenter, FRAMES, RUN.activities)
    assert accuracy(segmenter, kept, RUN.activities) > full - 0.07


@pytest.mark.parametrize("method", METHODS)
@given(st.lists(st.tuples(st.sampled_from([0.25, 0.3, 1.1, 4.0, 90.0]), st.booleans()), min_size=1))
def test_accounts_are_sound_through_any_gaps_and_strange_frames(method, steps):
    times_s = np.cumsum([step_s for step_s, _ in steps])[: len(FRAMES) // 3]
    shown = [
        replace(frame if usual else strange(frame), stamp_ns=to_ns(time_s))
        for time_s, (_, usual), frame in zip(times_s, steps, FRAMES[::3], strict=False)
    ]
    for time_s, history in zip(times_s, played(shown, method), strict=True):
        assert history.health.status is not Status.OK or now(history) != "unknown"
        lengths_s = [sum(span.duration_s for span in spans) for _, spans in history.accounts]
        assert max(lengths_s) <= time_s - times_s[0] + 1e-6
        for _, spans in history.accounts:
            assert len(order(span.activity for span in spans)) == len(spans)


def test_a_long_gap_is_unknown_and_the_past_survives_it():
    later = [replace(frame, stamp_ns=frame.stamp_ns + to_ns(60)) for frame in FRAMES[90:]]
    for _, spans in last(FRAMES[:90] + later).accounts:
        assert [round(s.duration_s) for s in spans if s.activity == "unknown"] == [60]
        assert "cut" in [span.activity for span in spans[:3]]


def test_one_strange_frame_changes_nothing_but_a_stretch_is_unknown():
    shown = [strange(f) if i == 20 or 60 <= i < 80 else f for i, f in enumerate(FRAMES)]
    unknown = [i for i, history in enumerate(played(shown)) if now(history) == "unknown"]
    assert unknown == list(range(62, 82))


def test_a_strange_first_frame_claims_nothing():
    assert [span.activity for span in last([strange(FRAMES[0])]).accounts[0].spans] == ["unknown"]


def test_the_largest_numbers_are_strange_and_leave_no_trace():
    huge = [Features(frame.stamp_ns, np.full(SIZE, 3e38)) for frame in FRAMES[:8]]
    said = list(map(now, played(huge + FRAMES[8:])))
    assert (said[7], said[12], said[-1]) == ("unknown", "take", "serve")


def test_a_vector_of_another_size_is_named_and_leaves_the_state_alone():
    plain, upset = fitted().part.start(), fitted().part.start()
    for frame in FRAMES[:50]:
        with pytest.raises(MismatchError, match=f"has 5 numbers.* {SIZE}"):
            upset.push(Features(frame.stamp_ns, np.zeros(5)))
        np.testing.assert_equal(plain.push(frame), upset.push(frame))
