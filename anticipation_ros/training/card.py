"""What `evaluate` should find on new people, and the one change that would help most."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from anticipation_ros.core.recording import Recording, groups_of
from anticipation_ros.core.vocabulary import RESERVED, UNKNOWN
from anticipation_ros.evaluation.long_range import HORIZONS_S, NOTHING, LongRange
from anticipation_ros.evaluation.scores import Scores, pooled_scores

_FEWEST_GROUPS = 3
_TESTED = {"people": 2, "recordings": 4}  # The size of the test that the intervals are for.
_LEAST_SPREAD = 0.01  # A few people may agree by chance, most of all on a score near its bound.
# The model has more people behind it than its copies. It may be rid of these shares of their error
# in recognition, and of their error in all.
_RECOGNITION_SPARED, _SPARED = 0.25, 0.05
_FEW_EXAMPLES = 5
_TELLING_HORIZON_S = 5  # With true labels nothing is wrong now, so errors are counted this far on.


def card_of(
    tables: Mapping[Recording, LongRange], recordings: Sequence[Recording], *, recognised: bool
) -> dict[str, Any]:
    tables = {r: table for r, table in tables.items() if (table.truth != NOTHING).any()}
    names, kind = groups_of(recordings)
    group_of, groups = dict(zip(recordings, names, strict=True)), defaultdict(list)
    for recording, table in tables.items():
        groups[group_of[recording]].append(table)
    scores = pooled_scores(list(tables.values())) if tables else None
    if not (scores and scores.by_horizon):
        verdict = "There are too few people to say how it will do. Next, record more people."
        return {"held_out": {}, "held_out_intervals": {}, "held_out_verdict": verdict}
    metrics = {name: value for name, value in scores.named.items() if math.isfinite(value)}
    intervals = {}
    if len(groups) >= _FEWEST_GROUPS:
        intervals = _intervals(metrics, list(groups.values()), _TESTED[kind])
    verdict = _expectation(scores, intervals, kind, recognised=recognised)
    if kind == "recordings":
        one = len({r.person for r in recordings}) == 1 and recordings[0].person
        cause = "One person is too few to" if one else "Recordings that name no person cannot"
        verdict += f" {cause} say how it will do on new people."
    advice = _advice(list(tables.values()), recordings, recognised=recognised)
    return {
        "held_out": {name: round(value, 4) for name, value in metrics.items()},
        "held_out_intervals": intervals,
        "held_out_verdict": f"{verdict} Next, {advice}.",
    }


def _intervals(
    metrics: Mapping[str, float], groups: Sequence[Sequence[LongRange]], tested: int
) -> dict[str, tuple[float, float]]:
    """Student's 90% prediction intervals, stretched on the side where the copies fall short."""
    each = [pooled_scores(tables).named for tables in groups]
    cuts = np.array([sum((t.truth[:, 0] != NOTHING).sum() for t in tables) for tables in groups])
    intervals = {}
    for name, value in metrics.items():
        values = np.array([named.get(name, math.nan) for named in each])
        known = np.isfinite(values) & (cuts > 0)
        if (count := int(known.sum())) < _FEWEST_GROUPS:
            continue
        spread = max(math.sqrt(np.cov(values[known], aweights=cuts[known])), _LEAST_SPREAD)
        half = float(stdtrit(count - 1, 0.95)) * spread * math.sqrt(1 / tested + 1 / count)
        if "accuracy" in name:
            spared = _RECOGNITION_SPARED * (1 - metrics["accuracy_now"]) + _SPARED * (1 - value)
            low, high = max(value - half, 0), min(value + half + spared, 1)
        elif name == "brier_gain":
            low, high = value - half, value + half + _SPARED * metrics["brier"]
        else:
            spared = _RECOGNITION_SPARED * metrics["brier_now"] + _SPARED * value
            low, high = max(value - half - spared, 0), min(value + half, 2)
        intervals[name] = round(low, 4), round(high, 4)
    return intervals


def _expectation(
    scores: Scores, intervals: Mapping[str, tuple[float, float]], kind: str, *, recognised: bool
) -> str:
    said = f"On held-out {kind}, given true labels, the Brier score ahead is"
    if recognised:
        ends = intervals.get("accuracy_now")
        expect = f" (expect {ends[0]:.0%} to {ends[1]:.0%} from `evaluate`)" if ends else ""
        said = (
            f"On held-out {kind}, the activity now is right {scores.now.accuracy:.0%} of the time"
            f"{expect}, and the Brier score ahead is"
        )
    if "brier_gain" not in intervals:
        outcome = f"There are too few {kind} to say how it will do on others"
    elif scores.ahead.gain <= 0:
        outcome = "That is no better than the best baseline, so don't rely on it yet"
    elif intervals["brier_gain"][0] <= 0:
        outcome = "That beats the best baseline, but a small test may not show it"
    else:
        outcome = "That clearly beats the best baseline"
    return f"{said} {scores.ahead.beside}. {outcome}."


def _advice(
    tables: Sequence[LongRange], recordings: Sequence[Recording], *, recognised: bool
) -> str:
    """Name the change that bears on the most wrong cuts."""
    column = 0 if recognised else HORIZONS_S.tolist().index(_TELLING_HORIZON_S)
    cuts = [
        (truth, said)
        for table in tables
        for truth, said in zip(table.truth[:, column], table.predicted[:, column], strict=True)
        if truth != NOTHING
    ]
    wrong = [(truth, said) for truth, said in cuts if truth != said]
    # Of n people, one more is taken to remove an nth of the errors.
    people = len({recording.group for recording in recordings})
    changes = {"record more people": len(wrong) / people}
    examples = Counter(s.activity for r in recordings for s in r.activities)
    for step, count in Counter(truth for truth, _ in wrong if truth not in RESERVED).items():
        # In a small data set every step has few examples, and more people is the cure.
        if 0 < examples[step] < min(_FEW_EXAMPLES, len(recordings) / 2):
            changes[f"record more examples of {step}, which has only {examples[step]}"] = count
    pairs = Counter(tuple(sorted(pair)) for pair in wrong if recognised and UNKNOWN not in pair)
    for (one, other), count in pairs.most_common(1):
        share = f"which are confused for {count / len(cuts):.0%} of the time"
        changes[f"merge {one} and {other}, {share}, or make them look different"] = count
    return max(changes, key=changes.__getitem__)
