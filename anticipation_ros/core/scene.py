"""What trackers see: a person and objects. NaN marks what is not seen."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, freeze
from anticipation_ros.core.errors import InputError, MismatchError
from anticipation_ros.core.joints import joints_among
from anticipation_ros.core.limits import MAX_FEATURES, MAX_KEYPOINTS, MAX_NAME_LENGTH, MAX_OBJECTS

_FARTHEST = 1e9  # Beyond any pixel or metre, and safe to square in float32.


@dataclass(frozen=True, eq=False)
class Human:
    stamp_ns: int
    names: tuple[str, ...]
    positions: Floats  # (keypoints, 2 or 3)
    confidence: Floats  # (keypoints,)
    features: Floats = field(default_factory=lambda: np.zeros(0))  # (size,)
    frame_id: str = ""
    others: int = 0  # How many more people the tracker sees.

    def __post_init__(self) -> None:
        _check_names(self.names, "keypoint", MAX_KEYPOINTS)
        _check_coordinates(freeze(self, "positions", len(self.names), None))
        freeze(self, "confidence", len(self.names))
        _check_features(freeze(self, "features", None))

    @cached_property
    def seen(self) -> Bools:
        """(keypoints,)"""
        return np.asarray((self.confidence > 0) & ~np.isnan(self.positions).any(axis=1))

    @cached_property
    def present(self) -> bool:
        return bool(np.count_nonzero(self.seen) or not np.isnan(self.features).all())


@dataclass(frozen=True, eq=False)
class Objects:
    stamp_ns: int
    ids: tuple[str, ...]
    categories: tuple[str, ...]
    centers: Floats  # (objects, 2 or 3)
    sizes: Floats  # (objects, 2 or 3)
    features: Floats  # (objects, size), where the size may be 0
    frame_id: str = ""

    def __post_init__(self) -> None:
        count = len(self.ids)
        _check_names(self.ids, "object", MAX_OBJECTS)
        if len(self.categories) != count or _too_long(self.categories):
            raise InputError(
                f"each object needs a category of at most {MAX_NAME_LENGTH} characters"
            )
        _check_coordinates(freeze(self, "centers", count, None))
        _check_coordinates(freeze(self, "sizes", *self.centers.shape))
        _check_features(freeze(self, "features", count, None))

    @classmethod
    def none(cls, stamp_ns: int, dimensions: int) -> Objects:
        nowhere = np.zeros((0, dimensions))
        return cls(stamp_ns, (), (), nowhere, nowhere, np.zeros((0, 0)))

    @cached_property
    def seen(self) -> Bools:
        """(objects,)"""
        return np.asarray((self.sizes[:, :2] > 0).all(axis=1) & ~np.isnan(self.centers).any(axis=1))


class Scene(NamedTuple):
    """A person, with the objects seen at about the same time."""

    human: Human
    objects: Objects

    @property
    def stamp_ns(self) -> int:
        return self.human.stamp_ns


@dataclass(frozen=True)
class TrackFormat:
    """The kind of tracks that a model was trained on."""

    dimensions: int
    keypoints: tuple[str, ...]
    human_features: int = 0
    object_features: int = 0
    any_skeleton: bool = False  # It needs only a hand, by any name, and reads no feature vectors.

    def rows_among(self, names: tuple[str, ...]) -> tuple[int, ...]:
        """Find each keypoint by its name, or else as the same joint under another. -1: absent."""
        return _rows(self.keypoints, names)

    def check(self, track: Human | Objects) -> None:
        """Refuse a track of another kind. Missing or extra keypoints are ordinary input."""
        if isinstance(track, Human):
            what, points, size = "person", track.positions, self.human_features
            if track.names and self.keypoints and max(self.rows_among(track.names)) < 0:
                wanted = f"was trained on {', '.join(self.keypoints)}"
                raise MismatchError(
                    f"the keypoints are named {', '.join(track.names[:5])}, "
                    f"but the model {'needs a hand or a wrist' if self.any_skeleton else wanted}"
                )
        else:
            what, points, size = "objects", track.centers, self.object_features
        if len(points) and points.shape[1] != self.dimensions:
            raise MismatchError(
                f"the {what} came in {points.shape[1]}-D, "
                f"but the model was trained on {self.dimensions}-D"
            )
        shown = track.present if isinstance(track, Human) else track.ids
        if track.features.shape[-1] != size and shown and not self.any_skeleton:
            raise MismatchError(
                f"the {what} came with {track.features.shape[-1]} features, "
                f"but the model was trained on {size}"
            )


@lru_cache(64)
def _rows(keypoints: tuple[str, ...], names: tuple[str, ...]) -> tuple[int, ...]:
    theirs = joints_among(names)
    alike = {index: theirs.get(joint, -1) for joint, index in joints_among(keypoints).items()}
    # A keypoint that the model knows by name stands for no other.
    spare = {index: row for index, row in alike.items() if row >= 0 and names[row] not in keypoints}
    return tuple(
        names.index(name) if name in names else spare.get(index, -1)
        for index, name in enumerate(keypoints)
    )


def in_3d(points: Floats) -> list[tuple[float, ...]]:
    """Return each row as x, y, z, the way that messages hold them: z is 0 in 2-D."""
    return [(*row, 0.0)[:3] for row in points.tolist()]


def _too_long(names: tuple[str, ...]) -> bool:
    return max(map(len, names), default=0) > MAX_NAME_LENGTH


def _absurd(values: Floats) -> bool:
    # On a small array, counting takes a fraction of the time of `any`.
    return bool(values.size and np.count_nonzero(np.abs(values) > _FARTHEST))


def _check_names(names: tuple[str, ...], what: str, limit: int) -> None:
    if len(names) > limit:
        raise InputError(f"there are {len(names)} {what}s, and the limit is {limit}")
    if _too_long(names):
        raise InputError(f"{what} names may have at most {MAX_NAME_LENGTH} characters")
    if len(set(names)) != len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"the {what} {twice!r} is listed twice")


def _check_coordinates(points: Floats) -> None:
    if points.shape[1] not in (2, 3):
        raise InputError(f"tracks must have 2 or 3 dimensions, not {points.shape[1]}")
    if _absurd(points):
        raise InputError("a coordinate is infinite or absurdly large")


def _check_features(features: Floats) -> None:
    if features.shape[-1] > MAX_FEATURES:
        raise InputError(
            f"there are {features.shape[-1]} features, and the limit is {MAX_FEATURES}"
        )
    if _absurd(features):
        raise InputError("a feature is infinite or absurdly large")
