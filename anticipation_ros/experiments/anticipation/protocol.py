"""The field's protocol for anticipation: observe 20 or 30%, and predict the next 10 to 50%."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.metrics.anticipation import brier, mean_over_classes, with_end
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment, Timeline, segment_at
from anticipation_ros.core.vocabulary import Vocabulary

OBSERVED = (0.2, 0.3)
PREDICTED = (0.1, 0.2, 0.3, 0.5)
HORIZON_S = 330.0  # Fixed, so that it tells nothing of a video's length. It covers every window.


class Cut(NamedTuple):
    """A recording cut at one share of its F frames. Scores are sums of (windows, classes, 2).

    The last axis holds what was scored and out of how much, so that sums pool by adding.
    """

    observed: tuple[Segment, ...]
    times_s: Floats  # (F,): from the cut to the middle of each frame of the longest window
    truth: Ints  # (F,)
    windows: Ints  # (4,): the frames in each
    vocabulary: Vocabulary
    closing: int  # The class that stands for the task being over.

    @classmethod
    def of(cls, recording: Recording, share: float, vocabulary: Vocabulary, closing: str) -> Cut:
        fps, segments = recording.fps or 1.0, recording.activities
        frames = round(segments[-1].end_s * fps)
        first = int(share * frames)
        windows = np.array([int((share + ahead) * frames) - first for ahead in PREDICTED])
        times_s = (np.arange(windows[-1]) + 0.5) / fps
        labels = np.array([vocabulary.index(segment.activity) for segment in segments])
        truth = labels[segment_at(segments, first / fps + times_s)]
        observed = tuple(
            s._replace(duration_s=min(s.duration_s, first / fps - s.start_s))
            for s in segments
            if s.start_s < (first - 0.5) / fps
        )
        return cls(observed, times_s, truth, windows, vocabulary, vocabulary.index(closing))

    def recalls(self, predictions: Ints) -> Floats:
        """Return (R, windows, classes, 2) right and all frames, of (R, F) labels."""
        starts = np.union1d(np.flatnonzero(np.diff(self.truth, prepend=-1)), self.windows[:-1])
        hits = np.add.reduceat(predictions == self.truth, starts, axis=1, dtype=np.int32)
        # (stretches, windows, classes): where each stretch of one true label is counted.
        counted = np.zeros((len(starts), len(self.windows), len(self.vocabulary)))
        counted[np.arange(len(starts)), :, self.truth[starts]] = starts[:, None] < self.windows
        right = np.tensordot(hits, counted, 1)
        total = np.tensordot(np.diff(starts, append=len(self.truth)), counted, 1)
        return np.stack([right, np.broadcast_to(total, right.shape)], axis=-1)

    def brier(self, probabilities: Floats) -> Floats:
        """Return (windows, 1, 2): the mean over each window, of (F, classes) probabilities."""
        means = brier(probabilities, self.truth).cumsum()[self.windows - 1] / self.windows
        return np.stack([means, np.ones(len(means))], axis=-1)[:, None]

    def probabilities(self, forecast: Forecast) -> Floats:
        """Return (F, classes), read between the rows of the published grid."""
        grid = with_end(forecast.probabilities)
        grid[:, self.closing] += grid[:, -1]
        place = np.minimum(self.times_s / forecast.time_step_s, len(grid) - 1)
        row = np.minimum(place.astype(int), len(grid) - 2)
        result: Floats = (
            grid[row, :-1] + (place - row)[:, None] * np.diff(grid[:, :-1], axis=0)[row]
        )
        return result

    def labels(self, timelines: Iterable[Timeline]) -> Ints:
        """Return (R, F)."""
        rows = []
        for timeline in timelines:
            labels = [self.vocabulary.index(segment.activity) for segment in timeline.segments]
            places = np.searchsorted([s.end_s for s in timeline.segments], self.times_s, "right")
            rows.append(np.array([*labels, self.closing])[places])
        return np.array(rows)

    def published(self, forecast: Forecast) -> dict[str, Floats]:
        """Score a message: its most probable activity, its best timeline and its probabilities."""
        probabilities = self.probabilities(forecast)
        recalls = self.recalls(self.labels(forecast.timelines))
        return {
            "single": self.recalls(probabilities.argmax(axis=1)[None])[0],
            "top-1": best(recalls),
            "top-1 by accuracy": best(recalls, by_accuracy=True),
            "brier": self.brier(probabilities),
        }


def best(recalls: Floats, *, by_accuracy: bool = False) -> Floats:
    """Keep for each window the best of R predictions, by the video's own MoC or frame accuracy."""
    right, total = recalls[..., 0], recalls[..., 1]
    ranks = right.sum(axis=-1) if by_accuracy else mean_over_classes(right, total)
    result: Floats = recalls[ranks.argmax(axis=0), np.arange(recalls.shape[1])]
    return result


def cells(sums: Floats) -> Floats:
    """Turn pooled sums into scores: MoC as a share, or the Brier score."""
    return mean_over_classes(sums[..., 0], sums[..., 1])


def closing_class(recordings: Sequence[Recording]) -> str:
    """Return the label that most recordings end with."""
    last = [recording.activities[-1].activity for recording in recordings]
    return max(sorted(set(last)), key=last.count)


class Tally:
    """Adds up named sums for each person, to (people, OBSERVED, ...)."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._people = sorted({recording.group for recording in recordings})
        self.sums: dict[str, Floats] = {}

    def add(self, recording: Recording, share: float, name: str, sums: Floats) -> None:
        if name not in self.sums:
            self.sums[name] = np.zeros((len(self._people), len(OBSERVED), *sums.shape))
        self.sums[name][self._people.index(recording.group), OBSERVED.index(share)] += sums
