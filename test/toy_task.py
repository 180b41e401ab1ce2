"""A task of five steps, seen through noisy feature vectors, and segmenters trained on it."""

from functools import cache, partial

import numpy as np

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.observations import Features
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment, labels_at
from anticipation_ros.models.common.job import Options
from anticipation_ros.pipeline.labelling import label_frames

STEPS = ("take", "cut", "pour", "stir", "serve")
SIZE, RATE_HZ = 12, 4.0
_MEANS = dict(zip(STEPS, 2.5 * np.eye(SIZE), strict=False))


def script(steps):
    starts = np.cumsum([0, *(seconds for _, seconds in steps)])
    return tuple(Segment(a, float(t), s) for (a, s), t in zip(steps, starts, strict=False))


def frames(segments, seed=0, rate_hz=RATE_HZ):
    rng = np.random.default_rng(seed)
    times_s = np.arange(int(segments[-1].end_s * rate_hz)) / rate_hz
    for time_s, label in zip(times_s, labels_at(segments, times_s, ""), strict=True):
        yield Features(to_ns(time_s), _MEANS[label] + rng.normal(size=SIZE))


def recording(seed):
    lengths_s = np.random.default_rng(seed).uniform(6, 12, len(STEPS)).tolist()
    segments = script(list(zip(STEPS, lengths_s, strict=True)))
    features = partial(frames, segments, seed)
    return Recording(
        f"run{seed}", f"p{seed % 4}", fps=RATE_HZ, activities=segments, features=features
    )


@cache
def fitted(method="default"):
    from anticipation_ros.training.activities import fit_segmenter

    return fit_segmenter([recording(seed) for seed in range(8)], Options(method))


@cache
def toy_course():
    return MarkovChain.fit(map(recording, range(8)))


def labels(segmenter, observations, course=None):
    course = course or (toy_course() if set(STEPS) <= set(segmenter.vocabulary) else None)
    return label_frames(segmenter, course, observations).online


def accuracy(segmenter, observations, segments, origin_ns=0):
    observations = list(observations)
    times_s = [(observation.stamp_ns - origin_ns) / 1e9 for observation in observations]
    return np.mean(np.array(labels(segmenter, observations)) == labels_at(segments, times_s, ""))
