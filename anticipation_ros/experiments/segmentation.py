"""The protocol for segmentation: every labelled frame gets the newest label given by its time."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, takewhile
from statistics import fmean

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.metrics.segmentation import Labelled, segmentation_scores
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.status import HEALTHY
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.core.vocabulary import BACKGROUND, RESERVED, UNKNOWN, Vocabulary
from anticipation_ros.experiments.segmenter_folds import evidence_of, frames_of
from anticipation_ros.models.segmenter.rnn_hmm import RnnHmm
from anticipation_ros.models.segmenter.session import OnlineSegmenter
from anticipation_ros.pipeline.belief.transitions import Transitions
from anticipation_ros.pipeline.following import follow, history_of, published
from anticipation_ros.pipeline.settings import PerceptionSettings


def score_segmenter(
    segmenter: OnlineSegmenter, model: Transitions, test: Sequence[Recording]
) -> dict[str, dict[str, float]]:
    """Return the scores `online`, and for the RNN-HMM also those of `offline` Viterbi."""
    names = (segment.activity for recording in test for segment in recording.activities)
    vocabulary = Vocabulary([*model.vocabulary, *names])
    places = np.array([vocabulary.index(name) for name in model.vocabulary])
    results: dict[str, list[Labelled]] = {}
    unbroken, ok, sure_and_wrong = [], [], []
    for recording in test:
        frames = list(frames_of(recording, segmenter))
        evidence = evidence_of(segmenter, frames)
        times_s, rows, sound = np.array([time_s for time_s, _ in evidence]), [], []
        unbroken.append(True)
        for (time_s, frame), belief in zip(
            evidence, follow(model, segmenter, evidence), strict=True
        ):
            rows.append(published(belief))
            sound.append(frame.health == HEALTHY and rows[-1].argmax() != model.unknown)
            over_s = time_s - (belief.over_since_s or time_s)
            unbroken[-1] &= not belief.start_s and over_s < PerceptionSettings.over_s
        said = np.array(rows)
        ways = {"online": (places[said.argmax(axis=1)], said.max(axis=1))}
        truth = list(map(vocabulary.index, labels_at(recording.activities, times_s, UNKNOWN)))
        ok.append(np.array(sound))
        sure_and_wrong.append(ok[-1] & (said.max(axis=1) >= 0.5) & (ways["online"][0] != truth))
        descriptors = [descriptor for _, descriptor in frames if descriptor is not None]
        if segmenter.taught and isinstance(decoder := segmenter.taught.recogniser, RnnHmm):
            labels = decoder.decode_offline(segmenter.taught.projection(np.array(descriptors))[0])
            if len(labels) == len(frames):
                ways["offline"] = (
                    np.array(list(map(vocabulary.index, labels))),
                    np.ones(len(labels)),
                )
        for way, (indices, confidence) in ways.items():
            held = _held(recording, vocabulary, times_s, indices, confidence, segmenter.rate_hz)
            results.setdefault(way, []).append(held)
    scores = {way: segmentation_scores(found, vocabulary) for way, found in results.items()}
    scores["online"] |= {
        "ok_share": float(np.concatenate(ok).mean()),
        "sure_and_wrong_share": float(np.concatenate(sure_and_wrong).mean()),
        "one_session": float(np.mean(unbroken)),
        "inherited": _inherited(segmenter, model, test),
    }
    return scores


def _inherited(segmenter: OnlineSegmenter, model: Transitions, test: Sequence[Recording]) -> float:
    """Play each recording straight after the one before, and stop 30% into it.

    Return how far the steps that only the first has shown count as done.
    """
    shares = []
    for first, second in pairwise(test):
        frames, until_s = list(frames_of(first, segmenter)), 0.3 * second.duration_s
        shift_ns = frames[-1][0] + to_ns(1 / segmenter.rate_hz)
        later = takewhile(lambda f: f[0] <= to_ns(until_s), frames_of(second, segmenter))  # noqa: B023
        evidence = evidence_of(segmenter, frames + [(ns + shift_ns, d) for ns, d in later])
        *_, belief = follow(model, segmenter, evidence)
        begun = {s.activity for s in second.activities if s.start_s <= until_s}
        accounts = history_of(belief, evidence[-1][0]).accounts
        shares += [
            sum(weight for weight, spans in accounts if step in (s.activity for s in spans[:-1]))
            for step in {s.activity for s in first.activities} - begun - {*BACKGROUND, *RESERVED}
        ]
    return fmean(shares) if shares else np.nan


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
