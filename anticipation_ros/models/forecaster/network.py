"""The default forecaster's network: what comes next, and for how long.

It is written once, to be trained under torch and run under NumPy.
N is the number of pasts, A of activities, T of tasks and H of hidden units.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.models.forecaster.lengths import COMPONENTS
from anticipation_ros.models.forecaster.past import SCALARS

Array = Any  # A NumPy array or a torch tensor.
Weights = Mapping[str, Array]

HIDDEN = 64


def shapes(activities: int, tasks: int) -> dict[str, tuple[int, ...]]:
    labels, outputs = activities + 1, 3 * COMPONENTS
    return {
        "features": (2 * activities + SCALARS, 2 * HIDDEN),
        "last": (labels, 2 * HIDDEN),
        "before": (labels, 2 * HIDDEN),
        "next": (HIDDEN, labels),
        "next_after": (labels, labels),
        "next_bias": (labels,),
        "next_paused": (labels,),
        "again": (2, activities),
        "again_shared": (2, 1),
        "length_of": (activities, HIDDEN),
        "length": (HIDDEN, outputs),
        "length_scalars": (SCALARS, outputs),
        "length_bias": (activities, outputs),
        "length_shared": (outputs,),
    } | (
        {
            "task": (tasks, 2 * HIDDEN),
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


NUMPY = Operations(lambda hidden: np.maximum(hidden, 0), lambda table, rows: table.take(rows, 0))


def encode(weights: Weights, features: Array, labels: Array, do: Operations = NUMPY) -> Array:
    """Return (N, 2H): one half serves `next_logits`, the other `length_outputs`."""
    code = features @ weights["features"]
    code += do.rows(weights["last"], labels[:, 1])
    code += do.rows(weights["before"], labels[:, 2])
    if "task" in weights:
        code += do.rows(weights["task"], labels[:, 3])
    return code


def next_logits(
    weights: Weights, code: Array, features: Array, labels: Array, do: Operations = NUMPY
) -> Array:
    """Return (N, A + 1) scores for the next segment's activity; the last is the task's end."""
    count = weights["again"].shape[0] // 2
    logits = do.rectify(code[:, :HIDDEN]) @ weights["next"]
    logits += do.rows(weights["next_after"], labels[:, 1])
    logits += features[:, 2 * count, None] * weights["next_paused"]
    again = features[:, : 2 * count] * weights["again"]  # What is done bears on doing it again.
    logits[:, :count] += again[:, :count] + again[:, count:]
    if "task" in weights:
        logits += do.rows(weights["next_in_task"], labels[:, 3])
    return logits


def task_logits(weights: Weights, done: Array, current: Array, do: Operations = NUMPY) -> Array:
    """Return (N, T), given (N, A) flags of the steps done and the (N,) activities under way."""
    return done @ weights["task_of_done"] + do.rows(weights["task_of_current"], current)


def length_outputs(
    weights: Weights, code: Array, features: Array, activity: Array, do: Operations = NUMPY
) -> Array:
    """Return (N, 3 * COMPONENTS): the length of the next segment, as `lengths` reads it."""
    hidden = do.rectify(code[:, HIDDEN:] + do.rows(weights["length_of"], activity))
    outputs = hidden @ weights["length"]
    outputs += features[:, -SCALARS:] @ weights["length_scalars"]
    outputs += do.rows(weights["length_bias"], activity)
    return outputs
