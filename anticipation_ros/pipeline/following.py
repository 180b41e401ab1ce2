"""Runs the belief over evidence that is at hand, as training and the benchmarks do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.evidence import Evidence
from anticipation_ros.core.history import History
from anticipation_ros.core.observations import EventKind
from anticipation_ros.core.parts import Segmenter
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary, task_index
from anticipation_ros.pipeline.belief.accounts import summary
from anticipation_ros.pipeline.belief.belief import Belief
from anticipation_ros.pipeline.belief.transitions import Transitions
from anticipation_ros.pipeline.settings import PerceptionSettings


def columns_of(segmenter: Segmenter, vocabulary: Vocabulary) -> Ints:
    """A step that only the forecaster knows looks like anything else that was not taught."""
    known = segmenter.vocabulary
    return np.array([known.index(name if name in known else UNKNOWN) for name in vocabulary])


def aligned(evidence: Evidence, columns: Ints) -> Evidence:
    rates, instant, in_view = (None if array is None else array[columns] for array in evidence[:3])
    return evidence._replace(per_second=rates, instant=instant, in_view=in_view)


def follow(
    model: Transitions,
    segmenter: Segmenter,
    frames: Iterable[tuple[float, Evidence]],
    task: str = "",
) -> Iterator[Belief]:
    """Yield the belief after each frame. `task` is told at the start."""
    belief = Belief.start(model, segmenter.readout, PerceptionSettings.absent_s)
    columns = columns_of(segmenter, model.vocabulary)
    if task:
        belief = belief.after_event(EventKind.TASK, task_index(model.tasks, task), 0.0)
    for time_s, evidence in frames:
        yield (belief := belief.after_frame(aligned(evidence, columns), time_s))


def published(belief: Belief) -> Floats:
    """Return the probability of each activity, as a message would give it."""
    if belief.blind:
        return (np.arange(belief.model.over) == belief.model.unknown).astype(float)
    return belief.probabilities


def history_of(belief: Belief, time_s: float) -> History:
    accounts, shares, _ = summary(belief, time_s)
    tasks = belief.model.tasks
    return History(accounts, stamp_ns=to_ns(time_s), tasks=tasks, task_probabilities=shares)
