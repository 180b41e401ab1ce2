"""Somebody does chores at some counter, in 3-D. No two runs share a body, a pace or an object.

Places are in metres: x runs along the counter, y from the person across it, and z up.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.timeline import Segment
from anticipation_ros.simulation.acting import joined_segments

# A pose has a row for the head, for each hand, then for each object. These are its columns.
HEAD, HANDS, FIRST_THING = 0, (1, 2), 3
PLACE, TILT, DOOR, HELD, SHUT_IN = slice(0, 3), 3, 4, 5, 6
_UP = np.array([0.0, 0.0, 1.0])
_ARM = 0.62


class Chores(NamedTuple):
    build: float  # The person's size, where 1 is usual.
    extents: Floats  # (objects, 3)
    times_s: Floats  # (keys,)
    poses: Floats  # (keys, rows, columns)
    bulges: Floats  # (keys, rows, 3): how far the way to each key swerves from the straight one.
    hurries: Floats  # (keys, rows): under 1, a movement is fastest early.
    sub_activities: tuple[Segment, ...]
    affordances: list[tuple[Segment, ...]]

    def at(self, times_s: Floats) -> Floats:
        """Return (times, rows, columns). Movements have the least jerk, as people's do."""
        key = np.minimum(np.searchsorted(self.times_s, times_s, "right"), len(self.times_s) - 1)
        share = (times_s - self.times_s[key - 1]) / (self.times_s[key] - self.times_s[key - 1])
        u = share[:, None, None] ** self.hurries[key, :, None]
        eased = u**3 * (10 - 15 * u + 6 * u**2)
        poses = (1 - eased) * self.poses[key - 1] + eased * self.poses[key]
        poses[..., PLACE] += self.bulges[key] * np.sin(np.pi * eased)
        return np.asarray(poses)


def do_chores(random: np.random.Generator, duration_s: float) -> Chores:
    actor = _Actor(random)
    actor.pause(actor.lasting(1.1, 0.5))
    while actor.times_s[-1] < duration_s:
        actor.next_chore()
    actor.pause(actor.lasting(1.5, 0.4))
    rows = range(FIRST_THING, len(actor.pose))
    return Chores(
        actor.build,
        actor.extents[FIRST_THING:],
        np.array(actor.times_s),
        np.array(actor.poses),
        np.array(actor.bulges),
        np.array(actor.hurries),
        joined_segments([(name, end_s) for name, _, end_s in actor.labels]),
        [
            joined_segments([(roles.get(row, "stationary"), end) for _, roles, end in actor.labels])
            for row in rows
        ],
    )


