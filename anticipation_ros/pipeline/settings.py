"""Each stage's settings, which are also its node's parameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from anticipation_ros.core.settings import Sampling, Settings, setting


@dataclass(frozen=True)
class StageSettings(Settings):
    seed: int = setting(0, "With the session, it fixes all random draws.", (0, 2**31 - 1))
    timeout_s: float = setting(2.0, "An input that is silent for this long is STALE.", (0.05, 3600))
    heartbeat_s: float = setting(0.5, "Seconds between outputs while no input comes.", (0.05, 60))


@dataclass(frozen=True)
class TrackSettings(StageSettings):
    slop_s: float = setting(
        0.02, "A person and objects pair if their stamps differ by less.", (0.001, 1)
    )
    hold_s: float = setting(1.0, "How long the last objects serve an unpaired person.", (0, 60))


@dataclass(frozen=True)
class PerceptionSettings(TrackSettings):
    use_segmenter: bool = setting(True, "False: build the history from activity_events alone.")
    absent_s: float = setting(
        120.0, "A session ends when the person, or the sensor, is gone for this long.", (1, 86400)
    )
    over_s: float = setting(
        20.0, "A session ends when the task has been over for this long.", (0, 86400)
    )


@dataclass(frozen=True)
class InteractionSettings(TrackSettings):
    enabled: bool = setting(True, "False: there is no tracker, and its silence is no fault.")


@dataclass(frozen=True)
class ForecastSettings(StageSettings, Sampling):
    rate_hz: float = setting(10.0, "The most forecasts a second.", (0.01, 1000), live=True)
    use_activities: bool = setting(True, "False: do without observed_activities.")
    use_interactions: bool = setting(True, "False: do without interactions.")


class PipelineSettings(NamedTuple):
    perception: PerceptionSettings = PerceptionSettings()
    interaction: InteractionSettings = InteractionSettings()
    forecast: ForecastSettings = ForecastSettings()

    @classmethod
    def seeded(cls, seed: int, **forecast: float) -> PipelineSettings:
        """The defaults with one seed, and any of the forecast's settings."""
        return cls(
            PerceptionSettings(seed=seed),
            InteractionSettings(seed=seed),
            ForecastSettings(seed=seed, **forecast),  # type: ignore[arg-type]
        )
