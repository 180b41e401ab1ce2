"""The default forecaster's network: what comes next, and for how long.

It uses only operators that NumPy arrays and torch tensors share, so it is trained under torch and
run under NumPy. N is the number of pasts, A of activities and H of hidden units.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from anticipation_ros.forecasting.lengths import COMPONENTS
from anticipation_ros.forecasting.past import SCALARS

Array = Any  # A NumPy array or a torch tensor.
Weights = Mapping[str, Array]

HIDDEN = 64


def shapes(activities: int) -> dict[str, tuple[int, ...]]:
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
    }


def folded(learnt: Weights) -> dict[str, Array]:
    """Add to each table what all of its rows share, which is learnt from far fewer examples."""
    weights = dict(learnt)
    weights["next_after"] = weights["next_after"] + weights.pop("next_bias")
    weights["again"] = weights["again"] + weights.pop("again_shared")
    weights["length_bias"] = weights["length_bias"] + weights.pop("length_shared")
    return weights


def unchanged(hidden: Array) -> Array:
    return hidden


def encode(weights: Weights, features: Array, labels: Array) -> Array:
    """Return (N, 2H): one half serves `next_logits`, the other `length_outputs`."""
    return (
        features @ weights["features"]
        + weights["last"][labels[:, 1]]
        + weights["before"][labels[:, 2]]
    )


def next_logits(
    weights: Weights,
    code: Array,
    features: Array,
    labels: Array,
    dropout: Callable[[Array], Array] = unchanged,
) -> Array:
    """Return (N, A + 1) scores for the next segment's activity; the last is the task's end."""
    count = weights["again"].shape[1]
    logits = dropout(code[:, :HIDDEN].clip(0)) @ weights["next"]
    logits += weights["next_after"][labels[:, 1]]
    logits += features[:, 2 * count, None] * weights["next_paused"]
    again = weights["again"]  # Having done an activity bears on doing it again.
    logits[:, :count] += features[:, :count] * again[0] + features[:, count : 2 * count] * again[1]
    return logits


def length_outputs(
    weights: Weights,
    code: Array,
    features: Array,
    activity: Array,
    dropout: Callable[[Array], Array] = unchanged,
) -> Array:
    """Return (N, 3 * COMPONENTS): the length of the next segment, as `lengths` reads it."""
    hidden = dropout((code[:, HIDDEN:] + weights["length_of"][activity]).clip(0))
    return (
        hidden @ weights["length"]
        + features[:, -SCALARS:] @ weights["length_scalars"]
        + weights["length_bias"][activity]
    )
