"""stored_models/ holds folders that a release wrote. Every later release must open them whole.

Never rewrite one: add a migration. Each was trained on three runs of `anticipation simulate
--recipe tea --streams tracks features`, by the command in its cards.
"""

from pathlib import Path

import pytest

from anticipation_ros import api
from anticipation_ros.io.bags import Bag
from anticipation_ros.simulation import kitchen

FOLDERS = sorted(Path(__file__).with_name("stored_models").iterdir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_every_part_of_a_stored_model_still_answers(folder):
    model = api.load(folder)
    task = kitchen.simulate(0, recipe="tea", feature_size=model.segmenter.feature_size)
    arrivals = ((value.stamp_ns, value) for value in kitchen.inputs(task))
    outputs = model.pipeline(rollouts=32, rate_hz=0.5).play(arrivals)
    forecasts = [output for _, output in outputs if isinstance(output, api.Forecast) and output.ok]
    assert {"add_teabag", "pour_water"} <= {forecast.current_activity for forecast in forecasts}
    assert all(forecast.timelines for forecast in forecasts)
    seen = {forecast.short_range.sub_activity for forecast in forecasts}
    assert bool({"reaching", "moving"} & seen) == ("interaction" in model.folder.parts)


def test_a_bag_of_the_first_release_opens_whole():
    """It holds the labels and the outputs of two events, as release 0.1.0 wrote them."""
    bag = Bag(Path(__file__).with_name("stored_bags") / "format_1")
    labels, history, forecast = (message.value() for message in bag.messages())
    assert (labels.person, labels.task, labels.activities[0].activity) == ("P1", "", "take_cup")
    assert (history.stated_done, history.tasks) == (("take_plate",), ())
    assert (forecast.current_activity, len(forecast.timelines)) == ("take_cup", 3)
    assert (forecast.short_range.sub_activity, forecast.tasks) == ("unknown", ())
