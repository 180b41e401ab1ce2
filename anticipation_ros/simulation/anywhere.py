"""Chores as any camera and any tracker might report them: what the shipped model learns from."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d

from anticipation_ros.core.arrays import Bools, Floats
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.simulation.chores import (
    DOOR,
    FIRST_THING,
    HANDS,
    HEAD,
    HELD,
    PLACE,
    SHUT_IN,
    TILT,
    Chores,
    do_chores,
)
from anticipation_ros.simulation.kitchen import ORIGIN_NS

_RATE_HZ = 10.0
_UP = np.array([0.0, 0.0, 1.0])


def _both(*joints: str) -> tuple[str, ...]:
    return tuple(f"{side}_{joint}" for joint in joints for side in ("left", "right"))


# Each kind of skeleton, and how often it is drawn. Legs tell nothing, and are left out.
SKELETONS = {
    ("nose", *_both("ear", "shoulder", "elbow", "wrist", "hip")): 0.2,
    ("nose", "neck", *_both("shoulder", "elbow", "wrist")): 0.15,
    ("head", "head_top", *_both("hand")): 0.35,
    ("head", *_both("shoulder", "hand")): 0.1,
    ("head", *_both("hand")): 0.08,
    _both("wrist"): 0.06,
    _both("hand"): 0.06,
}


def simulate_anywhere(seed: int, duration_s: float = 14.0) -> Recording:
    """Return a labelled run of at least `duration_s`. Its tracks are made only as they are read."""
    chores = do_chores(np.random.default_rng([seed, 0]), duration_s)
    return Recording(
        name=f"chores_{seed:04d}",
        person=f"simulated_{seed}",
        origin_ns=ORIGIN_NS,
        sub_activities=chores.sub_activities,
        affordances={str(row): segments for row, segments in enumerate(chores.affordances)},
        scenes=partial(_scenes, chores, seed),
    )


class _Camera:
    def __init__(self, chores: Chores, random: np.random.Generator) -> None:
        # Most cameras face the person or look from the side, and few from above or behind.
        around = random.choice([0, -1.3, 1.3, np.pi], p=[0.52, 0.22, 0.22, 0.04])
        around += random.normal(0, 0.35)
        down = random.uniform(0, 0.55) if random.random() < 0.9 else random.uniform(0.5, 1.1)
        level = np.array([np.sin(around), np.cos(around), 0])
        forward = -(level * np.cos(down) + _UP * np.sin(down))
        right = np.cross(forward, _UP) / np.cos(down)
        self.axes = np.array([right, np.cross(forward, right), forward])
        middle = chores.poses[:, :FIRST_THING, PLACE].mean(axis=(0, 1))
        self._place = middle - forward * random.uniform(1.3, 3.0)
        # Shares of the image are pixels that have been squeezed sideways.
        squeezed = random.random() < 0.15
        self.focal = np.array([random.uniform(0.55, 0.8), 1]) if squeezed else np.full(2, 525.0)

    def project(self, places: Floats) -> tuple[Floats, Floats]:
        """Return the places in the image, and the size of a metre there."""
        seen = (places - self._place) @ self.axes.T
        metre = self.focal / np.maximum(seen[..., 2:], 0.6)
        return seen[..., :2] * metre + self.focal * 0.55, metre


def _joints(poses: Floats, build: float, random: np.random.Generator) -> dict[str, Floats]:
    head = poses[:, HEAD, PLACE]
    ahead = poses[:, HANDS, PLACE].mean(axis=1) - head
    turn = gaussian_filter1d(np.arctan2(ahead[:, 0], np.abs(ahead[:, 1]) + 0.4), 3)
    forward = np.column_stack([np.sin(turn), np.cos(turn), 0 * turn]) * build
    right, up = np.cross(forward, _UP), _UP * build
    neck = head - 0.21 * up - 0.04 * forward
    joints = {"head": head, "nose": head + 0.09 * forward - 0.02 * up, "neck": neck}
    joints["head_top"] = head + up * 0.13 * random.lognormal(0, 0.12)
    for name, row, side in (("left", HANDS[0], -right), ("right", HANDS[1], right)):
        hand, shoulder = poses[:, row, PLACE], neck + 0.18 * side
        slack = 0.33**2 - np.square(hand - shoulder).sum(axis=1, keepdims=True) / 4
        elbow = (shoulder + hand) / 2 + np.sqrt(np.maximum(slack, 0)) * (
            0.4 * side - 0.7 * up - 0.5 * forward
        )
        joints |= {
            f"{name}_ear": head + 0.075 * side,
            f"{name}_shoulder": shoulder,
            f"{name}_elbow": elbow,
            f"{name}_wrist": hand + 0.24 * (elbow - hand),
            f"{name}_hand": hand,
            f"{name}_hip": neck - 0.5 * up + 0.1 * side - 0.05 * forward,
        }
    return joints


def _spells(random: np.random.Generator, steps: int, shares: Floats, usual_s: float) -> Bools:
    """Return (steps, columns): stretches that cover about the given share of each column."""
    covered = np.zeros((steps, len(shares)), bool)
    for column, count in enumerate(random.poisson(shares * steps / _RATE_HZ / usual_s)):
        for start in random.integers(0, steps, count):
            length = usual_s * _RATE_HZ * random.lognormal(-0.5, 1)
            covered[start : start + 1 + int(length), column] = True
    return covered


def _noise(random: np.random.Generator, shape: tuple[int, ...], jitter: float) -> Floats:
    """In metres: a tracker's jitter from frame to frame, and its slow drift."""
    drift = 3 * gaussian_filter1d(random.normal(0, 1, shape), 3, axis=0)
    return np.asarray(jitter * (random.normal(0, 1, shape) + drift * random.uniform(0, 2)))


