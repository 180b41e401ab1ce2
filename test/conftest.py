import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from anticipation_ros.models.common.threads import default_to_one_thread

default_to_one_thread()
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of the public data sets."""
    if not os.environ.get("ANTICIPATION_DATA"):
        pytest.skip("ANTICIPATION_DATA does not name the folder of the public data sets")
    return Path(os.environ["ANTICIPATION_DATA"])


@pytest.fixture(scope="session")
def feature_model(tmp_path_factory):
    """The shipped model, but with a segmenter of the simulator's feature vectors."""
    from kitchen import FEATURE_SIZE

    from anticipation_ros.io.model_folder import Entry, ModelFolder, save_model
    from anticipation_ros.models.common.job import Options
    from anticipation_ros.simulation.kitchen import simulate
    from anticipation_ros.training.activities import fit_segmenter

    runs = [simulate(seed, feature_size=FEATURE_SIZE) for seed in range(1000, 1015)]
    segmenter = fit_segmenter(runs, Options(source="features")).part
    shipped = ModelFolder.open()
    entries = {part: shipped.entry(part) for part in shipped.parts}
    entries["segmenter"] = Entry(segmenter.store(), {})
    return save_model(tmp_path_factory.mktemp("features") / "model", entries, shipped.chain).path


@pytest.fixture
def graph(tmp_path):
    """A ROS domain of the test's own, with a probe in it."""
    from live import live_graph

    with live_graph(tmp_path) as graph:
        yield graph
