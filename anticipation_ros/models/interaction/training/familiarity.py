"""Learns what familiar tracks are, and how far from them held-out people stray."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2

from anticipation_ros.core.arrays import Bools, Floats
from anticipation_ros.models.interaction.familiarity import Comparer, Familiarity, RunningMean
from anticipation_ros.models.interaction.reader import Reader
from anticipation_ros.models.interaction.tracking import Window
from anticipation_ros.models.interaction.training.examples import Example

_PROTOTYPES, _ROWS = 96, 3000
_STRIDE, _SCENES = 5, 400  # Of each example.
_MARGIN = 0.35  # In log distance, above nearly all that held-out people showed.
# For a general model. Real rooms differ more than simulated ones do, and real poses less.
_GENERAL_SHIFTS = (0, -0.7, 0, 0.7)
_LEAST_LIMIT = np.log(0.1)  # A third of a standard deviation is never strange.


class Glances(NamedTuple):
    """The x of some of an example's scenes."""

    times_s: Floats
    human: Floats  # (scenes, 1, features)
    objects: list[Floats]  # Each is (objects, features).


def glances(example: Example, reader: Reader) -> Glances:
    rows = np.flatnonzero(example.someone)
    rows = rows[:: max(_STRIDE, len(rows) // _SCENES)]
    categories = np.append(reader.indices(track.category for track in example.tracks), -1)
    serials = example.serials[rows]
    human, objects = reader.read(Window(*(f[rows] for f in example.windows)), categories[serials])
    listed = [x[slots >= 0] for x, slots in zip(objects, serials, strict=True)]
    return Glances(example.times_s[rows], human, listed)


def fit_familiarity(
    reader: Reader, splits: Sequence[tuple[Sequence[Glances], Sequence[Glances]]]
) -> Familiarity:
    """Each split is (kept, held out), and between them the splits hold everything out."""
    strays = []
    for kept, held_out in splits:
        comparer = Comparer(_prototypes(kept, reader))
        for times_s, human, objects in held_out:
            mean, gaps_s = RunningMean(), np.diff(times_s, prepend=times_s[0])
            for gap_s, *x in zip(gaps_s, human, objects, strict=True):
                strays.append(mean.add(comparer.strangeness(*x), gap_s))
    known = [column[~np.isnan(column)] for column in np.transpose(strays)]
    limits = [np.quantile(column, 0.995) + _MARGIN if len(column) else np.inf for column in known]
    if reader.track_format.any_skeleton:
        limits = np.add(limits, _GENERAL_SHIFTS).tolist()
    everything = [*splits[0][0], *splits[0][1]]
    return _prototypes(everything, reader)._replace(limits=np.maximum(limits, _LEAST_LIMIT))


def _prototypes(examples: Sequence[Glances], reader: Reader) -> Familiarity:
    human = np.concatenate([e.human[:, 0] for e in examples])
    objects = np.concatenate([x for e in examples for x in e.objects])
    measured = reader.measured_columns
    return Familiarity(
        _centres(human, measured[0]),
        _centres(human, reader.pose_columns),
        _centres(objects, measured[1]),
        _centres(objects, reader.layout_columns),
        np.zeros(0),
    )


def _centres(rows: Floats, columns: Bools) -> Floats:
    if not len(rows):
        return np.zeros((1, len(columns)), np.float32)
    rows = np.random.default_rng(0).permutation(rows)[:_ROWS] * columns
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")  # It then stays put.
        centres, _ = kmeans2(rows, rows[:_PROTOTYPES].copy(), iter=4, minit="matrix")
    return np.asarray(centres, np.float32)