def _keypoints(
    chores: Chores, poses: Floats, camera: _Camera, random: np.random.Generator
) -> tuple[tuple[str, ...], Floats]:
    names = list(SKELETONS)[random.choice(len(SKELETONS), p=list(SKELETONS.values()))]
    joints, steps = _joints(poses, chores.build, random), len(poses)
    points, metre = camera.project(np.stack([joints[name] for name in names], axis=1))
    points += metre * _noise(random, points.shape, 0.003 * random.lognormal(0, 0.7))
    hands = np.flatnonzero([name.endswith(("hand", "wrist")) for name in names])
    points[:, hands] += metre[:, hands] * _noise(random, (steps, 2, 2), random.uniform(0, 0.005))
    if random.random() < 0.15:  # The tracker mixes the hands up.
        mixed = _spells(random, steps, np.array([0.08]), 1.0)
        points[:, hands] = np.where(mixed[..., None], points[:, hands[::-1]], points[:, hands])
    shares = np.full(len(names), 0.015)
    shares[hands] = random.choice([0.01, 0.06, 0.2], 2)
    points[_spells(random, steps, shares, 0.5)] = np.nan
    # A hand is often lost behind a thing, or inside it.
    offsets = poses[:, HANDS, None, PLACE] - poses[:, None, FIRST_THING:, PLACE]
    behind = offsets @ camera.axes[2] > -chores.extents[:, 1] / 4
    across = np.abs(offsets @ camera.axes[:2].T) < chores.extents[:, ::2] / 2
    covered = (behind & across.all(axis=3)).any(axis=2) & _spells(random, steps, np.full(2, 0.6), 1)
    points[:, hands] = np.where(covered[..., None], np.nan, points[:, hands])
    if random.random() < 0.3:  # The idle hand is behind the body or under the counter.
        travel = np.abs(np.diff(poses[:, HANDS, PLACE], axis=0)).sum(axis=(0, 2))
        points[_spells(random, steps, np.array([0.9]), 4.0)[:, 0], hands[travel.argmin()]] = np.nan
    return names, points


