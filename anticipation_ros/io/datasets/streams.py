"""Finds the bag, video or feature array of each labelled recording, and checks that it fits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from anticipation_ros.core.clock import to_s
from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.bags import Bag, Remap, is_bag
from anticipation_ros.io.bags.files import holds_storage
from anticipation_ros.io.bags.streams import bag_labels, last_stamp_ns, time_zero_ns, with_streams
from anticipation_ros.io.features import FeatureFile, open_features
from anticipation_ros.io.labels.rows import Labelled, recording_name
from anticipation_ros.io.sources import with_video
from anticipation_ros.io.tables import some as some
from anticipation_ros.io.video import VIDEO_SUFFIXES, video_info
from anticipation_ros.models.common.progress import progress

_FOLDERS = ("bags", "recordings", "videos", "features", ".")
_OVERRUN_S = 1.0  # How far a label may pass the last frame: people round.
_MOSTLY_UNLABELLED = 1.5  # Of the frames that there are to the frames that are labelled.


@dataclass
class Beside:
    """The recordings in a data set's folder, by their names in lower case."""

    bags: dict[str, Path] = field(default_factory=dict)
    videos: dict[str, Path] = field(default_factory=dict)
    arrays: dict[str, Path] = field(default_factory=dict)

    @classmethod
    def find(cls, root: Path, split: int | None) -> Beside:
        found = cls()
        for folder in (root / name for name in (f"features/split{split}", *_FOLDERS)):
            if is_bag(folder):
                found.bags.setdefault(folder.resolve().name.casefold(), folder)
                continue
            for path in sorted(folder.glob("[!.]*")):
                name = (path.name if path.is_dir() else recording_name(path.name)).casefold()
                if path.suffix.lower() in VIDEO_SUFFIXES:
                    found.videos.setdefault(name, path)
                elif path.suffix == ".npy":
                    found.arrays.setdefault(name, path)
                elif path.name not in _FOLDERS and holds_storage(path):
                    found.bags.setdefault(name, path)
        return found


def attach_streams(
    found: Sequence[Labelled], beside: Beside, fps: float | None, remap: Remap, notes: list[str]
) -> tuple[list[Recording], dict[str, Bag]]:
    """A bag comes before a video of its name, which is only its export."""
    recordings, bags = [], {}
    for labelled in progress(found, "Opening recordings"):
        recording, key = labelled.recording, labelled.recording.name.casefold()
        if key in beside.bags:
            bag = bags[recording.name] = Bag(beside.bags[key], remap)
            recording = replace(with_streams(recording, bag), origin_ns=time_zero_ns(bag))
            recording = _completed(recording, bag_labels(bag))
            if (last_ns := last_stamp_ns(bag)) is not None:
                _check_length(labelled, to_s(last_ns - recording.origin_ns))
        elif key in beside.videos:
            recording = with_video(recording, beside.videos[key])
            if (duration_s := video_info(beside.videos[key]).duration_s) is not None:
                _check_length(labelled, duration_s)
        recordings.append(recording)
    arrays = {
        beside.arrays[key]: labelled
        for labelled in found
        if (key := labelled.recording.name.casefold()) in beside.arrays and key not in beside.bags
    }
    features = _features(arrays, fps, notes) if arrays else {}
    return [replace(r, features=features.get(r.name, r.features)) for r in recordings], bags


def _completed(recording: Recording, own: Recording | None) -> Recording:
    """Take from a bag's own labels what the table leaves unsaid."""
    if own is None:
        return recording
    shift_s = to_s(own.origin_ns - recording.origin_ns)

    def shifted(segments: Iterable[Segment]) -> tuple[Segment, ...]:
        return tuple(s._replace(start_s=s.start_s + shift_s) for s in segments)

    return replace(
        recording,
        person=recording.person or own.person,
        task=recording.task or own.task,
        finished=recording.finished and own.finished,
        sub_activities=recording.sub_activities or shifted(own.sub_activities),
        affordances=recording.affordances or {k: shifted(v) for k, v in own.affordances.items()},
    )


def _features(
    arrays: Mapping[Path, Labelled], fps: float | None, notes: list[str]
) -> dict[str, FeatureFile]:
    if fps is None:
        raise InputError(f"{next(iter(arrays))} holds no frame rate: pass --fps")
    frames = {path: round(labelled.last.end_s * fps) for path, labelled in arrays.items()}
    files = open_features(frames, fps)
    if sum(file.frames for file in files.values()) > _MOSTLY_UNLABELLED * sum(frames.values()):
        notes.append(f"the feature arrays go on long after their labels: is --fps {fps:g} right?")
    features = {}
    for path, file in files.items():
        recording, extra = arrays[path].recording, file.frames - frames[path]
        if recording.fps and abs(extra) > _slack(frames[path]):
            raise InputError(
                f"neither side of the array {path} is near the {frames[path]} frames "
                f"that {arrays[path].last.place.file} labels"
            )
        if -extra > _slack(frames[path]):
            _check_length(arrays[path], file.frames / fps)
        # Labels of every frame set the length. A table's may stop before the recording does.
        length = frames[path] if recording.fps else max(frames[path], file.frames)
        features[recording.name] = replace(file, frames=length)
    return features


def _slack(frames: int) -> int:
    """How far an array's length may be from its labels': extractors drop a window at the ends."""
    return max(5, min(32, frames // 10), frames // 100)


def _check_length(labelled: Labelled, length_s: float) -> None:
    row = labelled.last
    if row.end_s > length_s + _OVERRUN_S:
        raise row.place.error(
            f"{row.label!r} ends at {row.end_s:g} s, past the end of {row.recording} "
            f"at {length_s:.1f} s"
        )


def unmatched(names: Sequence[str], files: Mapping[str, Path]) -> list[str]:
    labelled = {name.casefold() for name in names}
    spare = [path.name for key, path in files.items() if key not in labelled]
    notes = []
    if files and (lone := [name for name in names if name.casefold() not in files]):
        hint = suggestion(lone[0], spare)
        notes.append(f"no recording was found for the labels of {some(lone)}{hint}")
    if spare:
        notes.append(f"there are no labels for {some(spare)}")
    return notes
