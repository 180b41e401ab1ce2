"""All that the interaction model has learnt."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.scene import TrackFormat
from anticipation_ros.models.interaction.beliefs import Calibration
from anticipation_ros.models.interaction.familiarity import Familiarity
from anticipation_ros.models.interaction.foresight import Foresight
from anticipation_ros.models.interaction.ops import Ops
from anticipation_ros.models.interaction.reader import Reader
from anticipation_ros.models.interaction.svrnn import Architecture
from anticipation_ros.models.interaction.tracking import RATE_HZ


@dataclass(frozen=True, eq=False)
class Parameters:
    method: str
    reader: Reader
    sub_activities: tuple[str, ...]
    affordances: tuple[str, ...]  # Empty: none were labelled.
    architecture: Architecture
    weights: Mapping[str, Floats]  # Each has a leading axis of members.
    calibration: Calibration
    familiarity: Familiarity
    foresight: Foresight | None = None  # For an architecture with horizons.
    ops: Ops = field(default_factory=Ops)

    @property
    def rate_hz(self) -> float:
        return RATE_HZ

    @property
    def track_format(self) -> TrackFormat:
        return self.reader.track_format
