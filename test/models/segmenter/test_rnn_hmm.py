from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_task import STEPS, fitted, frames, script

from anticipation_ros.models.segmenter.grammar import Grammar
from anticipation_ros.models.segmenter.training.paper import realign

BACKWARDS = script([(step, 9) for step in reversed(STEPS)])


def offline_order(segmenter, model):
    inputs, _ = segmenter.projection(np.array([frame.vector for frame in frames(BACKWARDS)]))
    return tuple(label for label, _ in groupby(model.decode_offline(inputs)))


def test_an_activity_has_a_state_for_each_seven_tenths_of_a_second():
    np.testing.assert_allclose(
        fitted("paper").part.taught.recogniser.chains.lengths, 9 / 0.7, atol=2.5
    )


def test_offline_viterbi_keeps_to_the_transcripts_whatever_it_sees():
    segmenter = fitted("paper").part.taught
    assert offline_order(segmenter, segmenter.recogniser) == STEPS


def test_bigrams_allow_an_order_that_no_transcript_has():
    segmenter = fitted("paper").part.taught
    transcript = tuple(segmenter.recogniser.activities.index(step) for step in STEPS)
    model = replace(segmenter.recogniser, grammar=Grammar.of_bigrams([transcript], len(STEPS)))
    assert offline_order(segmenter, model) == STEPS[::-1]


def test_a_transcript_is_as_likely_as_it_was_frequent():
    grammar = Grammar.of_transcripts([(0, 1), (0, 1), (0, 1, 2), (2,)])
    assert grammar.activity.tolist() == [0, 1, 2, 2]
    path = grammar.from_start[0] + grammar.from_parent[1, 0] + grammar.to_end[1]
    assert np.exp(path) == pytest.approx(2 / 4)


@given(st.integers(0, 999), st.integers(3, 7))
def test_realignment_finds_the_best_path_through_the_chain(seed, length):
    rng = np.random.default_rng(seed)
    likelihoods, stay, leave = rng.normal(size=(length, 3)), -rng.random(3), -rng.random(3)

    def score(path):
        moves = np.where(np.diff(path), leave[path[:-1]], stay[path[:-1]])
        return likelihoods[np.arange(length), path].sum() + moves.sum()

    paths = [np.cumsum((0, *m)) for m in product((0, 1), repeat=length - 1) if sum(m) == 2]
    assert realign(likelihoods, stay, leave).tolist() == max(paths, key=score).tolist()
