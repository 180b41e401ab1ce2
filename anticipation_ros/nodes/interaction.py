"""The `interaction` node."""

from rclpy.clock import Clock, ClockType

from anticipation_ros.core import topics
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.base import StageNode
from anticipation_ros.nodes.inputs import TrackerSettings
from anticipation_ros.nodes.overlay import Overlay
from anticipation_ros.nodes.synchronizer import choose_matcher
from anticipation_ros.pipeline.interaction import InteractionStage
from anticipation_ros.pipeline.settings import InteractionSettings

_OVERLAY_S = 0.1


class InteractionNode(StageNode):
    NAME = "interaction"
    OUTPUT = topics.INTERACTIONS
    SETTINGS = (InteractionSettings, TrackerSettings)

    def build(self, model: ModelFolder, device: str) -> InteractionStage:
        settings = parameters.read(self, InteractionSettings)
        part = model.interaction(device) if settings.enabled else None
        return InteractionStage(part, settings, choose_matcher(self))

    def _connect(self) -> None:
        super()._connect()
        assert isinstance(self.stage, InteractionStage)
        overlay = Overlay(self, self.stage)
        self._closers.append(overlay.close)
        self._every(_OVERLAY_S, overlay.draw, Clock(clock_type=ClockType.STEADY_TIME))
