"""Reads tracks: the person's pose, and what lies at their hands, free of the tracker's units."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.body import Body, Physique, hands_among
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.parts import Source
from anticipation_ros.core.scene import Scene, TrackFormat
from anticipation_ros.models.segmenter.readers import Block, Describe, Kept

_MOST_CATEGORIES = 64  # Rarer ones share a row.
_REACH = 0.3  # In body sizes: an object this far from a hand counts as 37% held.
_MEMORY_S = 2.0  # An older position tells no speed.


@dataclass(frozen=True)
class TrackReader:
    source: ClassVar[Source] = "tracks"
    track_format: TrackFormat
    physique: Physique
    categories: tuple[str, ...]

    @classmethod
    def fit(cls, track_format: TrackFormat, samples: Iterable[Sequence[Scene]]) -> TrackReader:
        """Learn bodies and categories from some scenes of each recording."""
        samples = list(samples)
        counts = Counter(c for scenes in samples for s in scenes for c in s.objects.categories)
        physique = Physique.fit(track_format, [[s.human for s in scenes] for scenes in samples])
        categories = sorted(name for name, _ in counts.most_common(_MOST_CATEGORIES))
        return cls(track_format, physique, tuple(categories))

    @classmethod
    def restore(cls, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> TrackReader:
        about = config["format"]
        track_format = TrackFormat(**{**about, "keypoints": tuple(about["keypoints"])})
        return cls(track_format, Physique.from_weights(weights), tuple(config["categories"]))

    def keep(self) -> Kept:
        config = {"format": asdict(self.track_format), "categories": list(self.categories)}
        return config, self.physique.weights()

    @property
    def blocks(self) -> tuple[Block, ...]:
        about, rows = self.track_format, len(self.categories) + 1
        points = len(about.keypoints) * about.dimensions
        blocks = (
            Block(points, 24, tells_view=True),  # The pose.
            Block(2 * points, 24),  # Its motion.
            Block(rows * 3, 64),  # Per category: held, near and carried.
            Block(rows * (1 + about.dimensions), 32),  # Per category: there, and where.
            Block(2 * about.dimensions + 2, 8),  # What is held, whatever its category.
            Block(about.human_features, None, mixed_units=True, tells_view=True),
            Block(about.object_features, None, mixed_units=True),
        )
        return tuple(block for block in blocks if block.size)

    def start(self) -> Describe:
        return _Follower(self)


class _Follower:
    def __init__(self, reader: TrackReader) -> None:
        self._format = reader.track_format
        self._body = Body(reader.track_format, reader.physique)
        self._hands = hands_among(reader.track_format.keypoints)
        self._rows = {category: row for row, category in enumerate(reader.categories)}
        self._pose = np.array(reader.physique.offsets, dtype=float)  # The last seen of each point.
        self._features = np.zeros(self._format.human_features)
        self._before: tuple[int, Floats, dict[str, Floats]] | None = None

    def __call__(self, scene: Scene) -> Floats | None:
        self._format.check(scene.human)
        self._format.check(scene.objects)
        if not scene.human.present:
            return None
        points, place, size = self._body.follow(scene)
        objects, dimensions = scene.objects, self._format.dimensions
        seen = np.flatnonzero(objects.seen)
        ids = [objects.ids[index] for index in seen]
        centers = objects.centers[seen].reshape(-1, dimensions).astype(float)
        extents = objects.sizes[seen].reshape(-1, dimensions)

        velocity, object_velocity = np.zeros_like(points), np.zeros_like(centers)
        if self._before and 0 < (step_s := to_s(scene.stamp_ns - self._before[0])) <= _MEMORY_S:
            _, old_points, old_centers = self._before
            were = np.reshape(
                [old_centers.get(i, c) for i, c in zip(ids, centers, strict=True)], centers.shape
            )
            velocity = _tamed((points - old_points) / (size * step_s))
            object_velocity = _tamed((centers - were) / (size * step_s))
        self._before = (scene.stamp_ns, points, dict(zip(ids, centers, strict=True)))

        pose = (points - place) / size  # (keypoints, dimensions)
        self._pose = np.where(np.isnan(pose), self._pose, pose)
        positions = (centers - place) / size  # (objects, dimensions)
        # From each hand to each box's edge: (objects, hands, dimensions)
        apart = np.abs(positions[:, None] - self._pose[self._hands]) - extents[:, None] / (2 * size)
        gaps = np.linalg.norm(np.fmax(apart, 0), axis=2).min(axis=1, initial=math.inf)
        gaps[np.isnan(positions[:, 0])] = math.inf
        held, speeds = np.exp(-gaps / _REACH), np.linalg.norm(object_velocity, axis=1)  # (objects,)
        handling = np.column_stack([held, np.exp(-gaps), held * speeds])
        positions = _tamed(positions)

        by_category = np.zeros((len(self._rows) + 1, 4 + dimensions))
        for index in np.argsort(held):  # Of a category's objects, the one most held is kept.
            row = self._rows.get(objects.categories[seen[index]], -1)
            by_category[row] = (*handling[index], 1, *positions[index])
        shares = held / max(1.0, held.sum())
        in_hand = shares @ np.column_stack([positions, object_velocity, speeds, held])

        if self._format.human_features:
            features = scene.human.features
            self._features = np.where(np.isnan(features), self._features, features)
        object_features = objects.features[seen].reshape(len(seen), self._format.object_features)
        parts = (
            _tamed(self._pose),
            np.hstack([velocity, np.abs(velocity)]),
            by_category[:, :3],
            by_category[:, 3:],
            in_hand,
            self._features,
            shares @ np.nan_to_num(object_features),
        )
        return np.concatenate([part.ravel() for part in parts]).astype(np.float32)


def _tamed(values: Floats) -> Floats:
    """Let no jump of the tracker outweigh the rest, and count what is not seen as 0."""
    return np.arcsinh(np.where(np.isfinite(values), values, 0))
