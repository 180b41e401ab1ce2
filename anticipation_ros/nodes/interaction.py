"""The `interaction` node."""

from anticipation_ros.core import topics
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.base import StageNode
from anticipation_ros.nodes.inputs import TrackerSettings
from anticipation_ros.nodes.synchronizer import choose_matcher
from anticipation_ros.pipeline.interaction import InteractionStage
from anticipation_ros.pipeline.settings import InteractionSettings


class InteractionNode(StageNode):
    NAME = "interaction"
    OUTPUT = topics.INTERACTIONS
    SETTINGS = (InteractionSettings, TrackerSettings)

    def build(self, model: ModelFolder, device: str) -> InteractionStage:
        settings = parameters.read(self, InteractionSettings)
        part = model.interaction(device) if settings.enabled else None
        return InteractionStage(part, settings, choose_matcher(self))
