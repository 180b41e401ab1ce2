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
        return PerceptionStage(
            segmenter,
            model.course(model.forecaster("cpu")),
            settings,
            choose_matcher(self) if segmenter and segmenter.track_format else NearestMatcher,
            # A bag does not wait for a download, so on its time the node does.
            waits=self.get_parameter("use_sim_time").value,
            report=self.get_logger().info,
            model_name=parameters.read(self, parameters.NodeSettings).model,
        )
