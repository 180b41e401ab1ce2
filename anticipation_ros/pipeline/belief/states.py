"""The belief's states, and how mass moves between them.

A state is (phase, lane, task, column). Lane 0 is the session that is published, and lane 1 a run
that has begun since. Each state keeps the likeliest past that leads to it, and what follows
depends on that past: this is per-survivor processing (Raheli, Polydoros and Tzou 1995).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.pipeline.belief.past import Past
from anticipation_ros.pipeline.belief.transitions import PHASES, Transitions

TINY = 1e-30
_NEGLIGIBLE = 1e-9  # Of the heaviest origin's mass.


class States(NamedTuple):
    """Arrays of (PHASES, 2, T, C). They are never changed, so old ones serve as checkpoints."""

    mass: Floats
    best: Floats  # The mass of the likeliest past alone.
    pasts: NDArray[Any]

    @classmethod
    def start(cls, model: Transitions) -> States:
        mass = np.zeros((PHASES, 2, *model.first.shape))
        mass[0, 0, :, model.idle] = model.task_shares
        return cls(mass, mass, np.full(mass.shape, Past(model.start, 0.0), object))

    def weighed(self, factors: Floats | Bools | float) -> States:
        return States(self.mass * factors, self.best * factors, self.pasts)

    def normalised(self) -> States:
        return States(
            self.mass / self.mass.sum() + TINY, self.best / self.best.max() + TINY, self.pasts
        )

    def likeliest_past(self, column: int) -> Past:
        """Of the published session, with that activity under way."""
        past: Past = self.pasts[:, 0, :, column].flat[self.best[:, 0, :, column].argmax()]
        return past

    def joined_by(self, *arrivals: States, phases: slice | int = 0) -> States:
        """Add mass to some phases. A past that arrives replaces a less likely one."""
        mass, best, pasts = (array.copy() for array in self)
        for each in arrivals:
            np.copyto(pasts[phases], each.pasts, where=each.best > best[phases])
            np.maximum(best[phases], each.best, out=best[phases])
            mass[phases] += each.mass
        return States(mass, best, pasts)


class Origins(NamedTuple):
    """The M heaviest (lane, task, column) whose activity ends, each with its likeliest past."""

    cells: Ints  # (M,): flat places in (2, T, C)
    mass: Floats  # (M,)
    best: Floats  # (M,)
    before: list[Past]
    ended: list[Past]  # With the activity added.
    rows: Floats  # (M, C): what follows

    @classmethod
    def of(cls, model: Transitions, ending: States, at_s: float, most: int) -> Origins:
        masses, bests, pasts = (array.reshape(PHASES, -1) for array in ending)
        mass = masses.sum(axis=0)
        cells = np.flatnonzero(mass >= _NEGLIGIBLE * mass.max())
        if len(cells) > most:
            cells = np.sort(cells[np.argpartition(-mass[cells], most)[:most]])
        phases = bests[:, cells].argmax(axis=0)
        before = pasts[phases, cells].tolist()
        tasks, columns = (a.tolist() for a in np.divmod(cells % model.first.size, model.over + 1))
        contexts = (past.context for past in before)
        rows, after = model.rows(list(zip(tasks, contexts, columns, strict=True)))
        ended = [
            Past(context, at_s, past, model.name(column))
            for context, past, column in zip(after, before, columns, strict=True)
        ]
        return cls(cells, mass[cells], bests[phases, cells], before, ended, rows)

    def arrivals(self, model: Transitions, rows: Floats) -> States:
        """Return (2, T, C): where the mass goes within its lane and task, by (M, C) shares."""
        shape, width = (2, *model.first.shape), model.over + 1
        groups = self.cells // width  # Rising.
        firsts = np.concatenate([[True], groups[1:] != groups[:-1]]).nonzero()[0]
        filled = groups[firsts]
        mass, best = np.zeros((2, shape[0] * shape[1], width))
        mass[filled] = np.add.reduceat(self.mass[:, None] * rows, firsts)
        scores = self.best[:, None] * rows
        best[filled] = np.maximum.reduceat(scores, firsts)
        places = np.arange(len(groups))[:, None] * (scores == best[groups])
        winners = np.zeros(mass.shape, int)
        winners[filled] = np.maximum.reduceat(places, firsts)
        pasts = np.fromiter(self.ended, object).take(winners)
        return States(mass.reshape(shape), best.reshape(shape), pasts.reshape(shape))

    def anew(self, shares: Floats, first: Floats, start: Past) -> States:
        """Return (2, T, C): a new run, which (M,) shares of the origins begin as `first` says."""
        mass, best = np.zeros((2, 2, *first.shape))
        mass[1], best[1] = (self.mass @ shares) * first, (self.best * shares).max() * first
        return States(mass, best, np.array(start, object))
