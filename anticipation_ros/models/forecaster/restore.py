"""Brings a stored forecaster back."""

from __future__ import annotations

import numpy as np

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.parts import Forecaster, Stored
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.forecaster.forecaster import DefaultForecaster
from anticipation_ros.models.forecaster.hands import Hands
from anticipation_ros.models.forecaster.lengths import COMPONENTS


def restore(stored: Stored, device: str) -> Forecaster:
    if stored.method not in ("default", "paper"):
        raise InputError(f"this release knows no forecaster of the method {stored.method!r}")
    vocabulary = Vocabulary(stored.config["activities"])
    if stored.method == "default":
        tasks, hands = tuple(stored.config["tasks"]), Hands.restore(stored.config, stored.weights)
        # Older models lack this term.
        weights = {"length_again": np.zeros((2, 3 * COMPONENTS), np.float32), **stored.weights}
        return DefaultForecaster(vocabulary, weights, tasks, hands)
    from anticipation_ros.models.forecaster.paper import PaperForecaster  # It brings in torch.

    device = resolve_device(device, gains_from_gpu=False)
    return PaperForecaster.restore(vocabulary, stored.weights, device)
