"""Keeps the recent past of the person and of each object, and cuts a window from it."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.any_body import AnyBody
from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.body import Body, Physique
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.limits import MAX_OBJECTS
from anticipation_ros.core.scene import Objects, Scene, TrackFormat

RATE_HZ = 10.0
LAGS_S = np.array([0, 0.1, 0.2, 0.4, 0.7, 1.0, 1.5, 2.5])
LONGEST_GAP_S = 3.0  # After a longer one, the past is forgotten.
GONE_AFTER_S = 2.0  # An id that is not listed for so long is freed.
_ROWS = 32  # Cover the longest lag at RATE_HZ.
_SLOW_S = 8.0
# An object that moves further than this has taken another's id. In body sizes.
_JUMP, _JUMP_PER_S = 0.3, 4.0


class Window(NamedTuple):
    """A scene's past, from the person's place and in body sizes. NaN: never seen.

    `times` are those of LAGS_S, then a slow average. Leading axes may be added to every field.
    """

    points: Floats  # (keypoints + 1, times, dimensions). The last is the person's place.
    points_unseen_s: Floats  # (keypoints + 1,)
    human_vector: Floats  # (size,)
    boxes: Floats  # (objects, times, 2 * dimensions): the centre, then the size.
    boxes_unseen_s: Floats  # (objects,)
    object_vectors: Floats  # (objects, size)


class Track(NamedTuple):
    """One life of an id. A jump or a change of category starts another."""

    serial: int
    id: str
    category: str


class _Trails:
    """The recent values of some points. What is not seen stays where it last was."""

    def __init__(self, points: int, size: int) -> None:
        self._values = np.full((_ROWS, points, size), np.nan)  # The newest is last.
        self._slow = np.full((points, size), np.nan)
        self.seen_s = np.full(points, -np.inf)

    @property
    def latest(self) -> Floats:
        return np.asarray(self._values[-1])

    def rearrange(self, sources: Ints) -> None:
        """Put the points in a new order, where -1 is a new point."""
        blank = np.full((_ROWS, 1, self._slow.shape[1]), np.nan)
        self._values = np.concatenate([self._values, blank], axis=1)[:, sources]
        self._slow = np.concatenate([self._slow, blank[0]])[sources]
        self.seen_s = np.append(self.seen_s, -np.inf)[sources]

    def push(self, times_s: Floats, values: Floats) -> None:
        seen, rows = ~np.isnan(values[:, 0]), self._values
        rows[:-1] = rows[1:]
        np.copyto(rows[-1], values, where=seen[:, None])
        for point in (seen & (self.seen_s < times_s[-2])).nonzero()[0]:
            if np.isinf(self.seen_s[point]):
                rows[:, point] = self._slow[point] = values[point]
            else:  # It is back: spread its move over the time for which it was lost.
                share = np.interp(times_s, (self.seen_s[point], times_s[-1]), (0, 1))[:-1, None]
                rows[:-1, point] += share * (values[point] - rows[-2, point])
        self.seen_s[seen] = times_s[-1]
        middle = (rows[-1] + rows[-2]) / 2
        self._slow -= (middle - self._slow) * np.expm1((times_s[-2] - times_s[-1]) / _SLOW_S)

    def lagged(self, before: Ints, share: Floats) -> Floats:
        """Return (points, times, size), read between the rows `before` and those after them."""
        earlier, later = self._values.take(before, 0), self._values.take(before + 1, 0)
        values = earlier + share[:, None, None] * (later - earlier)
        return np.concatenate([values, self._slow[None]]).swapaxes(0, 1)


class Tracker:
    """Takes scenes at RATE_HZ or slower. Windows are read at fixed lags, so the rate drops out."""

    def __init__(self, track_format: TrackFormat, physique: Physique) -> None:
        self._format, self._physique = track_format, physique
        self._serials = count()
        self._forget(0)
        self._last_ns: int | None = None
        self.sees_someone = False  # By a keypoint that the model knows, or by their own vector.

    def _forget(self, stamp_ns: int) -> None:
        dimensions = self._format.dimensions
        self._body = AnyBody() if self._format.any_skeleton else Body(self._format, self._physique)
        self._origin_ns = stamp_ns
        self._times_s = np.arange(-_ROWS, 0) / RATE_HZ
        self._points = _Trails(len(self._format.keypoints) + 1, dimensions)
        self._boxes = _Trails(0, 2 * dimensions)
        self._listed_s: dict[str, float] = {}
        self.tracks: tuple[Track, ...] = ()  # The scene's objects in its order, then lost ones.

    @property
    def last_boxes(self) -> Floats:
        """(tracks, 2 * dimensions), in the tracker's units."""
        return self._boxes.latest

    def follow(self, scene: Scene) -> Window:
        if self._last_ns is None or not 0 < to_s(scene.stamp_ns - self._last_ns) <= LONGEST_GAP_S:
            self._forget(scene.stamp_ns)
        self._last_ns, now_s = scene.stamp_ns, to_s(scene.stamp_ns - self._origin_ns)
        self._times_s = np.concatenate([self._times_s[1:], [now_s]])
        points, place, size = self._body.follow(scene)
        self._points.push(self._times_s, np.concatenate([points, place[None]]))
        boxes, vectors = self._match(scene.objects, now_s, size)
        self._boxes.push(self._times_s, boxes)

        position = np.interp(now_s - LAGS_S, self._times_s, np.arange(_ROWS))
        before = np.minimum(position.astype(int), _ROWS - 2)
        lags = before, position - before
        own = scene.human.features[: self._format.human_features]
        self.sees_someone = not (np.isnan(points).all() and np.isnan(own).all())
        window = (
            _bounded((self._points.lagged(*lags) - place) / size),
            np.minimum(now_s - self._points.seen_s, LONGEST_GAP_S),
            own if self.sees_someone else np.full(self._format.human_features, np.nan),
            _bounded((self._boxes.lagged(*lags) - np.concatenate([place, 0 * place])) / size),
            np.minimum(now_s - self._boxes.seen_s, LONGEST_GAP_S),
            vectors,
        )
        return Window(*(part.astype(np.float32) for part in window))

    def _match(self, objects: Objects, now_s: float, size: float) -> tuple[Floats, Floats]:
        """Line the tracks up with the scene's objects. Return each track's box and own vector."""
        self._listed_s.update(dict.fromkeys(objects.ids, now_s))
        rows = {track.id: row for row, track in enumerate(self.tracks)}
        sources = [rows.pop(name, -1) for name in objects.ids]
        lost = [row for name, row in rows.items() if now_s - self._listed_s[name] <= GONE_AFTER_S]
        lost = lost[: MAX_OBJECTS - len(sources)]
        listed, dimensions = len(sources), self._format.dimensions
        boxes = np.full((listed + len(lost), 2 * dimensions), np.nan)
        vectors = np.full((len(boxes), self._format.object_features), np.nan)
        if listed:
            sizes = np.fmax(objects.sizes, 0)  # A box in 3-D may come without a depth.
            given = np.concatenate([objects.centers, sizes], axis=1)
            np.copyto(boxes[:listed], given, where=objects.seen[:, None])
            vectors[:listed] = objects.features[:, : self._format.object_features]
        if listed and self.tracks:
            old = np.array(sources)
            moves = np.abs(boxes[:listed] - self._boxes.latest[old])[:, :dimensions].max(axis=1)
            reach = size * (_JUMP + _JUMP_PER_S * (now_s - self._boxes.seen_s[old]))
            # A large box's centre also shifts when a part of it is hidden, or a door opens.
            jumps = moves > np.maximum(reach, boxes[:listed, dimensions:].max(axis=1) / 2)
            sources = [
                -1 if jump or self.tracks[row].category != category else row
                for row, jump, category in zip(
                    sources, jumps.tolist(), objects.categories, strict=True
                )
            ]
        if sources + lost != list(range(len(self.tracks))):
            self._boxes.rearrange(np.array(sources + lost, dtype=int))
            current = [
                self.tracks[row] if row >= 0 else Track(next(self._serials), name, category)
                for row, name, category in zip(
                    sources, objects.ids, objects.categories, strict=True
                )
            ]
            self.tracks = (*current, *(self.tracks[row] for row in lost))
            self._listed_s = {track.id: self._listed_s[track.id] for track in self.tracks}
        return boxes, vectors


def _bounded(body_sizes: Floats) -> Floats:
    """Keep the squares of absurd distances within float32."""
    return np.asarray(np.minimum(np.maximum(body_sizes, -1e4), 1e4))
