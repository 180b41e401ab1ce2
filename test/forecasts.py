"""Forecasts written by hand, for what shows or reads them."""

from dataclasses import replace

import numpy as np

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.outlook import ShortRange, WatchedObject
from anticipation_ros.core.status import HEALTHY
from anticipation_ros.core.timeline import Segment, Timeline
from anticipation_ros.core.vocabulary import Vocabulary

HORIZON_S = 30


def milk_or_sugar(milk=0.75, in_s=6, first="pour_coffee", **changes):
    """After `first`, in `in_s` seconds, comes ten seconds of milk or else of sugar."""
    vocabulary = Vocabulary([first, "pour_milk", "spoon_sugar"])
    odds = {"pour_milk": milk, "spoon_sugar": 1 - milk}
    started_by, next_start_s = np.zeros((HORIZON_S + 1, 5)), np.full((3, 5), np.nan)
    started_by[in_s:, 1:3], next_start_s[:, 1:3] = list(odds.values()), in_s
    cup = WatchedObject("cup_1", "cup", (1, 2, 0), (3, 4, 0), 0.1, 0.8)
    lost = WatchedObject("jug_1", "jug", (np.nan,) * 3, (0, 0, 0), np.nan, np.nan)
    forecast = Forecast(
        vocabulary,
        HORIZON_S,
        1.0,
        tuple(
            Timeline(weight, True, (Segment(first, -4, 4 + in_s), Segment(name, in_s, 10)))
            for name, weight in odds.items()
        ),
        np.zeros_like(started_by),
        started_by,
        np.zeros(5),
        next_start_s,
        first,
        0.9,
        in_s,
        session_start_ns=1,
        short_range=ShortRange(HEALTHY, 0, "reaching", 0.7, 1, "moving", 0.6, 3, (cup, lost)),
    )
    return replace(forecast, **changes)
