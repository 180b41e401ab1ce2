"""The commands, each in a process of its own."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest


def cli_command(*arguments):
    return [sys.executable, "-m", "anticipation_ros", *map(str, arguments)]


def anticipation(*arguments, code=0, **options):
    done = subprocess.run(
        cli_command(*arguments), capture_output=True, text=True, timeout=280, **options
    )
    assert done.returncode == code, done.stderr
    return done


def assert_valid(forecast):
    weights = [timeline.weight for timeline in forecast.timelines]
    assert sum(weights) == pytest.approx(1, abs=1e-4)
    assert weights == sorted(weights, reverse=True)
    for _, task_ends, segments in forecast.timelines:
        assert segments[0].start_s <= 0
        assert all(s.duration_s >= 0 and s.activity in forecast.vocabulary for s in segments)
        assert all(abs(a.end_s - b.start_s) < 1e-2 for a, b in pairwise(segments))
        assert task_ends or segments[-1].end_s >= forecast.horizon_s - 1e-2
    assert (forecast.probabilities.sum(axis=1) < 1 + 1e-4).all()
    assert (np.diff(forecast.started_by, axis=0) > -1e-6).all()
