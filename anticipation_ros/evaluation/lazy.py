"""Spares the forecaster the work that no score looks at. It changes no number.

The pipeline publishes ten forecasts a second and one a second is scored. A forecaster's answer
depends on nothing but its arguments, so it can be put off until it is wanted.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from anticipation_ros.core.course import Course
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import Forecaster, Stored
from anticipation_ros.core.settings import Sampling

_FROM_THE_STAGE = ("stamp_ns", "session_start_ns", "model_hash", "health", "short_range")


@dataclass(frozen=True, eq=False)
class _Lazy(Forecast):
    draw: Callable[[], Forecast] | None = None

    def __post_init__(self) -> None:
        """Its arrays are those of one blank forecast, and need not be checked each time."""


class LazyForecaster:
    """A forecaster whose forecasts are blank until they are `settled`."""

    def __init__(self, forecaster: Forecaster) -> None:
        self._forecaster = forecaster
        self.vocabulary, self.tasks = forecaster.vocabulary, forecaster.tasks
        self._blank = vars(Forecast.empty(self.vocabulary, 0, 0, self.tasks))

    def forecast(
        self, history: History, sampling: Sampling, seed: int, outlook: Outlook | None = None
    ) -> Forecast:
        return _Lazy(
            **self._blank, draw=partial(self._forecaster.forecast, history, sampling, seed, outlook)
        )

    def course(self) -> Course | None:
        return self._forecaster.course()

    def store(self) -> Stored:
        return self._forecaster.store()


def settled(forecast: Forecast) -> Forecast:
    if not isinstance(forecast, _Lazy) or forecast.draw is None:
        return forecast
    return replace(forecast.draw(), **{name: getattr(forecast, name) for name in _FROM_THE_STAGE})
