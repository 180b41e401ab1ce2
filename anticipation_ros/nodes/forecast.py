"""The `forecast` node."""

from typing import Any

from rclpy.clock import Clock, ClockType

from anticipation_ros.core import topics
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.base import StageNode
from anticipation_ros.nodes.views import Views
from anticipation_ros.pipeline.forecast import ForecastStage
from anticipation_ros.pipeline.settings import ForecastSettings

_VIEWS_S = 0.25


class ForecastNode(StageNode):
    NAME = "forecast"
    OUTPUT = topics.FUTURE_ACTIVITIES
    SETTINGS = (ForecastSettings,)

    def build(self, model: ModelFolder, device: str) -> ForecastStage:
        settings = parameters.read(self, ForecastSettings)
        return ForecastStage(model.forecaster(device), model.hash, settings)

    def _connect(self) -> None:
        super()._connect()
        assert isinstance(self.stage, ForecastStage)
        views = Views(self, self.stage)
        self._closers.append(views.close)
        self._every(_VIEWS_S, views.draw, Clock(clock_type=ClockType.STEADY_TIME))

    def _apply(self, changes: dict[str, Any]) -> None:
        if isinstance(self.stage, ForecastStage):
            self.stage.configure(parameters.read(self, ForecastSettings, **changes))
