"""The belief after some frames and events. Each gives a new one, and leaves the old as it was."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.evidence import LONG_GAP_S, Evidence, Readout
from anticipation_ros.core.observations import EventKind
from anticipation_ros.pipeline.belief import moves
from anticipation_ros.pipeline.belief.past import Past
from anticipation_ros.pipeline.belief.readout import Label, pooled
from anticipation_ros.pipeline.belief.states import States
from anticipation_ros.pipeline.belief.transitions import Transitions

_MOST_LOOK_S = 0.5  # However long a frame stands, it is evidence for no longer.
_GONE_S = 1200.0  # A silence of this length is as likely as not the end of the run.
_SURE = 0.9  # A new run becomes the session at this probability...
_SURE_FOR_S = 3.0  # ...once frames have kept it so for this long.
_MOST_WAYS = 10.0  # A new run counts as at most this many times its likeliest account.
_OVER = 0.75


@dataclass(frozen=True, eq=False)
class Belief:
    """Times are seconds from the first frame or event."""

    model: Transitions
    readout: Readout
    absent_s: float  # By how much a stated step may outlast its longest usual length.
    states: States
    start_s: float = 0.0  # Of the session.
    heard_s: float = 0.0  # The time of the newest evidence.
    frame_s: float | None = None  # That of the newest frame that was not blind.
    blind: bool = False
    label: Label | None = None  # None: no frame has been weighed since the last fact.
    shown: Past | None = None  # What was published before `label`, as far as that goes back.
    seen: int | None = None  # What the newest frame looked most like.
    stated: int | None = None  # The activity that an event put under way, while it lasts.
    overruled: int | None = None  # What frames looked like then. They count again once they change.
    anew_since_s: float | None = None
    over_since_s: float | None = None

    @classmethod
    def start(cls, model: Transitions, readout: Readout, absent_s: float) -> Belief:
        return cls(model, readout, absent_s, States.start(model))

    @cached_property
    def marginal(self) -> Floats:
        """(A,): the probability of each activity. The task being over counts as rest."""
        columns = self.states.mass.reshape(-1, self.model.over + 1).sum(axis=0)
        columns[self.model.rest if self.stated is None else self.model.idle] += columns[-1]
        return np.asarray(columns[:-1])

    @property
    def probabilities(self) -> Floats:
        """(A,): as they are published."""
        return self.label.probabilities if self.label else self.marginal

    def unknown_from_s(self, now_s: float) -> float | None:
        """Since when nothing tells what is under way, if that is so."""
        if self.stated is None:
            return self.heard_s if self.blind else None
        if self.stated >= self.model.idle or (self.frame_s is not None and not self.blind):
            return None
        lapse_s = self.heard_s + self.absent_s + float(self.model.longest_s[:, self.stated].max())
        return lapse_s if now_s > lapse_s else None

    def after_frame(self, evidence: Evidence, now_s: float, *, progress: bool = True) -> Belief:
        """The evidence's arrays follow the model's vocabulary."""
        if evidence.blind:
            return self if self.blind else replace(self, blind=True)
        if evidence.per_second is None:
            return self if self.frame_s is None or self.blind else self._unmoved(now_s)
        model, states, stated = self.model, self.states, self.stated
        seen = int(evidence.per_second.argmax())
        if seen == self.overruled:
            return self._unmoved(now_s)
        elapsed_s, label = now_s - max(self.frame_s or 0.0, self.heard_s), self.label
        afresh = self.blind or self.frame_s is None or elapsed_s > LONG_GAP_S
        if afresh and (stated is None or self.unknown_from_s(now_s) is not None):
            if self.frame_s is not None or self.blind:
                states = moves.interrupted(model, states, self.heard_s)
            states = moves.resumed(model, states, now_s, _gone(now_s - self.heard_s))
            elapsed_s, label, stated = _MOST_LOOK_S, None, None
        elif progress:
            elapsed_s = min(elapsed_s, LONG_GAP_S)
            states = moves.flowed(model, states, elapsed_s, now_s - elapsed_s / 2)

        look_s = min(elapsed_s, _MOST_LOOK_S)
        fits = np.exp((evidence.per_second - evidence.per_second[seen]) * look_s)
        fits = np.concatenate([fits, [max(fits[model.rest], fits[model.idle])]])
        if evidence.in_view is not None:
            fits = np.exp(model.marks @ evidence.in_view * look_s)[:, None] * fits
        states = states.weighed(fits).normalised()
        belief = replace(
            self,
            states=states,
            heard_s=now_s,
            frame_s=now_s,
            blind=False,
            seen=seen,
            stated=stated,
            overruled=None,
        )
        marginal = belief.marginal
        if stated is not None and marginal[stated] < 0.5:
            stated = None
        # While a fact holds, a network's own memory has no say.
        said = marginal if stated is not None else pooled(marginal, evidence.instant, self.readout)
        new = Label.after(label, said, marginal, look_s, self.readout.patience_s)
        belief = belief._settled(now_s, _SURE_FOR_S, label=new, stated=stated)
        if label is None or self.shown is None or belief.start_s != self.start_s:
            return replace(belief, shown=belief.states.likeliest_past(new.activity))
        if new.activity == label.activity:
            return belief
        shown = Past(self.shown.context, now_s, self.shown, model.name(label.activity))
        return replace(belief, shown=shown)

    def after_event(self, kind: EventKind, place: int, now_s: float) -> Belief:
        """`place` is that of an activity, or with TASK of a task."""
        model, states, stated = self.model, self.states, self.stated
        unknown_s = self.unknown_from_s(now_s)
        under_way = kind is EventKind.DONE and self.probabilities.argmax() == place < model.idle
        if kind is EventKind.STARTED and unknown_s is not None:
            states = moves.interrupted(model, states, unknown_s)
        silent_s = now_s - (self.heard_s + self.absent_s if unknown_s is None else unknown_s)
        if silent_s > 0 and not under_way:
            states = moves.left(model, states, now_s, _gone(silent_s))

        if kind is EventKind.STARTED:
            states, stated = moves.started(model, states, place, now_s), place
        elif under_way:
            states, stated = moves.finished(model, states, place, now_s), model.idle
        else:  # A task is told, or someone else did a step: the person carries on.
            states = moves.told(model, states, place, now_s) if kind is EventKind.TASK else states
            belief = replace(self, states=states.normalised())
            if kind is EventKind.TASK or silent_s > 0:
                belief = replace(belief, label=None)
            if stated is not None and belief.marginal[stated] < 0.5:
                belief = replace(belief, stated=model.idle)
            waits = belief.stated in (None, model.idle) and self.frame_s is None
            return belief._settled(now_s, 0.0, heard_s=now_s if waits else self.heard_s)
        overruled = None if self.seen == stated or self.blind else self.seen
        belief = replace(self, states=states.normalised(), stated=stated, overruled=overruled)
        return belief._settled(now_s, 0.0, heard_s=now_s, label=None)

    def _unmoved(self, now_s: float) -> Belief:
        return replace(self, frame_s=now_s, heard_s=now_s, blind=False)

    def _settled(self, now_s: float, sure_for_s: float, **changes: object) -> Belief:
        """Note whether the task is over, and make a new run the session once it is sure."""
        states, start_s = self.states, self.start_s
        anew_s = over_s = None
        # Each change adds a little to a new run, which alone would make one certain in the end.
        masses, bests = states.mass.sum(axis=(0, 2, 3)), states.best.max(axis=(0, 2, 3))
        if (excess := masses[1] / masses[0] / (_MOST_WAYS * bests[1] / bests[0])) > 1:
            mass = states.mass / np.array([1, excess])[:, None, None]
            states = states._replace(mass=mass / mass.sum())
        if states.mass[..., -1].sum() > _OVER:
            over_s = now_s if self.over_since_s is None else self.over_since_s
        if states.mass[:, 1].sum() > _SURE:
            anew_s = now_s if self.anew_since_s is None else self.anew_since_s
            if now_s - anew_s >= sure_for_s:
                swapped = States(*(array[:, ::-1] for array in states))
                states = swapped.weighed(np.array([1.0, 0.0])[:, None, None]).normalised()
                start_s, anew_s = states.pasts.flat[states.mass.argmax()].start_s, None
        return replace(
            self,
            states=states,
            start_s=start_s,
            anew_since_s=anew_s,
            over_since_s=over_s,
            **changes,  # type: ignore[arg-type]
        )


def _gone(silent_s: float) -> float:
    return -math.expm1(-math.log(2) * (silent_s / _GONE_S) ** 2)
