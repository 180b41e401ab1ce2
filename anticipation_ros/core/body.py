"""The person's own place and size, by which tracks lose the camera's units and origin."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Bools, Floats
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.scene import Human, Scene, TrackFormat

_HAND = re.compile("hand|wrist|palm", re.IGNORECASE)
_ARM = re.compile("hand|wrist|palm|elbow|finger|thumb", re.IGNORECASE)
_SIZE_MEMORY_S = 3.0
_FRAMES_MEASURED = 50  # Of each recording.
_LEAST_VARIANCE = 0.03**2  # Of a log length: no bone is trusted more than this.


def keypoints_by_name(human: Human, track_format: TrackFormat) -> Floats:
    """Return (keypoints, dimensions) in the format's order, with NaN for those not seen."""
    seen = dict(compress(enumerate(human.positions.tolist()), human.seen))
    unseen = [math.nan] * track_format.dimensions
    points = np.array([seen.get(row, unseen) for row in track_format.rows_among(human.names)])
    return points.reshape(len(points), track_format.dimensions)


def hands_among(keypoints: Sequence[str]) -> Bools:
    """Mark the keypoints that handle things. If no name says so, any of them may."""
    named = np.array([bool(_HAND.search(name)) for name in keypoints], dtype=bool)
    return named if named.any() else ~named


@dataclass(frozen=True, eq=False)
class Physique:
    """How a tracker's keypoints usually lie, in body sizes: the longest usual span is 1.

    With it, place and size come out alike whichever keypoints happen to be seen.
    """

    log_lengths: Floats  # (keypoints, keypoints)
    rigidity: Floats  # (keypoints, keypoints): how well a span tells the size. 0: not at all.
    offsets: Floats  # (keypoints, dimensions), from the person's place.

    @classmethod
    def fit(cls, track_format: TrackFormat, recordings: Iterable[Sequence[Human]]) -> Physique:
        count, dimensions = len(track_format.keypoints), track_format.dimensions
        poses, means, variances = [], [], []
        for humans in filter(None, recordings):
            chosen = humans[:: math.ceil(len(humans) / _FRAMES_MEASURED)]
            poses.append(np.stack([keypoints_by_name(human, track_format) for human in chosen]))
            spans = np.ma.masked_invalid(_log_spans(poses[-1]))  # (frames, keypoints, keypoints)
            means.append(spans.mean(axis=0))
            variances.append(spans.var(axis=0))
        if not count or not poses:
            return cls(
                np.zeros((count, count)), np.zeros((count, count)), np.zeros((count, dimensions))
            )
        lengths = np.ma.stack(means).mean(axis=0)
        longest = lengths.max() if lengths.count() else 0.0
        variance = np.ma.stack(variances).mean(axis=0) + _LEAST_VARIANCE
        pose = np.ma.masked_invalid(np.concatenate(poses))  # (frames, keypoints, dimensions)
        anchor = np.argmax(pose[..., 0].count(axis=0) * trunk_among(track_format.keypoints))
        offsets = (pose - pose[:, [anchor]]).mean(axis=0) / np.exp(longest)
        return cls((lengths - longest).filled(0), (variance**-2).filled(0), offsets.filled(0))

    def weights(self) -> dict[str, NDArray[Any]]:
        """Return the entries that keep it in `Stored.weights`."""
        return {f"physique.{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_weights(cls, weights: Mapping[str, NDArray[Any]]) -> Physique:
        return cls(*(weights[f"physique.{n}"] for n in ("log_lengths", "rigidity", "offsets")))


class Stance(NamedTuple):
    """In the tracker's units. `(point - place) / size` is free of them."""

    points: Floats  # (keypoints, dimensions) in the format's order. NaN: not seen.
    place: Floats  # (dimensions,). NaN: no keypoint has been seen yet.
    size: float  # NaN: nothing that tells it has been seen yet.


class Body:
    """Follows one person's place and size through scenes whose stamps rise, at any rate."""

    def __init__(self, track_format: TrackFormat, physique: Physique) -> None:
        self._format = track_format
        self._physique = physique
        self._trunk = trunk_among(track_format.keypoints)
        self._has_spans = bool(physique.rigidity.any())
        self._stamp_ns: int | None = None
        self._evidence = 0.0
        self._log_size = math.nan
        self._place: Floats = np.full(track_format.dimensions, np.nan)

    def follow(self, scene: Scene) -> Stance:
        points = keypoints_by_name(scene.human, self._format)
        self._measure(scene, points)
        size = math.exp(self._log_size)
        seen = ~np.isnan(points[:, 0])
        # Arms wave about, so they tell the place only while nothing better is known.
        telling = seen & self._trunk
        if math.isnan(self._place[0]) and not telling.any():
            telling = seen
        if count := np.count_nonzero(telling):
            places = points - self._physique.offsets * (0 if math.isnan(size) else size)
            self._place = places[telling].sum(axis=0) / count
        return Stance(points, self._place, size)

    def _measure(self, scene: Scene, points: Floats) -> None:
        if self._stamp_ns is not None:
            self._evidence *= math.exp(-abs(to_s(scene.stamp_ns - self._stamp_ns)) / _SIZE_MEMORY_S)
        self._stamp_ns = scene.stamp_ns
        if self._has_spans:
            log_sizes = _log_spans(points) - self._physique.log_lengths
            usable = np.isfinite(log_sizes)
            log_sizes, weights = log_sizes[usable], self._physique.rigidity[usable]
        else:  # One keypoint or none: the objects are the only ruler, at about three to a body.
            log_sizes = np.log(3 * scene.objects.sizes[scene.objects.seen, :2].mean(axis=1))
            weights = np.ones(len(log_sizes))
        if (weight := float(weights.sum())) > 0:
            log_size = float(log_sizes @ weights) / weight
            self._evidence += weight
            if math.isnan(self._log_size):
                self._log_size = log_size
            self._log_size += (log_size - self._log_size) * weight / self._evidence


def trunk_among(keypoints: Sequence[str]) -> Bools:
    """Mark the keypoints that are no part of an arm, or all if there are no others."""
    trunk = np.array([not _ARM.search(name) for name in keypoints], dtype=bool)
    return trunk if trunk.any() else ~trunk


def _log_spans(points: Floats) -> Floats:
    """Return (..., keypoints, keypoints), not finite where there is no span to be seen."""
    squares = np.square(points[..., :, None, :] - points[..., None, :, :]).sum(axis=-1)
    with np.errstate(divide="ignore"):
        return np.asarray(0.5 * np.log(squares))
