from itertools import groupby

import pytest
from kitchen import FEATURE_SIZE

from anticipation_ros import api
from anticipation_ros.pipeline.perception import PerceptionStage
from anticipation_ros.pipeline.settings import PerceptionSettings
from anticipation_ros.simulation.kitchen import simulate


@pytest.mark.parametrize("seed", range(4))
def test_the_heaviest_account_lists_the_labels_that_were_published(feature_model, seed):
    model = api.load(feature_model)
    stage = PerceptionStage(model.segmenter, model.forecaster.course(), PerceptionSettings())
    frames = simulate(seed, feature_size=FEATURE_SIZE).features()
    accounts = [history.accounts[0] for frame in frames for history in stage.push(frame)]
    accounts = accounts[: len(accounts) * 3 // 4]  # Near the end, a new run may lead.
    published = [name for name, _ in groupby(account.spans[-1].activity for account in accounts)]
    assert len(published) > 1
    assert [span.activity for span in accounts[-1].spans][-len(published) :] == published
