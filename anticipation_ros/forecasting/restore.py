"""Brings a stored forecaster back."""

from __future__ import annotations

from anticipation_ros.core.parts import Forecaster, Stored
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.forecasting.forecaster import DefaultForecaster
from anticipation_ros.forecasting.process import Process


def restore(stored: Stored, device: str) -> Forecaster:
    return DefaultForecaster(Vocabulary(stored.config["activities"]), Process(stored.weights))
