"""Each cut's short-range outlook beside what the hands then did."""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.metrics.interaction import confusion, handled, macro_f1
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.status import Reason, Status
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.evaluation.cuts import STEP_S, Cut, cut_times_s
from anticipation_ros.evaluation.long_range import NOTHING
from anticipation_ros.evaluation.reliability import share

_TRUE_NOW, _SAID_NOW, _TRUE_AHEAD, _SAID_AHEAD = range(4)
_OFTEN = 0.1


class ShortRangeTable:
    """One recording's table. As for the long range, claiming nothing is wrong."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._now_s, self._ahead_s = cut_times_s(recording), cut_times_s(recording)
        self.labels = np.full((len(self._now_s), 4), NOTHING, object)
        # By object and window: the time of an observation, the probability given then, and so on.
        self._claims: dict[tuple[str, float], array[float]] = defaultdict(lambda: array("d"))
        self.handled: Floats = np.zeros((0, 2))  # A probability, and whether it came true.
        self.switched_on, self.ok_cuts = False, 0
        self.troubles: Counter[Reason] = Counter()
        self.explanations: dict[Reason, str] = {}

    @property
    def said(self) -> np.ndarray:
        return self.labels[:, _SAID_NOW]

    def add(self, cut: Cut) -> None:
        if not cut.heard:
            return
        short = cut.heard.short_range
        # The last word counts: the first forecasts may not have heard yet that it is off.
        self.switched_on = short.health.reason is not Reason.SWITCHED_OFF
        if short.health.status is Status.OK:
            self.ok_cuts += 1
        else:
            self.troubles[short.health.reason] += 1
            self.explanations.setdefault(short.health.reason, short.health.text)
        if not short.health.has_data:
            return
        row, seen_s = int(cut.time_s / STEP_S), cut.time_s - cut.age_s - short.age_s
        if short.sub_activity != UNKNOWN:
            self.labels[row, _SAID_NOW] = short.sub_activity
        if short.sub_activity_ahead != UNKNOWN and math.isfinite(seen_s + short.look_ahead_s):
            self.labels[row, _SAID_AHEAD] = short.sub_activity_ahead
            self._ahead_s[row] = seen_s + short.look_ahead_s
        for thing in short.objects:
            known = math.isfinite(seen_s + short.window_s + thing.handled_soon)
            if known and thing.id in self._recording.affordances:
                self._claims[thing.id, short.window_s].extend((seen_s, thing.handled_soon))

    def close(self) -> None:
        """Look up the truth, all at once."""
        for column, times_s in ((_TRUE_NOW, self._now_s), (_TRUE_AHEAD, self._ahead_s)):
            self.labels[:, column] = labels_at(self._recording.sub_activities, times_s, NOTHING)
        cases = [self.handled]
        for (name, window_s), claims in self._claims.items():
            times_s, probabilities = np.reshape(claims, (-1, 2)).T
            truth = handled(self._recording.affordances[name], times_s, window_s)
            cases.append(np.column_stack([probabilities, truth])[truth >= 0].astype(float))
        self.handled, self._claims = np.concatenate(cases), {}


def pooled(tables: Sequence[ShortRangeTable]) -> dict[str, float]:
    tables = [table for table in tables if table.switched_on]
    labels = np.concatenate([np.zeros((0, 4), object), *(table.labels for table in tables)])
    stated, happened = np.concatenate([np.zeros((0, 2)), *(table.handled for table in tables)]).T
    base_rate = share(happened.sum(), len(happened))
    return {
        **_scores("sub_activity", labels[:, [_TRUE_NOW, _SAID_NOW]]),
        **_scores("sub_activity_ahead", labels[:, [_TRUE_AHEAD, _SAID_AHEAD]]),
        **_scores("hold_sub_activity_ahead", labels[:, [_TRUE_AHEAD, _SAID_NOW]]),
        "short_range_ok_share": share(sum(table.ok_cuts for table in tables), len(labels)),
        "handled_brier": share(((stated - happened) ** 2).sum(), len(stated)),
        "frequencies_handled_brier": base_rate * (1 - base_rate),
    }


def trouble(tables: Sequence[ShortRangeTable]) -> str:
    """Name the commonest cause, if the short range was often not OK."""
    tables = [table for table in tables if table.switched_on]
    troubles = sum((table.troubles for table in tables), Counter[Reason]())
    part = share(troubles.total(), troubles.total() + sum(table.ok_cuts for table in tables))
    if not part > _OFTEN:
        return ""
    ((reason, _),) = troubles.most_common(1)
    text = next(table.explanations[reason] for table in tables if reason in table.explanations)
    return f"the short range was not OK for {part:.0%} of the time: {text or reason.name}"


def _scores(name: str, pairs: np.ndarray) -> dict[str, float]:
    pairs = pairs[pairs[:, 0] != NOTHING]
    names, codes = np.unique(pairs.ravel(), return_inverse=True)
    truth, said = codes.reshape(-1, 2).T
    # No answer costs the true class its recall, but is no class of its own to average over.
    classes = share(len(names), len(names) - (NOTHING in names.tolist()))
    return {
        f"{name}_accuracy": share((truth == said).sum(), len(truth)),
        f"{name}_f1": macro_f1(confusion(truth, said, len(names))) * classes,
    }
