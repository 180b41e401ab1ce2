"""The `perception` node."""

from anticipation_ros.core import topics
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.base import StageNode
from anticipation_ros.nodes.inputs import TrackerSettings
from anticipation_ros.nodes.synchronizer import choose_matcher
from anticipation_ros.pipeline.pairing import NearestMatcher
from anticipation_ros.pipeline.perception import PerceptionStage
from anticipation_ros.pipeline.settings import PerceptionSettings


class PerceptionNode(StageNode):
    NAME = "perception"
    OUTPUT = topics.OBSERVED_ACTIVITIES
    SETTINGS = (PerceptionSettings, TrackerSettings)

    def build(self, model: ModelFolder, device: str) -> PerceptionStage:
        settings = parameters.read(self, PerceptionSettings)
        segmenter = model.segmenter(device) if settings.use_segmenter else None
        forecaster = model.forecaster("cpu")  # Only its vocabulary is needed here.
        return PerceptionStage(
            segmenter,
            forecaster.vocabulary if forecaster else None,
            model.endings,
            settings,
            choose_matcher(self) if segmenter and segmenter.track_format else NearestMatcher,
        )
