import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.clock import Pace, to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.observations import Features
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.timeline import labels_at, segments_from_frames
from anticipation_ros.core.vocabulary import Vocabulary

BOXES = np.ones((2, 2))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Features(1, [1, math.nan]), "NaN"),
        (lambda: Features(1, np.zeros(10**5)), "limit"),
        (lambda: Features(1, np.zeros((2, 2))), "shape"),
        (lambda: Human(1, ("head",), [[1, math.inf]], [1]), "infinite"),
        (lambda: Human(1, ("head",), [[1, 2, 3, 4]], [1]), "2 or 3"),
        (lambda: Objects(1, ("a", "a"), ("cup", "cup"), BOXES, BOXES, BOXES), "twice"),
        (lambda: History.of([("a", -1)]), "must last"),
        (lambda: History.of([("a", math.nan)]), "must last"),
        (lambda: History((Account(-1, ()),)), "weight"),
        (lambda: Sampling(horizon_s=0), "between"),
        (lambda: Sampling(horizon_s=math.nan), "between"),
        (lambda: Sampling(rollouts=2.5), "type int"),
        (lambda: Sampling(7200, 0.01).check_grid(50), "limit"),
        (lambda: Vocabulary(["pour_milk"]).index("Pour_Milk"), "did you mean 'pour_milk'"),
    ],
)
def test_bad_values_are_refused_with_their_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_a_vocabulary_ends_with_the_reserved_labels_once():
    assert Vocabulary(["idle", "b", "a", "b"]).names == ("b", "a", "idle", "unknown")


def test_accounts_are_normalised_and_sorted():
    history = History((Account(1, (Span("a", 1),)), Account(0, ()), Account(3, ())))
    assert [account.weight for account in history.accounts] == [0.75, 0.25]


def test_a_value_does_not_change_with_the_array_it_was_made_of():
    vector = np.zeros(3, np.float32)
    features = Features(1, vector)
    vector[0] = 1
    assert not features.vector.any()


@given(st.lists(st.sampled_from("abc"), max_size=200), st.sampled_from([3, 15, 29.97, 30, 120]))
def test_frames_survive_being_joined_into_segments(labels, fps):
    segments = segments_from_frames(labels, fps)
    assert labels_at(segments, np.arange(len(labels) + 1) / fps, "none") == [*labels, "none"]


@given(st.sampled_from([1, 3, 5, 10]), st.sampled_from([10, 15, 24, 29.97, 30, 100]), st.randoms())
def test_a_pace_keeps_its_rate_through_jitter(rate_hz, source_hz, draw):
    pace = Pace(rate_hz)
    stamps = [to_ns((k + draw.uniform(-0.1, 0.1)) / source_hz) for k in range(int(10 * source_hz))]
    assert sum(map(pace.admits, stamps)) == pytest.approx(10 * rate_hz, abs=1)
