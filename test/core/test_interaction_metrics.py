import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from anticipation_ros.core.metrics.interaction import (
    confusion,
    f1_of_means,
    handled,
    macro_f1,
    weighted_f1,
)
from anticipation_ros.core.timeline import Segment


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_macro_f1_is_scikit_learns(pairs):
    truth, said = np.transpose(pairs)
    expected = f1_score(truth, said, average="macro")
    assert macro_f1(confusion(truth, said, 6)) == pytest.approx(expected)
    weighted = f1_score(truth, said, average="weighted", zero_division=0)
    assert weighted_f1(confusion(truth, said, 6)) == pytest.approx(weighted)


def test_other_ways_to_average():
    counts = confusion(np.array([0, 0, 1, 1, -1]), np.array([0, 1, 1, 1, 0]), 2)
    assert counts.tolist() == [[1, 1], [0, 2]]
    assert macro_f1(counts, without=-1) == pytest.approx(2 / 3)
    assert f1_of_means(counts) == pytest.approx(2 / (6 / 5 + 4 / 3))


@pytest.mark.parametrize(
    ("window_s", "expected"),
    [(0, [0, 0, 1, 0, -1, 1, -1]), (1, [0, 1, 1, -1, -1, -1, -1])],
)
def test_handling_is_known_only_where_the_whole_window_is_labelled(window_s, expected):
    segments = [
        ("stationary", 0, 2),
        ("reachable", 2, 1),
        ("pourto", 3, 1),
        ("lifted", 5, 1),
        ("unknown", 6, 2),
    ]
    times_s = np.arange(7) + 0.5
    assert handled([Segment(*s) for s in segments], times_s, window_s).tolist() == expected
