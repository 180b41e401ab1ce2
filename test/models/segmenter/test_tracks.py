from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.scene import Human, Objects, Scene, TrackFormat
from anticipation_ros.models.segmenter.tracks import TrackReader
from anticipation_ros.simulation.kitchen import simulate

SCENES = list(islice(simulate(0).scenes(), 0, 400, 4))
READER = TrackReader.fit(TrackFormat(2, SCENES[0].human.names), [SCENES])


def described(scenes):
    return np.array(list(map(READER.start(), scenes)))


def test_units_origin_and_the_order_of_objects_do_not_matter():
    def changed(human, objects):
        ids, categories = objects.ids[::-1], objects.categories[::-1]
        centers, sizes = objects.centers[::-1] / 100 + 3, objects.sizes[::-1] / 100
        return Scene(
            replace(human, positions=human.positions / 100 + 3),
            Objects(objects.stamp_ns, ids, categories, centers, sizes, objects.features),
        )

    np.testing.assert_allclose(described(changed(*s) for s in SCENES), described(SCENES), atol=1e-3)


@pytest.mark.parametrize("keypoints", [1, 5])
def test_few_keypoints_and_no_objects_still_give_finite_numbers(keypoints):
    def bare(human):
        kept = slice(keypoints)
        human = Human(human.stamp_ns, human.names[kept], human.positions[kept], np.ones(keypoints))
        return Scene(human, Objects.none(human.stamp_ns, 3))

    rows = [row for row in map(READER.start(), (bare(s.human) for s in SCENES)) if row is not None]
    assert np.shape(rows)[1] == sum(block.size for block in READER.blocks)
    assert np.isfinite(rows).all()


def test_a_scene_without_a_person_has_no_descriptor():
    human, objects = SCENES[0]
    assert READER.start()(Scene(replace(human, confidence=np.zeros(5)), objects)) is None


def test_tracks_of_another_kind_are_named():
    human, objects = SCENES[0]
    with pytest.raises(MismatchError, match="3-D"):
        READER.start()(Scene(replace(human, positions=np.ones((5, 3))), objects))
