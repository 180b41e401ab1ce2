"""Settings are frozen dataclasses that serve the nodes' parameters, the commands and the docs."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from anticipation_ros.core import limits
from anticipation_ros.core.errors import InputError


class About(NamedTuple):
    description: str
    bounds: tuple[float, float] | None
    choices: tuple[str, ...]
    live: bool  # It may change while a node runs.


def setting[T](
    default: T,
    description: str,
    bounds: tuple[float, float] | None = None,
    *,
    choices: tuple[str, ...] = (),
    live: bool = False,
) -> T:
    return field(default=default, metadata={"about": About(description, bounds, choices, live)})


@dataclass(frozen=True)
class Settings:
    """Checks each field against its type and bounds. A whole number serves for a float."""

    def __post_init__(self) -> None:
        for name, default, about in self.described():
            value = getattr(self, name)
            if hasattr(value, "item"):  # A NumPy scalar.
                value = value.item()
            if type(default) is float and type(value) is int:
                value = float(value)
            if type(value) is not type(default):
                raise InputError(f"{name} must be of type {type(default).__name__}, not {value!r}")
            if about.bounds and not about.bounds[0] <= value <= about.bounds[1]:
                low, high = about.bounds
                raise InputError(f"{name} must be between {low:g} and {high:g}, not {value:g}")
            if about.choices and value not in about.choices:
                raise InputError(f"{name} must be one of {', '.join(about.choices)}, not {value!r}")
            object.__setattr__(self, name, value)

    @classmethod
    def described(cls) -> list[tuple[str, Any, About]]:
        """Return each setting's name, default and description."""
        return [(f.name, f.default, f.metadata["about"]) for f in fields(cls)]


@dataclass(frozen=True)
class Sampling(Settings):
    """What a forecaster is asked for."""

    horizon_s: float = setting(
        120.0, "How far ahead to forecast, in seconds.", (1, limits.MAX_HORIZON_S), live=True
    )
    time_step_s: float = setting(1.0, "Seconds between the grids' rows.", (0.01, 600), live=True)
    rollouts: int = setting(
        512, "How many futures are drawn to fill the grids.", (1, limits.MAX_ROLLOUTS), live=True
    )
    timelines: int = setting(
        25, "How many timelines stand for the rollouts.", (1, limits.MAX_TIMELINES), live=True
    )

    @property
    def rows(self) -> int:
        return int(self.horizon_s / self.time_step_s + 1e-6) + 1

    def check_grid(self, activities: int) -> None:
        if self.rows * activities > limits.MAX_GRID_CELLS:
            raise InputError(
                f"{self.rows} rows of {activities} activities pass the limit of "
                f"{limits.MAX_GRID_CELLS} grid cells: raise time_step_s or lower horizon_s"
            )
