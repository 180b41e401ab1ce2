"""The protocol for segmentation: every labelled frame gets the newest label given by its time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.clock import NS_PER_S
from anticipation_ros.core.metrics.segmentation import Labelled, segmentation_scores
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary
from anticipation_ros.experiments.segmenter_folds import frames_of
from anticipation_ros.models.segmenter.rnn_hmm import RnnHmm
from anticipation_ros.models.segmenter.session import OnlineSegmenter


def score_segmenter(
    segmenter: OnlineSegmenter, test: Sequence[Recording]
) -> dict[str, dict[str, float]]:
    """Return the scores `online`, and for the RNN-HMM also those of `offline` Viterbi."""
    names = (segment.activity for recording in test for segment in recording.activities)
    vocabulary = Vocabulary([*segmenter.vocabulary, *names])
    results: dict[str, list[Labelled]] = {}
    for recording in test:
        stamps_ns, descriptors = zip(*frames_of(recording, segmenter), strict=True)
        times_s, session = np.array(stamps_ns) / NS_PER_S, segmenter.start()
        said = list(map(session.read, stamps_ns, descriptors))
        confidence = np.array([recognition.probabilities.max() for recognition in said])
        ways = {"online": ([recognition.activity for recognition in said], confidence)}
        if isinstance(segmenter.recogniser, RnnHmm) and all(d is not None for d in descriptors):
            inputs, _ = segmenter.projection(np.array(descriptors))
            ways["offline"] = (segmenter.recogniser.decode_offline(inputs), np.ones(len(said)))
        for way, (labels, confidence) in ways.items():
            indices = np.array([vocabulary.index(label) for label in labels])
            held = _held(recording, vocabulary, times_s, indices, confidence, segmenter.rate_hz)
            results.setdefault(way, []).append(held)
    return {way: segmentation_scores(found, vocabulary) for way, found in results.items()}


def _held(
    recording: Recording,
    vocabulary: Vocabulary,
    times_s: Floats,
    labels: Ints,
    confidence: Floats,
    rate_hz: float,
) -> Labelled:
    fps = recording.fps or rate_hz
    scored_s = np.arange(round(recording.activities[-1].end_s * fps)) / fps
    truth = labels_at(recording.activities, scored_s, UNKNOWN)
    # Rates such as 30.00003 Hz are meant to be the labels' own. Before the first frame comes -1.
    newest = np.searchsorted(times_s, scored_s + 0.1 / fps, side="right") - 1
    return Labelled(
        np.append(labels, vocabulary.index(UNKNOWN))[newest],
        np.r_[confidence, 1][newest],
        np.array([vocabulary.index(label) for label in truth]),
        fps,
    )
