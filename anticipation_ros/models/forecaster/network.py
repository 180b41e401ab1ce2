"""The default forecaster's network: what comes next, and for how long.

It is written once, to be trained under torch and run under NumPy.
N is the number of pasts, A of activities, T of tasks and H of hidden units.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.models.forecaster.lengths import COMPONENTS
from anticipation_ros.models.forecaster.past import BEFORE, LAST, PAUSED, SCALARS, TASK

Array = Any  # A NumPy array or a torch tensor.
Weights = Mapping[str, Array]

NEXT_UNITS, LENGTH_UNITS = 32, 16  # A stored model may have other numbers.


def shapes(activities: int, tasks: int) -> dict[str, tuple[int, ...]]:
    labels, outputs, units = activities + 1, 3 * COMPONENTS, NEXT_UNITS + LENGTH_UNITS
    return {
        "features": (2 * activities + SCALARS, units),
        "last": (labels, units),
        "before": (labels, units),
        "next": (NEXT_UNITS, labels),
        "next_after": (labels, labels),
        "next_bias": (labels,),
        "next_paused": (labels,),
        "again": (2, activities),
        "again_shared": (2, 1),
        "length_of": (activities, LENGTH_UNITS),
        "length": (LENGTH_UNITS, outputs),
        "length_scalars": (SCALARS, outputs),
        "length_again": (2, outputs),
        "length_bias": (activities, outputs),
        "length_shared": (outputs,),
    } | (
        {
            "task": (tasks, units),
            "next_in_task": (tasks, labels),
            "task_of_done": (activities, tasks),
            "task_of_current": (labels, tasks),
        }
        if tasks > 1
        else {}
    )


def folded(learnt: Weights) -> dict[str, Array]:
    """Add to each table what all of its rows share, which is learnt from far fewer examples."""
    weights = dict(learnt)
    weights["next_after"] = weights["next_after"] + weights.pop("next_bias")
    weights["again"] = (weights["again"] + weights.pop("again_shared")).reshape(-1)
    weights["length_bias"] = weights["length_bias"] + weights.pop("length_shared")
    if "task" in weights:
        weights["next_in_task"] = weights["next_in_task"] + weights.pop("off_task")
    return weights


class Operations(NamedTuple):
    """What the two libraries spell differently."""

    rectify: Callable[[Array], Array]  # In training, with dropout.
    rows: Callable[[Array, Array], Array]


def _rectify(hidden: Array) -> Array:
    zeros = np.zeros(hidden.shape, np.float32)  # Against a lone 0, `maximum` is four times slower.
    return np.maximum(hidden, zeros, out=zeros)


NUMPY = Operations(_rectify, lambda table, rows: table.take(rows, 0))


def encode(weights: Weights, features: Array, labels: Array, do: Operations = NUMPY) -> Array:
    """Return (N, H): the first units serve `next_logits`, and the others `length_outputs`."""
    code = features @ weights["features"]
    code += do.rows(weights["last"], labels[:, LAST])
    code += do.rows(weights["before"], labels[:, BEFORE])
    if "task" in weights:
        code += do.rows(weights["task"], labels[:, TASK])
    return code


def next_logits(
    weights: Weights, code: Array, features: Array, labels: Array, do: Operations = NUMPY
) -> Array:
    """Return (N, A + 1) scores for the next segment's activity; the last is the task's end."""
    units, count = len(weights["next"]), len(weights["again"]) // 2
    logits = do.rectify(code[:, :units]) @ weights["next"]
    logits += do.rows(weights["next_after"], labels[:, LAST])
    paused = features[:, PAUSED]
    if paused[paused.argmax()]:  # Several times as quick as `any`.
        logits += paused[:, None] * weights["next_paused"]
    again = features[:, :-SCALARS] * weights["again"]  # What is done bears on doing it again.
    logits[:, :count] += again[:, :count] + again[:, count:]
    if "task" in weights:
        logits += do.rows(weights["next_in_task"], labels[:, TASK])
    return logits


def task_logits(weights: Weights, done: Array, current: Array, do: Operations = NUMPY) -> Array:
    """Return (N, T), given (N, A) flags of the steps done and the (N,) activities under way."""
    return done @ weights["task_of_done"] + do.rows(weights["task_of_current"], current)


def length_outputs(
    weights: Weights, code: Array, features: Array, activity: Array, do: Operations = NUMPY
) -> Array:
    """Return (3 * COMPONENTS, N): the length of the next segment, as `lengths` reads it."""
    hidden = do.rectify(code[:, len(weights["next"]) :] + do.rows(weights["length_of"], activity))
    outputs = hidden @ weights["length"]
    outputs += features[:, -SCALARS:] @ weights["length_scalars"]
    outputs += do.rows(weights["length_bias"], activity)
    # A step that is taken up again lasts differently, by how much of it is done.
    rows, width = features.shape
    firsts = np.arange(0, rows * width, width) + _own_columns(len(weights["length_of"]))
    cells = firsts + np.asarray(activity)
    return weights["length_again"].T @ features.reshape(-1)[cells] + outputs.T


@lru_cache(maxsize=8)
def _own_columns(count: int) -> Array:
    """Return (2, 1): where the two features of the first activity are."""
    return np.array([[0], [count]])
