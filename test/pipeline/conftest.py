import pytest
from kitchen import at, seconds_of

from anticipation_ros import api
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.pipeline.graph import Pipeline
from anticipation_ros.pipeline.settings import PerceptionSettings, PipelineSettings


class Bench:
    """A pipeline on made-up time, which keeps what comes out."""

    def __init__(self, model, forecast=None, **perception):
        settings = PipelineSettings.seeded(0, rollouts=32, **(forecast or {}))
        self.model, self.settings = (
            model,
            settings._replace(perception=PerceptionSettings(**perception)),
        )
        self.pipeline = self.new_pipeline()
        self.outputs = {History: [], Outlook: [], Forecast: []}
        self.now_ns = at(0)

    def new_pipeline(self):
        model = self.model
        return Pipeline(
            segmenter=model.segmenter,
            interaction=model.interaction,
            forecaster=model.forecaster,
            course=model.folder.course(model.forecaster),
            settings=self.settings,
        )

    def play(self, values, late_s=0.0):
        """Each value arrives `late_s` after its stamp."""
        for value in values:
            self.wait_until(seconds_of(value.stamp_ns) + late_s)
            self.push(value)

    def push(self, value):
        self._keep(self.pipeline.push(value, self.now_ns))

    def wait_until(self, seconds):
        while self.now_ns // 10**8 < at(seconds) // 10**8:
            self.now_ns = (self.now_ns // 10**8 + 1) * 10**8
            self._keep(self.pipeline.tick(self.now_ns))
        self.now_ns = at(seconds)

    def _keep(self, outputs):
        for output in outputs:
            self.outputs[type(output)].append(output)

    @property
    def forecast(self):
        return self.outputs[Forecast][-1]

    @property
    def history(self):
        return self.outputs[History][-1]

    @property
    def spans(self):
        return [(s.activity, round(s.duration_s, 1)) for s in self.history.accounts[0].spans]

    @property
    def sessions(self):
        return list(dict.fromkeys(h.session_start_ns for h in self.outputs[History] if h.accounts))


@pytest.fixture(scope="session")
def loaded(feature_model):
    return api.load(feature_model)


@pytest.fixture
def make_bench(loaded):
    return lambda **settings: Bench(loaded, **settings)


@pytest.fixture
def bench(make_bench):
    return make_bench()
