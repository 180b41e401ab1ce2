"""The default forecaster's order and lengths, in the quick form that the belief moves under."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.course import Context, Tables
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.forecaster.lengths import LEAST_S
from anticipation_ros.models.forecaster.past import Pasts
from anticipation_ros.models.forecaster.process import Process

_PRIOR_LENGTHS = 2  # In a task, a step's length in all tasks counts as this many examples.


class NetworkCourse:
    """It asks the network about pasts in which every step took its usual time."""

    def __init__(self, vocabulary: Vocabulary, tasks: tuple[str, ...], process: Process) -> None:
        self.vocabulary, self.tasks, self._process = vocabulary, tasks, process
        weights, (log_s, spread) = process.weights, process.norms
        cells = np.repeat(weights["run_tasks"], weights["run_sizes"]), weights["run_activities"]
        seen, sums = np.zeros((2, max(1, len(tasks)), len(vocabulary)))
        np.add.at(seen, cells, 1)
        np.add.at(sums, cells, np.log(np.maximum(weights["run_lengths_s"], LEAST_S)))
        runs = np.bincount(weights["run_tasks"], minlength=len(seen)) + 1
        times = np.zeros((len(weights["run_sizes"]), len(vocabulary)))
        np.add.at(times, (np.repeat(np.arange(len(times)), weights["run_sizes"]), cells[1]), 1)
        self.tables = Tables(
            runs / runs.sum(),
            (seen > 0) | (weights["seen"] & ~seen.any(axis=0)),  # Not every run is kept.
            np.exp((sums + _PRIOR_LENGTHS * log_s) / (seen + _PRIOR_LENGTHS)),
            spread * weights["width"],
            (times > 1).sum(axis=0) / np.maximum((times > 0).sum(axis=0), 1),
        )

    def following(self, contexts: Sequence[Context]) -> Floats:
        spent = np.zeros((len(contexts), len(self.vocabulary)), np.float32)
        for row, context in zip(spent, contexts, strict=True):
            row[list(context.done)] = 1
        labels = np.array([(c.newest, c.last, c.before, c.task) for c in contexts])
        steps = np.array([len(c.done) for c in contexts], np.float32)
        return self._process.following(Pasts.of_totals(spent, labels, np.zeros(2), steps))
