from dataclasses import replace

import numpy as np

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import Image
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.scene import Objects
from anticipation_ros.core.status import Reason
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.pipeline.graph import Pipeline, with_ticks
from anticipation_ros.simulation.kitchen import inputs, simulate

MODEL = ModelFolder.open().interaction("cpu")


def outlooks(items, *, ahead):
    pipeline = Pipeline(interaction=MODEL)
    items = pipeline.read_ahead(items) if ahead else items
    outputs = ((item[0], output) for item in items for output in pipeline.take(*item))
    return [(now_ns, output) for now_ns, output in outputs if isinstance(output, Outlook)]


def test_reading_ahead_changes_no_outlook_through_silences_and_a_loop():
    tracks = list(inputs(replace(simulate(0), images=None)))
    without_objects = [track for track in tracks[500:620] if not isinstance(track, Objects)]
    played = [*tracks[:300], *tracks[420:500], *without_objects, *tracks[:150]]
    items = list(with_ticks((track.stamp_ns, track) for track in played))
    plain, ours = outlooks(items, ahead=False), outlooks(items, ahead=True)
    assert {Reason.INPUT_STOPPED, Reason.NO_OBJECTS} < {o.health.reason for _, o in plain}
    for (one_ns, one), (other_ns, other) in zip(plain, ours, strict=True):
        assert (one_ns, one.stamp_ns, one.health) == (other_ns, other.stamp_ns, other.health)
        np.testing.assert_allclose(one.anticipated, other.anticipated, atol=1e-5)


def test_it_reads_only_a_few_large_images_ahead():
    frame = np.zeros((1080, 1920, 3), np.uint8)
    items = iter([(to_ns(k), Image.from_rgb(to_ns(k), frame)) for k in range(100)])
    next(Pipeline(interaction=MODEL).read_ahead(items))
    assert len(list(items)) > 90
