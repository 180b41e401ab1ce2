import pytest

from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.simulation.kitchen import simulate


@pytest.fixture(scope="package")
def model():
    return ModelFolder.open().interaction("cpu")


@pytest.fixture(scope="package")
def scenes():
    """Fifteen seconds of a run that the shipped model has not seen."""
    return list(simulate(0, tracks_hz=10).scenes())[:150]
