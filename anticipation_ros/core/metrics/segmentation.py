"""The field's scores for frame labels. Labels are whole numbers, one per frame."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.anticipation import calibration_error, reliability
from anticipation_ros.core.vocabulary import BACKGROUND, IDLE, UNKNOWN, Vocabulary

OVERLAPS = (0.1, 0.25, 0.5)


class Runs(NamedTuple):
    labels: Ints
    starts: Ints
    ends: Ints  # Each is past the run's last frame.


class Labelled(NamedTuple):
    """One recording's frames: what was said of each when it arrived, and what was true."""

    predicted: Ints
    confidence: Floats
    truth: Ints
    fps: float

    @classmethod
    def of(cls, probabilities: Floats, truth: Ints, fps: float) -> Labelled:
        return cls(probabilities.argmax(axis=1), probabilities.max(axis=1), truth, fps)


def segment_scores(
    results: Sequence[tuple[Ints, Ints, float]], background: Collection[int]
) -> tuple[dict[str, float], Floats]:
    """Score recordings' predicted and true labels, each given with its frames a second.

    The edit score is a mean over recordings, and the rest pool all segments. Also returns the
    delays, in seconds, of the activities that were noticed.
    """
    matched, segments = np.sum([overlap_counts(p, t, background) for p, t, _ in results], 0).T
    late_s = np.concatenate([delays(p, t, background) / fps for p, t, fps in results])
    with np.errstate(invalid="ignore"):
        f1s = zip(OVERLAPS, (matched / segments).tolist(), strict=True)
    return {
        "edit": fmean(edit_score(p, t, background) for p, t, _ in results),
        **{f"f1_{overlap * 100:.0f}": f1 for overlap, f1 in f1s},
        "never_noticed": float(np.isnan(late_s).mean()) if late_s.size else np.nan,
    }, late_s[~np.isnan(late_s)]


def segmentation_scores(results: Sequence[Labelled], vocabulary: Vocabulary) -> dict[str, float]:
    """Return the scores of a segmenter's card."""
    predicted, confidence, truth = (np.concatenate([r[part] for r in results]) for part in range(3))
    by_segment, noticed_s = segment_scores(
        [(r.predicted, r.truth, r.fps) for r in results], background_among(vocabulary)
    )
    right, known = predicted == truth, predicted != vocabulary.index(UNKNOWN)
    scores = {
        "accuracy": right.mean(),
        "commonest_accuracy": np.bincount(truth).max() / len(truth),
        **{name.replace("f1_", "f1@"): score for name, score in by_segment.items()},
        "median_delay_s": np.median(noticed_s) if noticed_s.size else np.nan,
        "calibration_error": calibration_error(reliability(confidence[known], right[known])),
        "unfamiliar": 1 - known.mean(),
    }
    return {name: float(score) for name, score in scores.items()}


def background_among(names: Iterable[str]) -> list[int]:
    """Return the labels that the edit score and F1 leave out."""
    return [index for index, name in enumerate(names) if name in (*BACKGROUND, IDLE)]


def runs(labels: Ints, background: Collection[int] = ()) -> Runs:
    starts = np.flatnonzero(np.diff(labels, prepend=labels[:1] - 1))
    ends = starts + np.diff(starts, append=len(labels))
    kept = ~np.isin(labels[starts], list(background))
    return Runs(labels[starts][kept], starts[kept], ends[kept])


def edit_score(predicted: Ints, truth: Ints, background: Collection[int] = ()) -> float:
    """Return 1 less the Levenshtein distance between the two orders, over the longer's length."""
    orders = (runs(labels, background).labels.tolist() for labels in (predicted, truth))
    return float(Levenshtein.normalized_similarity(*orders))


def overlap_counts(predicted: Ints, truth: Ints, background: Collection[int] = ()) -> Floats:
    """Return (OVERLAPS, 2): twice the matched segments, and all segments. Their ratio is F1.

    As in Lea et al. (2017), a predicted segment claims the true one of its label that it overlaps
    most, by intersection over union, and each true segment can be claimed once.
    """
    ours, true = runs(predicted, background), runs(truth, background)
    best = np.zeros(len(true.labels))
    for label, start, end in zip(*ours, strict=True):
        shared = np.minimum(end, true.ends) - np.maximum(start, true.starts)
        union = np.maximum(end, true.ends) - np.minimum(start, true.starts)
        overlaps = shared / union * (true.labels == label)
        if overlaps.size:
            claimed = overlaps.argmax()
            best[claimed] = max(best[claimed], overlaps[claimed])
    total = len(ours.labels) + len(true.labels)
    return np.array([(2.0 * np.sum(best >= overlap), total) for overlap in OVERLAPS])


def delays(predicted: Ints, truth: Ints, background: Collection[int] = ()) -> Floats:
    """Return the frames from each activity's start until it is first named. NaN: it never is."""
    found = [
        np.flatnonzero(predicted[start:end] == label)
        for label, start, end in zip(*runs(truth, background), strict=True)
        if start
    ]
    return np.array([frames[0] if frames.size else np.nan for frames in found], dtype=float)
