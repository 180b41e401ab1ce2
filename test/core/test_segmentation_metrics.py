from functools import cache
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.metrics.segmentation import (
    Labelled,
    delays,
    edit_score,
    overlap_counts,
    segmentation_scores,
)
from anticipation_ros.core.vocabulary import Vocabulary

LABELS = st.lists(st.integers(0, 3), min_size=1, max_size=14).map(np.array)


def frames(text):
    return np.array([int(digit) for digit in text])


@cache
def levenshtein(a, b):
    if not (a and b):
        return len(a) + len(b)
    swap = levenshtein(a[1:], b[1:]) + (a[0] != b[0])
    return min(swap, levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1)


@given(LABELS, LABELS)
def test_the_edit_score_is_its_definition(predicted, truth):
    a, b = (tuple(label for label, _ in groupby(x) if label) for x in (predicted, truth))
    expected = 1 - levenshtein(a, b) / max(len(a), len(b), 1)
    assert edit_score(predicted, truth, [0]) == pytest.approx(expected)


def test_a_true_segment_is_claimed_once_and_by_enough_overlap():
    counts = overlap_counts(frames("1110111000022222"), frames("1111111111222222"), [0])
    assert counts.tolist() == [[4, 5], [4, 5], [2, 5]]


def test_a_delay_runs_from_the_true_start_and_the_first_activity_has_none():
    np.testing.assert_array_equal(delays(frames("111112222"), frames("111222333")), [2, np.nan])


def test_scores_pool_frames_and_leave_unknown_out_of_the_calibration():
    result = Labelled(frames("0013"), np.array([1, 1, 1, 1.0]), frames("0011"), fps=2)
    scores = segmentation_scores([result], Vocabulary("ab"))
    assert (scores["accuracy"], scores["unfamiliar"], scores["calibration_error"]) == (
        0.75,
        0.25,
        0,
    )
