"""The format of tracks that a set of recordings has in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from anticipation_ros.core.errors import InputError, MismatchError
from anticipation_ros.core.limits import MAX_KEYPOINTS
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Scene, TrackFormat


def common_format(scenes: Mapping[Recording, Sequence[Scene]]) -> TrackFormat:
    humans = [s.human for some in scenes.values() for s in some if s.human.present]
    objects = next((s.objects for some in scenes.values() for s in some if s.objects.ids), None)
    if not humans:
        raise InputError("the tracks show nobody")
    keypoints = sorted({name for names in {human.names for human in humans} for name in names})
    if len(keypoints) > MAX_KEYPOINTS:
        raise InputError(f"there are {len(keypoints)} keypoints, and the limit is {MAX_KEYPOINTS}")
    drawn = next((human.positions for human in humans if human.names), None)
    if drawn is None:
        drawn = objects.centers if objects else humans[0].positions
    track_format = TrackFormat(
        drawn.shape[1],
        tuple(keypoints),
        len(humans[0].features),
        objects.features.shape[1] if objects else 0,
    )
    for recording, some in scenes.items():
        try:
            for track in (track for scene in some for track in scene):
                track_format.check(track)
        except MismatchError as error:
            cause = str(error).replace("the model was trained on", "the first tracks have")
            raise InputError(f"{recording.name}: {cause}") from None
    return track_format
