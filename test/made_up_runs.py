"""Labelled runs of a small task, for the forecasters' tests."""

import numpy as np

from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment

TEA = [("cup", 4), ("bag", 6), ("water", 12), ("stir", 8), ("drink", 20)]
COFFEE = [("cup", 4), ("grind", 15), ("water", 12), ("milk", 6), ("drink", 20)]


def recording(name, steps, **fields):
    starts_s = np.cumsum([0.0, *(seconds for _, seconds in steps)]).tolist()
    segments = (
        Segment(a, start_s, float(s)) for (a, s), start_s in zip(steps, starts_s, strict=False)
    )
    return Recording(name, activities=tuple(segments), **fields)


def tea_and_coffee(count, seed=0):
    """People differ in tempo far more than one person's steps do."""
    rng, recordings = np.random.default_rng(seed), []
    for number in range(count):
        tempo = rng.lognormal(0, 0.4)
        steps = [(a, s * tempo * rng.lognormal(0, 0.15)) for a, s in (TEA, COFFEE)[number % 2]]
        recordings.append(recording(f"run_{number}", steps))
    return recordings
