"""Many drawn futures, as one table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints


class Rollouts(NamedTuple):
    """R futures of up to S segments. The first is under way, and the label A is the task's end."""

    labels: Ints  # (R, S), padded with A
    ends_s: Floats  # (R, S): from now; infinite under the label A
    elapsed_s: Floats  # (R,): since the first segment began
    weights: Floats  # (R,), summing to 1

    def at(self, times_s: Floats) -> Ints:
        """Return (R, times): the label under way at each of these rising times."""
        passed = times_s.searchsorted(self.ends_s)  # (R, S): the times before each end
        passed[:, -1] = len(times_s)
        runs = passed.flatten()
        runs[1:] -= passed.ravel()[:-1]
        runs[:: passed.shape[1]] = passed[:, 0]
        return self.labels.ravel().repeat(runs).reshape(len(passed), len(times_s))


class Column(NamedTuple):
    """One more segment for some of the rollouts."""

    rows: Ints
    labels: Ints
    lengths_s: Floats


def tabled(columns: Sequence[Column], over: int, *, tidy: bool) -> tuple[Ints, Floats]:
    """Return the labels and ends of `Rollouts`. The first column holds every rollout.

    `tidy` drops segments that take no time, and joins neighbours of one activity.
    """
    labels = np.full((len(columns[0].rows), len(columns) + 1), over)
    lengths_s = np.full(labels.shape, np.inf)
    for place, column in enumerate(columns):
        labels[column.rows, place], lengths_s[column.rows, place] = column.labels, column.lengths_s
    ends_s = lengths_s.cumsum(axis=1)
    if not tidy:
        return labels, ends_s
    rows, places = (lengths_s > 0).nonzero()
    flat = labels[rows, places]
    # Each row closes with padding, so a segment is never joined to the next row's.
    last = (flat != np.append(flat[1:], over)) & (flat != over)
    rows, places = rows[last], places[last]
    packed = np.arange(len(rows)) - np.searchsorted(rows, rows)
    tidy_labels, tidy_ends_s = np.full(labels.shape, over), np.full(labels.shape, np.inf)
    tidy_labels[rows, packed], tidy_ends_s[rows, packed] = flat[last], ends_s[rows, places]
    return tidy_labels, tidy_ends_s