class _Actor:
    """Changes one pose bit by bit, and keeps a copy of it at the end of each movement."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random, self.uniform = random, random.uniform
        self.build, self.tempo = np.exp(random.normal(0, (0.07, 0.2))).tolist()
        self.counter_z = self.uniform(0.7, 1.0)
        seated = self.chance(0.15)
        self.head_z = self.counter_z + (0.48 if seated else self.uniform(0.58, 0.85)) * self.build
        self.lean, self.restless = self.uniform(0.1, 0.5), self.uniform(0, 1)
        self.dawdling = random.choice([0, 0.1, 0.5])
        self.favourite = int(random.choice(HANDS))
        self.two_handed = random.choice([0.05, 0.4, 0.9])
        self.rest_z = self.counter_z + (0.04 if seated else self.uniform(-0.15, 0.22))
        self.rest_y = self.uniform(0.05, 0.38)
        self._lay_out()
        self.stand = np.array([self.uniform(-0.15, 0.15), -self.uniform(0.15, 0.35), 0])
        if self.chance(0.3):  # They have yet to step up to the counter.
            self.stand += (self.uniform(-0.7, 0.7), -self.uniform(0, 0.6), 0)
        self.grips: dict[int, tuple[int, Floats]] = {}  # By hand: the object, and where on it.
        self.used: list[int] = []
        self.times_s: list[float] = []
        self.poses: list[Floats] = []
        self.bulges: list[Floats] = []
        self.hurries: list[Floats] = []
        self.labels: list[tuple[str, Mapping[int, str], float]] = []
        self._keep(0.0, self._rest(*HANDS))

    def chance(self, probability: float) -> bool:
        return bool(self.random.random() < probability)

    def lasting(self, usual_s: float, spread: float = 0.25) -> float:
        return float(usual_s * self.tempo * self.random.lognormal(0, spread))

    def _lay_out(self) -> None:
        random, count = self.random, self.random.choice([1, 2, 2, 3, 3, 4, 5])
        habits: list[Callable[[], None]] = [
            *(self.relocate, self.stack, self.unstack, self.pour, self.rub),
            *(self.consume, self.unpack, self.fetch, self.use_door),
        ]
        self.chores = habits
        self.odds = random.dirichlet(0.25 * np.array([1.3, 0.8, 0.8, 1.3, 0.6, 1, 0.6, 0.5, 1.8]))
        self.odds[-1] *= (has_door := self.odds[-1] > 0.2)
        self.odds /= self.odds.sum()
        count = random.choice([1, 1, 2, 3]) if has_door else count
        far = random.integers(0, 5)
        self.pose = np.zeros((FIRST_THING + count + has_door + far, 7))
        self.extents = np.exp(random.normal(np.log(0.17), 0.42, (len(self.pose), 3)))
        self.extents[:, 1] = self.extents[:, 0] * self.uniform(0.5, 1.1, len(self.pose))
        self.things = list(range(FIRST_THING, FIRST_THING + count))
        self.below: dict[int, int] = {}
        self.cabinet = int(FIRST_THING + count) if has_door else 0
        self.pose[:, PLACE] = 9
        if self.cabinet:
            self.extents[self.cabinet] = self.uniform((0.35, 0.3, 0.24), (0.6, 0.45, 0.42))
            self.pose[self.cabinet, PLACE] = self.uniform((-0.3, 0.3, 0), (0.3, 0.6, 0))
            self.pose[self.cabinet, 2] = self.counter_z + self.extents[self.cabinet, 2] / 2
        piled = self.odds[2] > 0.3
        if piled or self.odds[1] > 0.3:  # What is stacked is alike, and flat.
            self.extents[self.things] = self.uniform((0.15, 0.1, 0.04), (0.33, 0.22, 0.14))
        for thing in self.things:
            if piled and thing > FIRST_THING:
                self.pose[thing, PLACE], self.below[thing] = self._on(thing, thing - 1), thing - 1
            elif self.cabinet and thing == FIRST_THING and self.chance(0.4):
                self.pose[thing, PLACE], self.pose[thing, SHUT_IN] = self._inside(thing), 1
            else:
                self.pose[thing, PLACE] = self._free_spot(thing)
        for row in range(len(self.pose) - far, len(self.pose)):  # These stand about the room.
            angle, away = self.uniform(0, 2 * np.pi), self.uniform(0.8, 2.0)
            z = self.counter_z + self.uniform(-0.1, 0.5)
            self.pose[row, PLACE] = away * np.cos(angle), min(away * np.sin(angle), 0.6), z
            self.extents[row] *= 2.5 if self.chance(0.15) else 1

    def _free_spot(self, thing: int) -> Floats:
        spots = self.uniform((-0.55, 0.03, 0), (0.55, 0.42, 0), (6, 3))
        spots[:, 2] = self.counter_z + self.extents[thing, 2] / 2
        if self.chance(0.1):  # A shelf, or the floor.
            spots[:, 2] += self.random.choice([self.uniform(0.3, 0.8), -self.counter_z])
        room = np.abs(spots[:, None] - self.pose[FIRST_THING:, PLACE])
        room -= (self.extents[FIRST_THING:] + self.extents[thing]) / 2
        return np.asarray(spots[np.minimum(room.max(axis=2).min(axis=1), 0.04).argmax()])

    def _on(self, thing: int, other: int) -> Floats:
        height = (self.extents[thing, 2] + self.extents[other, 2]) / 2
        return np.asarray(self.pose[other, PLACE] + _UP * height + self._jitter(0.008))

    def _inside(self, thing: int) -> Floats:
        sunk = (self.extents[self.cabinet, 2] - self.extents[thing, 2]) / 2 - 0.04
        return np.asarray(self.pose[self.cabinet, PLACE] - _UP * sunk + self._jitter(0.02))

    def _jitter(self, metres: float) -> Floats:
        return self.random.normal(0, metres, 3)

    def _choose(self, *, among: list[int] | None = None) -> int:
        """What lies on top, and rather what has not been used, least of all just now."""
        free = [t for t in among or self.things if t not in self.below.values()] or self.things
        odds = np.array([0.12 if t in self.used else 1.0 for t in free])
        odds *= [0.2 if self.used[-1:] == [t] else 1 for t in free]
        odds *= [1e-6 if self.pose[t, SHUT_IN] else 1 for t in free]
        return int(self.random.choice(free, p=odds / odds.sum()))

    # Movements

    def _rest(self, *hands: int) -> dict[int, Floats]:
        return {
            hand: self.stand
            + np.array([0.17 * (2 * hand - 3), self.rest_y, self.rest_z])
            + self._jitter(0.04)
            for hand in hands
        }

    def _keep(self, seconds: float, targets: Mapping[int, Floats], arc: float = 0.0) -> None:
        """Move hands, with what they hold. The body follows, and so do the idle hands."""
        pose, before = self.pose, self.pose[:, PLACE].copy()
        bulges, hurries = np.zeros((len(pose), 3)), np.exp(self.random.normal(0, 0.2, len(pose)))
        working = {h: targets.get(h, before[h]) for h in HANDS if h in self.grips}
        head = self.stand + _UP * self.head_z
        if working:
            work = np.mean(list(working.values()), axis=0)
            away = (work - self.stand) * (1, 1, 0)
            step = away * max(0, 1 - 0.62 / (np.linalg.norm(away) + 1e-6))
            self.stand = self.stand + step
            head += step + (away - step - (0, 0.25, 0)) * self.lean
            stoop = max(0, self.head_z - work[2] - (_ARM + 0.2) * self.build)
            head += (away - step) * min(stoop, 0.6) - _UP * (stoop + 0.1 * self.lean * abs(away[0]))
        pose[HEAD, PLACE] = head + self._jitter(0.008)
        swerve = _UP * arc * self.uniform(0.2, 1.3) + self._jitter(arc / 3)
        hurry = self.uniform(0.62, 1.15)
        for hand in HANDS:
            if hand in targets:
                pose[hand, PLACE] = targets[hand]
                far = min(1.0, float(np.linalg.norm(targets[hand] - before[hand])) / 0.4)
                bulges[hand], hurries[hand] = swerve * far, hurry
            elif hand not in self.grips:
                (home,) = self._rest(hand).values()
                home[2] -= max(0, self.head_z - head[2]) * 0.4
                astray = np.linalg.norm(home - before[hand]) > 0.2
                share = self.uniform(0.1, 1) if astray else self.restless * self.uniform(0, 0.7)
                pose[hand, PLACE] += share * min(1, seconds / 0.7) * (home - before[hand])
        for hand, (thing, grip) in self.grips.items():
            if pose[thing, HELD] and hand in targets:
                pose[thing, PLACE] = pose[hand, PLACE] - grip
                bulges[thing], hurries[thing] = bulges[hand], hurries[hand]
        self.times_s.append(self.times_s[-1] + max(seconds, 0.05) if self.times_s else 0.0)
        self.poses.append(pose.copy())
        self.bulges.append(bulges)
        self.hurries.append(hurries)

    def _label(self, name: str, roles: Mapping[int, str], early_s: float = 0.0) -> None:
        """Label the time since the last label. What the other hand holds up counts as moved."""
        carried = {t: "movable" for t, _ in self.grips.values() if self.pose[t, HELD]}
        self.labels.append((name, carried | dict(roles), self.times_s[-1] - early_s))

    def _holding(self, thing: int) -> list[int]:
        return [hand for hand, (held, _) in self.grips.items() if held == thing]

    def _let_go(self, thing: int) -> None:
        self.pose[thing, HELD] = 0
        for hand in self._holding(thing):
            del self.grips[hand]

    def _reach(self, thing: int, hands: tuple[int, ...] = (), at: Floats | None = None) -> None:
        center, extent = self.pose[thing, PLACE], self.extents[thing]
        if not hands:
            nearer = HANDS[int(center[0] > self.stand[0])]
            both = self.chance(self.two_handed * min(1, extent[0] / 0.2)) and at is None
            hands = HANDS if both else (nearer if self.chance(0.5) else self.favourite,)
        for hand in hands:
            side = np.array([2 * hand - 3, 0, 0]) * (extent / 2 + 0.02)
            grip = side + self._jitter(0.015) + _UP * self.uniform(0, 0.5) * extent[2]
            if len(hands) == 1:
                grip = grip * self.uniform(0, 1) + extent * self.uniform(
                    (0, -0.3, 0.1), (0, 0.1, 0.6)
                )
            self.grips[hand] = thing, grip if at is None else at - center
        targets = {hand: center + self.grips[hand][1] for hand in hands}
        way = float(np.linalg.norm(targets[hands[0]] - self.pose[hands[0], PLACE]))
        self._keep(self.lasting(0.6 + 0.9 * way, 0.25), targets, 0.09)
        self._keep(self.lasting(0.08, 0.7), {})
        self._label("reaching", {thing: "reachable"})
        self.used.append(thing)

    def _carry(self, thing: int, place: Floats, seconds: float, arc: float = 0.0) -> None:
        self.pose[thing, HELD] = 1
        self.below.pop(thing, None)
        self._keep(seconds, {h: place + self.grips[h][1] for h in self._holding(thing)}, arc)

    def _move(self, thing: int, place: Floats) -> None:
        self._carry(thing, place, self.lasting(1.3), 0.05)
        self._label("moving", {})

    def _put(self, thing: int, place: Floats) -> None:
        seconds = self.lasting(1.2 + 1.4 * float(np.linalg.norm(place - self.pose[thing, PLACE])))
        self.pose[thing, TILT] = 0
        self._carry(thing, place, seconds, 0.14)
        self._label("moving", {}, early_s=seconds * self.uniform(0.3, 0.55))
        self._keep(self.lasting(0.35, 0.6), {})
        self._let_go(thing)
        self._label("placing", {thing: "placeable"})

    def _before_the_chest(self) -> Floats:
        return self.stand + np.array([0, 0.33, self.head_z - 0.48]) + self._jitter(0.07)

    def _twist(self, thing: int, name: str, role: str) -> None:
        """Work on the lid with the other hand."""
        hands = self._holding(thing)
        other = 3 - hands[0]
        lid = self.pose[thing, PLACE] + _UP * (self.extents[thing, 2] / 2 + 0.02)
        self.grips.pop(other, None)
        for stroke in range(self.random.integers(3, 9)):
            self.pose[thing, TILT] = abs(self.random.normal(0, 0.08))
            self._keep(self.lasting(0.4 if stroke else 0.7), {other: lid + self._jitter(0.018)})
        self._label(name, {thing: role})

    # Chores

    def next_chore(self) -> None:
        self.chores[self.random.choice(len(self.chores), p=self.odds)]()
        if self.chance(self.dawdling):
            self.pause(self.lasting(1.2, 0.7))

    def pause(self, seconds: float) -> None:
        end_s = self.times_s[-1] + seconds
        while (left_s := end_s - self.times_s[-1]) > 0.05:
            if self.chance(0.15):
                self.stand = self.stand + self.uniform((-0.3, -0.3, 0), (0.3, 0, 0))
            targets = self._rest(*HANDS) if self.chance(0.6) else {}
            if left_s > 1.5 and self.chance(0.3):  # A gesture, which is for no object.
                targets[self.favourite] = self._before_the_chest() + self._jitter(0.15)
            self._keep(min(max(left_s, 0.6), self.lasting(1.1)), targets, 0.03)
        self._label("null", {})

    def relocate(self) -> None:
        self._reach(thing := self._choose())
        if self.chance(0.3):
            self._move(thing, self._before_the_chest())
        self._put(thing, self._free_spot(thing))

    def stack(self) -> None:
        tops = [t for t in self.things if t not in self.below.values()]
        top = next((t for t in tops if t in self.below), tops[0])
        if not (loose := [t for t in tops if t != top]):
            return self.unstack()
        self._reach(thing := self._choose(among=loose))
        self._put(thing, self._on(thing, top))
        self.below[thing] = top
        return None

    def unstack(self) -> None:
        self._reach(thing := self._choose(among=list(self.below)))
        self._put(thing, self._free_spot(thing))

    def fetch(self) -> None:
        """Pick a thing up, and stand or walk about with it."""
        self._reach(thing := self._choose())
        for _ in range(self.random.integers(1, 4)):
            self.stand = self.stand + self.uniform((-0.3, -0.3, 0), (0.3, 0.05, 0))
            self._move(thing, self._before_the_chest())
        self._put(thing, self._free_spot(thing))

    def _target_beside(self, thing: int) -> tuple[int, Floats]:
        target = next((t for t in self.things if t != thing), 0)
        return target, self._on(thing, target) if target else self._free_spot(thing)

    def pour(self) -> None:
        thing = self._choose(among=self.things[1:])
        home, lidded = self.pose[thing, PLACE].copy(), self.chance(0.3)
        self._reach(thing)
        if lidded:
            if self.chance(0.5):
                self._move(thing, self._before_the_chest())
            self._twist(thing, "opening", "openable")
        target, above = self._target_beside(thing)
        above += (np.sign(home[0] - above[0]) * self.uniform(0.05, 0.15), 0, self.uniform(0, 0.1))
        self._move(thing, above)
        for _ in range(self.random.integers(2, 5)):
            self.pose[thing, TILT] = self.uniform(1.1, 2.0)
            self._carry(thing, above + self._jitter(0.015), self.lasting(0.9))
        self._label("pouring", {thing: "pourable", target: "pourto"})
        if lidded and self.chance(0.5):
            self.pose[thing, TILT] = 0
            self._move(thing, self._before_the_chest())
            self._twist(thing, "closing", "closeable")
        self._put(thing, home + self._jitter(0.02) * (1, 1, 0))

    def rub(self, place: Floats | None = None) -> None:
        """Stir, cut or wipe."""
        self._reach(thing := self._choose(among=self.things[1:]), (self.favourite,))
        home = self.pose[thing, PLACE].copy()
        place = self._target_beside(thing)[1] if place is None else place
        self._move(thing, place)
        stroke, stroke_s = self._jitter(0.04), self.lasting(0.35)
        for index in range(self.random.integers(5, 14)):
            self._carry(thing, place + stroke * (-1) ** index + self._jitter(0.01), stroke_s)
        self._label("moving", {})
        self._put(thing, home)

    def _to_the_mouth(self) -> Floats:
        return self.stand + np.array([0, 0.13, self.head_z - 0.11]) + self._jitter(0.02)

    def consume(self) -> None:
        self._reach(thing := self._choose(), (self.favourite,))
        home = self.pose[thing, PLACE].copy()
        for sip in range(self.random.integers(1, 3)):
            if sip:
                self._move(thing, self._before_the_chest())
            self._move(thing, self._to_the_mouth())
            self.pose[thing, TILT] = self.uniform(0, 1.2)
            self._carry(thing, self._to_the_mouth(), self.lasting(1.6))
            self.pose[thing, TILT] = 0
        self._put(thing, home + self._jitter(0.02) * (1, 1, 0))

    def unpack(self) -> None:
        """Open a thing where it stands, and perhaps eat from it."""
        self._reach(thing := self._choose())
        if self.chance(0.5):
            self._carry(thing, self.pose[thing, PLACE] + self._jitter(0.03) + _UP * 0.05, 0.6)
        self._twist(thing, "opening", "openable")
        if self.pose[thing, HELD]:
            self._put(thing, self.pose[thing, PLACE] - _UP * 0.05)
        self._let_go(thing)
        for _ in range(self.random.choice([0, 1, 1, 2])):
            self._reach(thing, (self.favourite,))
            self._keep(self.lasting(0.4), {})
            self._let_go(thing)
            for _ in range(2):
                self._keep(self.lasting(1.1), {self.favourite: self._to_the_mouth()})
            self._label("moving", {})

    def _swing(self, name: str, role: str, door: float) -> None:
        center, (width, depth, _) = self.pose[self.cabinet, PLACE], self.extents[self.cabinet]
        side = 2 * self.favourite - 3
        hinge = center + np.array([-side * width / 2, -depth / 2, 0])

        def handle(opened: float) -> Floats:
            angle = opened * 1.6
            return np.asarray(
                hinge + 0.8 * width * np.array([side * np.cos(angle), -np.sin(angle), 0])
            )

        start = handle(self.pose[self.cabinet, DOOR]) + self._jitter(0.03)
        self._reach(self.cabinet, at=start)
        (hand,) = self._holding(self.cabinet)
        self._keep(self.lasting(0.3, 0.6), {})
        self.pose[self.cabinet, DOOR] = door
        inside = np.abs(self.pose[:, PLACE] - center).max(axis=1) < depth / 2
        self.pose[self.things, SHUT_IN] = inside[self.things] * (1 - door)
        self._keep(self.lasting(1.7), {hand: handle(door) + self._jitter(0.03)})
        self.bulges[-1][hand] = handle(0.5) - (handle(0) + handle(1)) / 2
        self._keep(self.lasting(0.2, 0.5), {})
        self._let_go(self.cabinet)
        self._label(name, {self.cabinet: role})

    def use_door(self) -> None:
        """Open a cupboard or an oven, take a thing out, put one in or wipe it, and close it."""
        stored = [thing for thing in self.things if self.pose[thing, SHUT_IN]]
        self._swing("opening", "openable", 1.0)
        if stored:
            self._reach(thing := self._choose(among=stored))
            self._put(thing, self._free_spot(thing))
        elif self.chance(0.4):
            self.rub(self._inside(self.things[0]))
        else:
            self._reach(thing := self._choose())
            self._put(thing, self._inside(thing))
        self._swing("closing", "closeable", 0.0)
        self.pause(self.lasting(1.5, 0.4))
