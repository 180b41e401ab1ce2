"""Turns windows of tracks into x: how the hands move, and how each object stands to them.

Hands are ranked by what they do and objects are described one by one, so neither order matters.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats
from anticipation_ros.models.interaction.tracking import LAGS_S, Window

_SPANS_S = np.append(np.diff(LAGS_S), 1).astype(np.float32)
_KNEE = np.float32(0.1)  # In body sizes, or those per second. Above it, features grow as a log.
_FAR = np.float32(1e6)
_AHEAD_S = np.array([0.25, 0.6], np.float32)
_CLIP = 6  # Standard deviations.
# Indices of a window's times.
_NOW, _MOMENT, _SECOND, _LONG, _SLOW = 0, 3, 5, 7, 8


class Scaler(NamedTuple):
    mean: Floats  # (features,)
    scale: Floats

    @classmethod
    def fit(cls, rows: Floats, least_scale: float = 1e-6) -> Scaler:
        known = np.ma.masked_invalid(rows.astype(float))
        mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        scale = np.where(spread > 1e-6, np.maximum(spread, least_scale), 1)
        return cls(mean.astype(np.float32), scale.astype(np.float32))

    def apply(self, x: Floats) -> Floats:
        """Standardise. What is unknown becomes the mean."""
        x = np.minimum(np.maximum((x - self.mean) / self.scale, -_CLIP), _CLIP)
        x[np.isnan(x)] = 0
        return x


def describe(window: Window, hands: Bools, aim: bool = False) -> tuple[Floats, Floats]:
    """Return the human's (..., 1, features) and the objects' (..., objects, features).

    `aim` adds where the hands are heading, for a model that cannot know the kitchen's habits.
    """
    dimensions = window.points.shape[-1]
    place = window.points[..., -1:, :, :]  # (..., 1, times, dimensions)
    busy, unseen_s = _busiest(window, hands)  # (..., 2, times, dimensions), (..., 2, 1)
    from_place = _length(busy - place)  # (..., 2, times)
    between = _length(busy[..., :1, :, :] - busy[..., 1:, :, :])
    motions = _motion(np.concatenate([busy, place], axis=-3))
    pose = window.points[..., :-1, :, :]
    human = [
        pose[..., _NOW, :],  # First, where `Reader.pose_columns` looks for it.
        *(busy[..., _NOW, :], from_place[..., :1], _rates(from_place), unseen_s),
        *(between[..., :1], _rates(between), motions),
        pose[..., _NOW, :] - pose[..., _MOMENT, :],
        pose[..., _NOW, :] - pose[..., _SLOW, :],
    ]
    rows = [part.reshape(*place.shape[:-2], part.shape[-2] * part.shape[-1]) for part in human]

    centers, sizes = window.boxes[..., :dimensions], window.boxes[..., dimensions:]
    reaches = busy[..., None, :, :, :] - centers[..., None, :, :]  # (..., objects, 2, times, dims)
    distances = _length(reaches)
    gaps = _length(np.maximum(np.abs(reaches) - sizes[..., None, :, :] / 2, 0))
    scores = np.fmin(distances[..., _NOW] + gaps[..., _NOW], _FAR)
    swapped = scores[..., 1:] < scores[..., :1]  # (..., objects, 1): the idle hand is nearer.
    near, far = _ranked(distances, swapped)
    near_gap, far_gap = _ranked(gaps, swapped)
    reach = np.where(swapped[..., None], reaches[..., 1, :, :], reaches[..., 0, :, :])
    sway = reach[..., :1, :] - reach[..., [2, _MOMENT, _SECOND], :]  # None, if it is being carried.
    rivals = scores - scores.min(axis=-2, keepdims=True, initial=_FAR)
    growth = sizes[..., :1, :] - sizes[..., [2, _MOMENT, _SECOND, _LONG, _SLOW], :]
    to_head = _length(centers - place)
    objects = [
        window.boxes[..., _NOW, :],  # First, where `Reader.layout_columns` looks for it.
        *(to_head[..., :1], _rates(to_head)[..., 1::2], _motion(centers)),
        *(3 * _flat(growth), window.boxes_unseen_s[..., None]),
        *(reach[..., _NOW, :], near[..., :1], _rates(near), near_gap[..., ::2]),
        *(3 * _flat(sway), 3 * _length(sway), far[..., :1], far_gap[..., :1]),
        *(_rates(far)[..., 1::2], swapped, np.minimum(rivals, 3), *_neighbour(centers, sizes)),
    ]
    if aim:
        objects += _aim(reaches, sizes, swapped)
    return _squash(rows, window.human_vector[..., None, :]), _squash(objects, window.object_vectors)


def _busiest(window: Window, hands: Bools) -> tuple[Floats, Floats]:
    """The two hands that moved most of late, and how long ago each was seen."""
    rows = np.flatnonzero(hands)
    points, unseen_s = window.points[..., rows, :, :], window.points_unseen_s[..., rows, None]
    if (missing := 2 - len(rows)) > 0:
        pad = [(0, 0)] * (points.ndim - 3) + [(0, missing), (0, 0)]
        points = np.pad(points, [*pad, (0, 0)], constant_values=np.nan)
        unseen_s = np.pad(unseen_s, pad, constant_values=np.nan)
    travel = _length(points[..., 1:_LONG, :] - points[..., : _LONG - 1, :]).sum(axis=-1)
    # Of two hands at rest, the one further from its centre is the busier.
    travel += 0.3 * _length(points[..., _NOW, :] - points[..., _SLOW, :])
    order = np.argsort(-travel, axis=-1, kind="stable")[..., :2, None]  # NaN sorts last.
    return np.take_along_axis(points, order[..., None], -3), np.take_along_axis(unseen_s, order, -2)


def _aim(reaches: Floats, sizes: Floats, swapped: Bools) -> list[Floats]:
    """For each hand: how straight it heads for each box, and its gap if it went on as it goes."""
    now = reaches[..., :1, :]  # (..., objects, 2, 1, dimensions)
    velocity = (now - reaches[..., 2:3, :]) / np.float32(LAGS_S[2])
    later = now + velocity * _AHEAD_S[:, None]
    gaps = _length(np.maximum(np.abs(later) - sizes[..., None, :1, :] / 2, 0))
    heading = -(now * velocity).sum(axis=-1) / (_length(now) * (_length(velocity) + 0.1) + 1e-3)
    nearest = np.fmin(np.fmin.reduce(gaps + _length(later) / 2, axis=-2), _FAR)
    rivals = nearest - nearest.min(axis=-2, keepdims=True, initial=_FAR)
    return [*_ranked(np.concatenate([gaps, heading / 4], axis=-1), swapped), np.minimum(rivals, 3)]


def _neighbour(centers: Floats, sizes: Floats) -> list[Floats]:
    """Where each object's nearest other object lies, how large it is, and how they overlap."""
    count, dimensions = centers.shape[-3], centers.shape[-1]
    now = centers[..., _NOW, :]
    if count < 2:
        return [np.full((*now.shape[:-1], 4 * dimensions + 1), np.nan, np.float32)]
    distances = _length(now[..., None, :, :] - now[..., None, :])  # (..., objects, objects)
    distances = np.fmin(distances + _FAR * np.eye(count, dtype=np.float32), _FAR)
    own = np.concatenate([now, centers[..., _MOMENT, :], sizes[..., _NOW, :]], axis=-1)
    other = np.take_along_axis(own, distances.argmin(axis=-1)[..., None], -2)
    other[distances.min(axis=-1) >= _FAR] = np.nan
    offset, before = other[..., :dimensions] - now, (other - own)[..., dimensions:-dimensions]
    size = other[..., -dimensions:]
    gap = np.abs(offset) - (size + own[..., -dimensions:]) / 2
    return [offset, size, gap, 3 * (offset - before), _length(offset)[..., None]]


