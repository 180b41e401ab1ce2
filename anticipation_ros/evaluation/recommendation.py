"""Chooses the threshold at which to set off, and says what to expect of it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.recording import Recording, groups_of
from anticipation_ros.evaluation.reliability import share
from anticipation_ros.evaluation.triggers import THRESHOLDS, Question, Rule, Triggers

_SIMPLE = {"timer": "A timer", "step_before": "Setting off at the step before"}


class Recommendation(NamedTuple):
    rule: str  # Its name among the rules.
    sentence: str
    metrics: dict[str, float]


def recommend(
    question: Question, recordings: Sequence[Recording], rules: Sequence[Rule]
) -> Recommendation:
    """Each person, or else each recording, is scored at the threshold that the others choose."""
    thresholds = rules[: len(THRESHOLDS)]
    # (thresholds, recordings, 2): the cost, and the standing that settles a tie.
    costs = np.array(
        [
            [(t.cost_s(question), t.starts and t.starts * t.standing_s) for t in rule.each]
            for rule in thresholds
        ]
    ).reshape(len(thresholds), len(recordings), 2)

    def cheapest(among: np.ndarray) -> Rule:
        totals = costs[:, among].sum(axis=1).round(6).tolist()
        return thresholds[min(range(len(totals)), key=lambda n: (totals[n], -n))]

    groups = np.array(groups_of(recordings).names)
    best = cheapest(np.ones(len(groups), bool))
    chosen = {group: cheapest(groups != group) for group in set(groups)}
    tested = len(chosen) > 1
    each = [chosen[group].each[n] for n, group in enumerate(groups)] if tested else []
    expected, threshold = Triggers.pooled(each), int(best.name) / 100
    metrics = {
        "recommended_threshold": threshold,
        "recommended_wait_s": expected.wait_s,
        "recommended_standing_s": expected.standing_s,
        "recommended_needless_share": share(expected.false, expected.trips),
        "recommended_cost_s": share(expected.cost_s(question), len(each)),
    }
    simple = {rule.name: rule.triggers for rule in rules[len(THRESHOLDS) :]}
    sentence = _sentence(question, threshold, expected if tested else best.triggers, simple)
    if not tested and best.triggers.starts:
        sentence += " The one recording chose that threshold itself, so expect worse on others."
    return Recommendation(best.name, sentence, metrics)


def _sentence(
    question: Question, threshold: float, ours: Triggers, simple: Mapping[str, Triggers]
) -> str:
    if math.isnan(ours.wait_s):
        return (
            f"{question.activity} never starts in these recordings, "
            f"so the threshold of {threshold:g} rests on needless trips alone."
        )
    against = f", against {simple['timer'].wait_s:.1f} s with a timer" if "timer" in simple else ""
    advice = f"off at {threshold:g}: {_result(ours, against)}."
    rival = min(simple, key=lambda name: simple[name].cost_s(question), default=None)
    if rival and simple[rival].cost_s(question) <= ours.cost_s(question) + 1e-6:
        return (
            f"{_SIMPLE[rival]} does as well as the forecasts: {_result(simple[rival])}. "
            f"If you use the forecasts, set {advice}"
        )
    return f"Set {advice}"


def _result(counts: Triggers, against: str = "") -> str:
    needless = f"{counts.false} trips in {counts.trips} are"
    if counts.false < 2:
        needless = f"1 trip in {counts.trips} is" if counts.false else "no trip is"
    return (
        f"the person waits {counts.wait_s:.1f} s{against}, "
        f"the robot is ready {counts.standing_s:.1f} s early, and {needless} needless"
    )