def _boxes(
    poses: Floats, extents: Floats, camera: _Camera, random: np.random.Generator
) -> tuple[Floats, Floats]:
    things, (steps, count) = poses[:, FIRST_THING:], (len(poses), len(extents))
    cos, sin = np.abs(np.cos(things[..., TILT, None])), np.abs(np.sin(things[..., TILT, None]))
    turned = cos * extents + sin * extents[:, ::-1]
    turned[..., 1] = extents[:, 1]
    places = things[..., PLACE].copy()
    swung = things[..., DOOR] * extents[:, 0] * random.choice([0, random.uniform(0, 0.9)])
    turned[..., 1] += swung  # Some detectors count an open door into the box.
    places[..., 1] -= swung / 2
    centers, metre = camera.project(places)
    sizes = np.sqrt(np.square(turned) @ np.square(camera.axes[:2].T)) * 1.1 * metre
    # A hand hides a part of what it holds.
    hidden = sizes * things[..., HELD, None] * random.uniform(0, 0.35, (count, 2))
    centers += hidden * random.uniform(-0.5, 0.5, (count, 2))
    jitter = 0.002 * random.lognormal(0, 0.7)
    # Some trackers hold a resting object's box still, and none does so beside a hand.
    hands, _ = camera.project(poses[:, HANDS, PLACE])
    gaps = (np.abs(hands[:, :, None] - centers[:, None]) - sizes[:, None] / 2) / metre[:, None]
    touched = gaps.max(axis=3).min(axis=1)[..., None] < 0.04
    shaky = np.where(touched, random.uniform(1, 2.5), random.choice([0, 0.4, 1], count)[:, None])
    # An arm or a thing that passes in front cuts a piece off the box, which then seems to move.
    passing = gaussian_filter1d(1.0 * (gaps.max(axis=3).min(axis=1) < 0.1), 2, axis=0)[..., None]
    cut = np.clip(
        _noise(random, sizes.shape, 1) * 0.03 + random.uniform(-0.4, 0.4, (count, 2)), -0.5, 0.5
    )
    cut *= passing * sizes * (random.random((count, 1)) < 0.35)
    centers, hidden = centers + cut / 2, hidden + np.abs(cut) * (1 - things[..., HELD, None])
    centers += shaky * metre * _noise(random, centers.shape, jitter)
    sizes += shaky * metre * _noise(random, centers.shape, 1.5 * jitter) - hidden
    lost = _spells(random, steps, random.choice([0, 0, 0.03, 0.25], count), 1.0)
    lost |= _spells(random, steps, np.full(count, random.choice([0, 0.3])), 0.8) & touched[..., 0]
    lost |= (things[..., SHUT_IN] > 0.5) & (random.random() < 0.85)
    centers[lost] = np.nan
    return centers, np.maximum(sizes, 0.01 * metre)


def _scenes(chores: Chores, seed: int) -> Iterator[Scene]:
    random = np.random.default_rng([seed, 1])
    times_s = np.arange(0, chores.times_s[-1], 1 / _RATE_HZ)
    poses, camera = chores.at(times_s), _Camera(chores, random)
    names, points = _keypoints(chores, poses, camera, random)
    centers, sizes = _boxes(poses, chores.extents, camera, random)
    ids = np.array([str(row) for row in range(len(chores.extents))])
    # A tracker keeps listing what it has lost, and a detector does not.
    listed = ~np.isnan(centers[..., 0]) | (random.random() < 0.6)
    first = random.integers(0, 40) * (random.random() < 0.2)  # It may start in mid-movement.
    for step in range(first, len(times_s), 2 if random.random() < 0.08 else 1):
        stamp_ns, rows = ORIGIN_NS + to_ns(times_s[step]), listed[step]
        shown = tuple(ids[rows].tolist())
        boxes = centers[step, rows], sizes[step, rows], np.zeros((len(shown), 0))
        yield Scene(
            Human(stamp_ns, names, points[step], np.ones(len(names))),
            Objects(stamp_ns, shown, ("thing",) * len(shown), *boxes),
        )