def _motion(points: Floats) -> Floats:
    """Velocities and speeds between the lags, and the way from the slow average."""
    velocities = _rates(points.swapaxes(-1, -2))  # (..., dimensions, times - 1)
    return np.concatenate([_flat(velocities), _length(velocities.swapaxes(-1, -2))], axis=-1)


def _rates(values: Floats) -> Floats:
    changes = values[..., :-1] - values[..., 1:]
    changes[..., -1] = values[..., _NOW] - values[..., _SLOW]
    return np.asarray(changes / _SPANS_S)


def _ranked(values: Floats, swapped: Bools) -> tuple[Floats, Floats]:
    first, second = values[..., 0, :], values[..., 1, :]
    return np.where(swapped, second, first), np.where(swapped, first, second)


def _length(vectors: Floats) -> Floats:
    squares = np.square(vectors)
    # Adding the few columns by hand is several times faster than a reduction.
    total = squares[..., 0] + squares[..., 1]
    lengths: Floats = np.sqrt(total + squares[..., 2] if squares.shape[-1] == 3 else total)
    return lengths


def _flat(values: Floats) -> Floats:
    return values.reshape(*values.shape[:-2], values.shape[-2] * values.shape[-1])


def _squash(parts: list[Any], own: Floats) -> Floats:
    return np.concatenate([np.arcsinh(np.concatenate(parts, axis=-1) / _KNEE), own], axis=-1)
