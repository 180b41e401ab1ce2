import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
