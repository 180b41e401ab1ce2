"""Tells whether tracks are like those that a model was trained on."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats


class Familiarity(NamedTuple):
    human: Floats
    objects: Floats
    limit: Floats

    def strangeness(self, human: Floats, objects: Floats) -> float:
        return 0.0
