"""Changes to scenes, as other cameras and trackers would make them."""

from dataclasses import replace

import numpy as np

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.scene import Objects, Scene


def seen_otherwise(scene, scale=1.0, shift=0.0):
    human, objects = scene
    return Scene(
        replace(human, positions=human.positions * scale + shift),
        replace(objects, centers=objects.centers * scale + shift, sizes=objects.sizes * scale),
    )


def delayed(scene, seconds):
    return Scene(*(replace(track, stamp_ns=track.stamp_ns + to_ns(seconds)) for track in scene))


def with_human(scene, **changes):
    return Scene(replace(scene.human, **changes), scene.objects)


def with_objects(scene, **changes):
    return Scene(scene.human, replace(scene.objects, **changes))


def picked(scene, rows, ids=None):
    """Keep these objects, in this order."""
    objects, rows = scene.objects, np.array(rows, dtype=int)
    return Scene(
        scene.human,
        Objects(
            objects.stamp_ns,
            tuple(ids or (objects.ids[row] for row in rows)),
            tuple(objects.categories[row] for row in rows),
            *(array[rows] for array in (objects.centers, objects.sizes, objects.features)),
        ),
    )


def losing(scene, *keypoints):
    lost = np.isin(scene.human.names, keypoints)
    return with_human(scene, confidence=np.where(lost, 0, scene.human.confidence))
