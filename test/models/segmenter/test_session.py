from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_task import SIZE, STEPS, accuracy, fitted, frames, labels, recording, script

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.history import History
from anticipation_ros.core.observations import Features
from anticipation_ros.models.segmenter.restore import restore

RUN = recording(100)
FRAMES = list(RUN.features())
METHODS = ("default", "paper")


def strange(frame):
    return Features(frame.stamp_ns, np.full(SIZE, 40.0))


def played(observations, method="default"):
    session = fitted(method).part.start()
    return session, [session.push(observation) for observation in observations]


def order(labels):
    return tuple(label for label, _ in groupby(labels))


@pytest.mark.parametrize("method", METHODS)
def test_it_follows_a_new_run(method):
    assert accuracy(fitted(method).part, FRAMES, RUN.activities) > 0.85


def test_it_does_not_flicker_and_every_message_agrees_with_the_label():
    segmenter, said = fitted().part, []
    session = segmenter.start()
    for frame in FRAMES:
        activity, probabilities, _ = session.push(frame)
        said.append(activity)
        assert segmenter.vocabulary.names[probabilities.argmax()] == activity
        assert History(session.accounts()).accounts[0].spans[-1].activity == activity
    assert order(said[4:]) == STEPS


def test_the_past_is_revised_to_when_each_step_really_began():
    spans = played(FRAMES)[0].accounts()[0].spans
    assert tuple(span.activity for span in spans) == STEPS
    ends_s = np.cumsum([span.duration_s for span in spans])
    np.testing.assert_allclose(ends_s, [segment.end_s for segment in RUN.activities], atol=1.0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("cut", [1, 37, 120])
def test_cutting_the_input_short_changes_no_earlier_output(method, cut):
    whole, short = played(FRAMES, method)[1], played(FRAMES[:cut], method)[1]
    for early, late in zip(short, whole, strict=False):
        assert early.activity == late.activity
        np.testing.assert_array_equal(early.probabilities, late.probabilities)


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_segmenter_gives_the_same_accounts(method):
    session = restore(fitted(method).part.store(), "cpu").start()
    for frame in FRAMES:
        session.push(frame)
    assert session.accounts() == played(FRAMES, method)[0].accounts()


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
@given(
    st.lists(st.tuples(st.sampled_from([0, 0.25, 0.3, 1.1, 4.0, 90.0]), st.booleans()), min_size=1)
)
def test_accounts_always_cover_the_session(method, steps):
    session, now_s = fitted(method).part.start(), -steps[0][0]
    for (step_s, usual), frame in zip(steps, FRAMES[::3], strict=False):
        now_s += step_s
        frame = replace(frame, stamp_ns=to_ns(1e9) + to_ns(now_s))
        activity, probabilities, familiar = session.push(frame if usual else strange(frame))
        assert probabilities.sum() == pytest.approx(1, abs=1e-4)
        assert familiar == (activity != "unknown")
        accounts = session.accounts()
        assert sum(account.weight for account in accounts) == pytest.approx(1)
        for _, spans in History(accounts).accounts:
            assert sum(span.duration_s for span in spans) == pytest.approx(now_s, abs=1e-6)
            assert len(order(span.activity for span in spans)) == len(spans)


def test_a_long_gap_is_unknown_and_the_past_survives_it():
    later = [replace(frame, stamp_ns=frame.stamp_ns + to_ns(60)) for frame in FRAMES[90:]]
    for _, spans in played(FRAMES[:90] + later)[0].accounts():
        assert [round(s.duration_s) for s in spans if s.activity == "unknown"] == [60]
        assert "cut" in [span.activity for span in spans[:3]]


def test_one_strange_frame_changes_nothing_but_a_stretch_is_unknown():
    shown = [strange(f) if i == 20 or 60 <= i < 80 else f for i, f in enumerate(FRAMES)]
    unknown = [i for i, said in enumerate(played(shown)[1]) if not said.familiar]
    assert unknown == list(range(62, 82))


def test_a_strange_first_frame_claims_nothing():
    session, (said,) = played([strange(FRAMES[0])])
    assert said.activity == session.accounts()[0].spans[0].activity == "unknown"


def test_the_largest_numbers_are_strange_and_leave_no_trace():
    huge = [Features(frame.stamp_ns, np.full(SIZE, 3e38)) for frame in FRAMES[:8]]
    _, said = played(huge + FRAMES[8:])
    assert (said[7].activity, said[-1].activity) == ("unknown", "serve")


def test_a_vector_of_another_size_is_named_and_leaves_the_state_alone():
    session, _ = played(FRAMES[:50])
    before = session.accounts()
    with pytest.raises(MismatchError, match=f"has 5 numbers.* {SIZE}"):
        session.push(Features(FRAMES[50].stamp_ns, np.zeros(5)))
    assert session.accounts() == before
