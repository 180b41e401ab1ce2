"""The trained interaction model: an ensemble of ME-SVRNNs over tracks, and how it is kept."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from anticipation_ros.core.body import Physique
from anticipation_ros.core.parts import Stored
from anticipation_ros.core.scene import TrackFormat
from anticipation_ros.models.interaction.beliefs import Calibration
from anticipation_ros.models.interaction.familiarity import Familiarity
from anticipation_ros.models.interaction.features import Scaler
from anticipation_ros.models.interaction.foresight import Foresight
from anticipation_ros.models.interaction.ops import Ops
from anticipation_ros.models.interaction.parameters import Parameters
from anticipation_ros.models.interaction.reader import Reader
from anticipation_ros.models.interaction.session import Session
from anticipation_ros.models.interaction.svrnn import ENTITIES, Architecture
from anticipation_ros.models.interaction.tracking import RATE_HZ

_NETWORK = "network."


class TrackModel(Parameters):
    def start(self, seed: int, timelines: bool = True) -> Session:
        return Session(self, seed, timelines)

    def store(self) -> Stored:
        config = {
            "rate_hz": RATE_HZ,
            "track_format": asdict(self.track_format),
            "categories": self.reader.categories,
            "sub_activities": self.sub_activities,
            "affordances": self.affordances,
            "architecture": asdict(self.architecture),
        }
        tables: dict[str, Any] = {
            **dict(zip(ENTITIES, self.reader.scalers, strict=True)),
            "calibration": self.calibration,
            "familiarity": self.familiarity,
            **({"foresight": self.foresight} if self.foresight else {}),
        }
        weights = {
            **{_NETWORK + name: weight for name, weight in self.weights.items()},
            **{f"{t}.{k}": v for t, table in tables.items() for k, v in table._asdict().items()},
            **self.reader.physique.weights(),
        }
        return Stored(self.method, config, weights)

    @classmethod
    def from_stored(cls, stored: Stored, ops: Ops) -> TrackModel:
        config, weights = stored.config, stored.weights

        def table(name: str, kind: Any) -> Any:
            return kind(*(np.asarray(weights[f"{name}.{key}"]) for key in kind._fields))

        keypoints = tuple(config["track_format"]["keypoints"])
        reader = Reader(
            TrackFormat(**{**config["track_format"], "keypoints": keypoints}),
            Physique.from_weights(weights),
            tuple(config["categories"]),
            (table(ENTITIES[0], Scaler), table(ENTITIES[1], Scaler)),
        )
        architecture = Architecture(**config["architecture"])
        return cls(
            stored.method,
            reader,
            tuple(config["sub_activities"]),
            tuple(config["affordances"]),
            architecture,
            {k.removeprefix(_NETWORK): w for k, w in weights.items() if k.startswith(_NETWORK)},
            table("calibration", Calibration),
            table("familiarity", Familiarity),
            table("foresight", Foresight) if architecture.horizons else None,
            ops,
        )
