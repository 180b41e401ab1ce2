"""One video, bag or feature file as a recording."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.recording import Recording
from anticipation_ros.io.bags import Bag, Remap
from anticipation_ros.io.bags.files import is_storage_name
from anticipation_ros.io.bags.streams import bag_labels, time_zero_ns, with_streams
from anticipation_ros.io.features import FeatureFile
from anticipation_ros.io.fingerprint import fingerprint
from anticipation_ros.io.video import read_video, video_info


def open_recording(
    path: str | Path, fps: float | None, *, feature_size: int | None = None, remap: Remap = ()
) -> Recording:
    """Open a recording. Its `fps` is a video's own rate, or the given one for a feature file.

    `feature_size` tells a feature array's orientation; without it, rows are frames.
    """
    path = Path(path)
    if path.is_dir() or is_storage_name(path.name) or path.suffix == ".bag":
        bag = Bag(path, remap)
        labels = bag_labels(bag) or Recording(bag.name, origin_ns=time_zero_ns(bag))
        return with_streams(labels, bag)
    if path.suffix == ".npy":
        if fps is None:
            raise InputError(f"{path} holds no frame rate: pass --fps")
        return Recording(path.stem, fps=fps, features=FeatureFile.open(path, fps, feature_size))
    return with_video(Recording(path.stem, fps=video_info(path).fps), path)


def with_video(recording: Recording, path: Path) -> Recording:
    return replace(recording, images=partial(read_video, path), fingerprint=fingerprint([path]))
