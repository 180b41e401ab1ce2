"""Pools the recordings' outcomes into named metrics."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.evaluation import recognition, short_range, tasks, triggers
from anticipation_ros.evaluation.cuts import STATES
from anticipation_ros.evaluation.intervals import intervals
from anticipation_ros.evaluation.long_range import HORIZONS_S, NOTHING
from anticipation_ros.evaluation.outcome import Job, Outcome
from anticipation_ros.evaluation.recommendation import Recommendation, recommend
from anticipation_ros.evaluation.reliability import Reliability, share
from anticipation_ros.evaluation.scores import Score, Scores, pooled_scores

_SURE = 0.5


class Cause(NamedTuple):
    reason: str
    seconds: float
    text: str


@dataclass(frozen=True)
class Result:
    job: Job
    data: str
    outcomes: Sequence[Outcome]
    warnings: Sequence[str]
    notes: Sequence[str]
    scores: Scores
    metrics: dict[str, float]  # Only those that could be measured.
    intervals: dict[str, tuple[float, float]]  # 95%, by resampling people or else recordings.
    reliability: dict[str, Reliability]
    confusions: Counter[tuple[str, str]]  # Cuts by the true and the recognised activity.
    causes: Sequence[Cause]
    rules: Sequence[triggers.Rule]
    recommendation: Recommendation | None

    @property
    def verdict(self) -> str:
        ahead = self.scores.ahead
        if math.isnan(ahead.brier):
            return ""
        low, high = self.intervals.get("brier_gain", (math.nan, math.nan))
        said = f"beat {'both' if len(ahead.baselines) == 2 else 'all three'} simple baselines"
        if ahead.gain <= 0:
            said = "are no better than a simple baseline"
        elif math.isnan(high):
            said += ", on too few recordings to be sure"
        elif low <= 0:
            said += ", but by no more than chance could"
        return f"The forecasts {said}: their Brier score is {ahead.beside}."

    def as_json(self) -> dict[str, Any]:
        settings, question = self.job.settings, self.job.question
        return {
            "model": self.job.model.hash,
            "data": self.data,
            "recommendation": self.recommendation and self.recommendation.sentence,
            "verdict": self.verdict,
            "warnings": self.warnings,
            "notes": self.notes,
            "metrics": self.metrics,
            "intervals": self.intervals,
            "question": question and question._asdict(),
            "not_ok": [cause._asdict() for cause in self.causes],
            "reliability": {
                name: [entry._asdict() for entry in table.bins]
                for name, table in self.reliability.items()
            },
            "confusions": [
                {"truth": truth, "recognised": said or None, "cuts": count}
                for (truth, said), count in self.confusions.most_common()
            ],
            "recordings": [
                {
                    "name": outcome.recording.name,
                    "person": outcome.recording.person,
                    "input": outcome.drive or "tracks",
                    **_measured(headline([outcome])),
                }
                for outcome in self.outcomes
            ],
            "settings": {name: vars(stage) for name, stage in settings._asdict().items()},
        }


def summarise(
    job: Job, data: str, outcomes: Sequence[Outcome], warnings: Sequence[str], notes: Sequence[str]
) -> Result:
    scores = pooled_scores([outcome.long for outcome in outcomes])
    reliability = _reliability(outcomes)
    metrics = _metrics(outcomes, scores, reliability)
    rules, recommendation = [], None
    if question := job.question:
        asked = [outcome for outcome in outcomes if outcome.recording.activities]
        labels = [outcome.recording for outcome in asked]
        signals = [np.array(outcome.signal).reshape(-1, 2) for outcome in asked]
        rules = triggers.answer(question, labels, signals)
        metrics.update(_trigger_metrics(question, rules, triggers.too_soon(question, labels)))
        recommendation = recommend(question, labels, rules)
        metrics.update(recommendation.metrics)
    confusions = Counter(
        (truth, said)
        for outcome in outcomes
        for truth, said in zip(outcome.long.truth[:, 0], outcome.long.predicted[:, 0], strict=True)
        if truth != NOTHING
    )
    return Result(
        job,
        data,
        outcomes,
        warnings,
        notes,
        scores,
        _measured(metrics),
        intervals(outcomes, scores),
        reliability,
        confusions,
        _causes(outcomes),
        rules,
        recommendation,
    )


def metric_names(*, asked: bool) -> list[str]:
    """Every name that a result may hold, so that a misspelt one is refused before the work."""
    scores = Scores(Score(), dict.fromkeys(HORIZONS_S[1:].tolist(), Score()))
    names = list(_metrics([], scores, _reliability([])))
    if asked:
        question = triggers.Question("", 1, 1)
        rules = [triggers.Rule(name, "", []) for name in triggers.RULES]
        names += [*_trigger_metrics(question, rules, 0), *recommend(question, [], rules).metrics]
    return names


def headline(outcomes: Sequence[Outcome]) -> dict[str, float]:
    scores = pooled_scores([outcome.long for outcome in outcomes])
    return {
        "accuracy_now": scores.now.accuracy,
        "accuracy": scores.ahead.accuracy,
        "brier": scores.ahead.brier,
        **_states(outcomes),
    }


def _metrics(
    outcomes: Sequence[Outcome], scores: Scores, reliability: dict[str, Reliability]
) -> dict[str, float]:
    tables = [outcome.long for outcome in outcomes]
    metrics = {"recordings": len(outcomes), **_states(outcomes), **recognition.pooled(tables)}
    metrics |= scores.named
    for name, table in reliability.items():
        metrics[f"{name}_calibration_error"] = table.error
    metrics["started_by_surprises"] = reliability["started_by"].surprises
    metrics["start_interval_coverage"] = share(
        sum(table.intervals_right for table in tables), sum(table.intervals for table in tables)
    )
    metrics |= tasks.pooled([outcome.task_right for outcome in outcomes])
    return metrics | short_range.pooled([outcome.short for outcome in outcomes])


def _states(outcomes: Sequence[Outcome]) -> dict[str, float]:
    listeners = [outcome.listener for outcome in outcomes if outcome.recording.activities]
    state_s = {state: sum(listener.state_s[state] for listener in listeners) for state in STATES}
    total_s = sum(state_s.values())
    ages_s = [s.age_s for outcome in outcomes for s in outcome.said if s.status == "OK"]
    sure_and_wrong = [
        said.status == "OK" and probability >= _SURE and predicted != truth
        for o in outcomes
        for said, truth, predicted, probability in zip(
            o.said,
            o.long.truth[:, 0],
            o.long.predicted[:, 0],
            o.long.probability[:, 0],
            strict=True,
        )
        if truth != NOTHING
    ]
    states = {
        "ok_share": share(state_s["OK"], total_s),
        "sure_and_wrong_share": share(sum(map(bool, sure_and_wrong)), len(sure_and_wrong)),
        "not_ok_s": total_s - state_s.pop("OK"),
        **{f"{state.lower()}_s": seconds for state, seconds in state_s.items()},
        "age_median_s": float(np.median(ages_s)) if ages_s else math.nan,
        "age_max_s": max(ages_s, default=math.nan),
    }
    return {
        "duration_s": sum(outcome.recording.duration_s for outcome in outcomes),
        "forecasts": sum(outcome.listener.forecasts for outcome in outcomes),
        **(states if listeners else dict.fromkeys(states, math.nan)),
    }


def _reliability(outcomes: Sequence[Outcome]) -> dict[str, Reliability]:
    now, ahead, handled = Reliability(), Reliability(), Reliability()
    for outcome in outcomes:
        handled.add(*outcome.short.handled.T)
    for table in (outcome.long for outcome in outcomes):
        stated = np.where(table.truth != NOTHING, table.probability, np.nan)
        right = table.truth == table.predicted
        now.add(stated[:, 0], right[:, 0])
        ahead.add(stated[:, 1:], right[:, 1:])
    return {
        "now": now,
        "ahead": ahead,
        "started_by": Reliability.pooled(outcome.long.started_by for outcome in outcomes),
        "handled": handled,
    }


def _trigger_metrics(
    question: triggers.Question, rules: Sequence[triggers.Rule], too_soon: int
) -> dict[str, float]:
    metrics: dict[str, float] = {"starts_too_soon": too_soon}
    for rule in rules:
        counts = rule.triggers
        values = {**counts._asdict(), "on_time_share": counts.on_time_share}
        values["cost_s"] = share(counts.cost_s(question), len(rule.each))
        metrics.update({f"trigger_{rule.name}_{key}": value for key, value in values.items()})
    return metrics


def _causes(outcomes: Sequence[Outcome]) -> list[Cause]:
    seconds: dict[str, float] = defaultdict(float)
    texts: dict[str, str] = {}
    for listener in (o.listener for o in outcomes if o.recording.activities):
        for reason, spent_s in listener.causes.items():
            seconds[reason] += spent_s
        texts = listener.explanations | texts
    causes = (Cause(reason, total_s, texts[reason]) for reason, total_s in seconds.items())
    return sorted(causes, key=lambda cause: -cause.seconds)


def _measured(metrics: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 6) for name, value in metrics.items() if math.isfinite(value)}
