import pytest
from made_up_runs import tea_and_coffee

from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.training.fit import fit_forecaster


@pytest.fixture(scope="session")
def fitted():
    return fit_forecaster(tea_and_coffee(30), Options())


@pytest.fixture(scope="session")
def default(fitted):
    return fitted.part


@pytest.fixture(scope="session")
def paper():
    return fit_forecaster(tea_and_coffee(12), Options("paper")).part
