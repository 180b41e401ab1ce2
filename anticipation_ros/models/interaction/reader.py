"""What a live model knows of its input, and the way from a window of tracks to x."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.body import Physique, hands_among
from anticipation_ros.core.scene import TrackFormat
from anticipation_ros.models.interaction.features import Scaler, describe
from anticipation_ros.models.interaction.tracking import LAGS_S, Window

_LOUDNESS = np.float32(4)  # Else a hundred features of geometry drown the category.


@dataclass(frozen=True, eq=False)
class Reader:
    track_format: TrackFormat
    physique: Physique
    categories: tuple[str, ...]
    scalers: tuple[Scaler, Scaler]  # The human's and the objects'.

    @cached_property
    def _hands(self) -> Bools:
        return hands_among(self.track_format.keypoints)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.categories)}

    @property
    def features(self) -> tuple[int, int]:
        return len(self.scalers[0].mean), len(self.scalers[1].mean) + len(self.categories)

    @property
    def measured_columns(self) -> list[Bools]:
        """Mark all but the features that tell what is unseen, which are known even of nothing."""
        tracks, times = self.track_format, len(LAGS_S) + 1
        points = len(tracks.keypoints) + 1
        nothing = Window(
            np.full((points, times, tracks.dimensions), np.nan),
            np.ones(points),
            np.full(tracks.human_features, np.nan),
            np.full((1, times, 2 * tracks.dimensions), np.nan),
            np.ones(1),
            np.full((1, tracks.object_features), np.nan),
        )
        human, objects = (np.isnan(x[0]) for x in self.describe(nothing))
        return [human, np.append(objects, np.ones(len(self.categories), bool))]

    @property
    def pose_columns(self) -> Bools:
        """Mark where the human's keypoints are."""
        count = len(self.track_format.keypoints) * self.track_format.dimensions
        return np.arange(self.features[0]) < count

    @property
    def layout_columns(self) -> Bools:
        """Mark an object's box and its category."""
        columns = np.arange(self.features[1])
        return (columns < 2 * self.track_format.dimensions) | (columns >= len(self.scalers[1].mean))

    def indices(self, categories: Iterable[str]) -> Ints:
        """A category that the model never saw is -1."""
        return np.array([self._indices.get(name, -1) for name in categories], dtype=int)

    def describe(self, window: Window) -> tuple[Floats, Floats]:
        return describe(window, self._hands, aim=self.track_format.any_skeleton)

    def read(self, window: Window, categories: Ints) -> tuple[Floats, Floats]:
        """Return the human's (..., 1, features) and the objects' (..., objects, features)."""
        human, objects = self.describe(window)
        one_hot = _LOUDNESS * (categories[..., None] == np.arange(len(self.categories)))
        objects = np.concatenate([self.scalers[1].apply(objects), one_hot], axis=-1)
        return self.scalers[0].apply(human), objects
