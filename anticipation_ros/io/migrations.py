"""Reads the parts of a model of format 1 as today's. The folder itself is never changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from anticipation_ros.core.markov import EDGE, MarkovChain
from anticipation_ros.core.parts import Stored

_LEAST_BELIEF_WEIGHT = 0.1  # Format 1 allowed none, and events must be able to count.


def from_format_1(part: str, stored: Stored) -> Stored:
    method, config, weights = stored.method, dict(stored.config), dict(stored.weights)
    if part == "forecaster" and method == "default":
        config["tasks"] = []
        weights["run_tasks"] = np.zeros(len(weights["run_sizes"]), int)
        weights["told_shares"] = weights["lone_shares"]
    elif part == "segmenter" and method == "default":
        old = config["recogniser"]
        config["calibration"] = {
            "network_weight": old["network_weight"],
            "belief_weight": max(old["filter_weight"], _LEAST_BELIEF_WEIGHT),
            "patience_s": old["patience_s"],
        }
        weights["recogniser.columns"] = np.zeros(0, int)  # It kept no exemplars.
        weights["recogniser.centring"] = np.zeros(1)
        weights["recogniser.exemplars"] = np.zeros(0, np.float32)
    elif part == "segmenter":
        config["calibration"] = {"belief_weight": 0.0, "patience_s": 0.0}
    return Stored(method, config, weights)


def chain_of_endings(activities: Sequence[str], endings: Mapping[str, float]) -> MarkovChain:
    """Format 1 kept no chain, only the activities that close a task."""
    return MarkovChain(activities, {name: {EDGE: 1} for name in endings}, {})
