"""Tells what kind of data a path holds, and loads it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.topics import HUMAN
from anticipation_ros.io.bags import Bag, Remap, is_bag
from anticipation_ros.io.bags.streams import bag_labels, time_zero_ns, with_streams
from anticipation_ros.io.cad120 import is_cad120, read_recordings
from anticipation_ros.io.datasets import layout, logs, public
from anticipation_ros.io.datasets.streams import Beside, attach_streams, unmatched
from anticipation_ros.io.labels import labelled_until_s, read_labels
from anticipation_ros.io.labels.choices import NO_CHOICES, Choices
from anticipation_ros.io.labels.rows import recording_name
from anticipation_ros.io.video import video_info
from anticipation_ros.models.common.progress import progress


@dataclass(frozen=True)
class Dataset:
    recordings: tuple[Recording, ...]
    train: tuple[Recording, ...]  # With no split, all of them.
    test: tuple[Recording, ...]
    activities: tuple[str, ...]  # In the order of mapping.txt, or else of first use.
    splits: tuple[int, ...]
    name: str
    terms: str = ""  # Empty: not known.
    bags: Mapping[str, Bag] = field(default_factory=dict)  # By recording, for those in bags.
    logs: tuple[Bag, ...] = ()  # The bags whose events were made into recordings.
    notes: tuple[str, ...] = ()  # What a user should hear, though it stops nothing.
    # Features that differ by split come from a network that was fitted to each training set.
    fitted_features: bool = False


def load_dataset(
    path: str | Path,
    *,
    split: int | None = None,
    fps: float | None = None,
    remap: Remap = (),
    known: Collection[str] = (),
    choices: Choices = NO_CHOICES,
) -> Dataset:
    """Load labels and open their recordings. Activities in `known` are spelt as they are there."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    if is_cad120(path):
        return _cad120(path, split)
    root = path if path.is_dir() else path.parent
    splits = layout.split_numbers(root)
    _check_split(path, split, splits)
    mapping, notes = layout.read_mapping(root), list[str]()
    if path.is_file() and is_bag(path):
        beside, files = Beside(bags={recording_name(path.name).casefold(): path}), []
    else:
        beside, files = Beside.find(root, split), _main_label_files(path)

    bags = {} if files else _open_bags(beside, remap)
    recordings, spelling = _labelled_bags(bags), mapping or tuple(known)
    if not recordings:
        files = files or layout.label_files(path)
        if not files and not any(map(logs.has_events, bags.values())):
            files = sorted(path.glob("[!.]*.json"))
    if files:
        fps = fps or public.known_rate(files) or _video_rate(files, beside, choices)
        found = read_labels(
            files, fps, spelling, closed=bool(mapping), choices=choices, notes=notes
        )
        recordings, bags = attach_streams(found, beside, fps, remap, notes)
        if split is None and not beside.arrays and any(root.glob("features/split*")):
            notes.append("the features differ by split, so none are used without --split")

    labelled = {recording.name.casefold() for recording in recordings}
    spare = {} if path in files else {k: p for k, p in beside.bags.items() if k not in labelled}
    logged = _logs(spare, bags, remap, beside_labels=bool(recordings))
    owners = layout.with_people(
        root, [*recordings, *(Recording(bag.name) for bag in logged.values())]
    )
    recordings, owners = owners[: len(recordings)], owners[len(recordings) :]
    runs = logs.logged_runs(
        list(zip(logged.values(), owners, strict=True)),
        mapping or (*known, *_activities(recordings)),
        notes,
        closed=bool(mapping),
    )
    if not recordings and not runs:  # Tracks label themselves.
        tracked = [bag for bag in bags.values() if bag.candidates([HUMAN])]
        bare = (with_streams(Recording(b.name, origin_ns=time_zero_ns(b)), b) for b in tracked)
        recordings = layout.with_people(root, list(bare))
        labelled = {recording.name.casefold() for recording in recordings}
        spare = {key: file for key, file in spare.items() if key not in labelled}
    if not recordings and not runs:
        raise InputError(
            f"{path} holds no labels: no labels.csv, no groundTruth folder, "
            "and no bag with a labels topic or with steps on activity_events"
        )
    present = {**beside.arrays, **beside.videos, **beside.bags} if files else beside.bags
    notes += unmatched(
        [r.name for r in recordings] if files else [],
        {k: p for k, p in present.items() if k not in logged and (files or k in spare)},
    )

    by_name = {r.name: r for r in (*recordings, *runs)}
    train, test = (list(by_name), []) if split is None else layout.read_split(root, split, by_name)
    for recording in layout.with_recognised(root, (by_name[n] for n in train), split, fps):
        by_name[recording.name] = recording
    source = public.identify(list(by_name))
    return Dataset(
        recordings=tuple(by_name.values()),
        train=tuple(by_name[name] for name in train),
        test=tuple(by_name[name] for name in test),
        activities=mapping or _activities([*recordings, *runs]),
        splits=splits,
        name=source.name if source else path.resolve().name,
        terms=source.terms if source else "",
        bags={name: bag for name, bag in bags.items() if name.casefold() in labelled},
        logs=tuple(logged.values()),
        notes=tuple(notes),
        fitted_features=(root / f"features/split{split}").is_dir(),
    )


def decoded(
    path: str | Path, split: int, obs: float, fps: float | None = None
) -> dict[str, tuple[Segment, ...]]:
    """Return a recogniser's labels for the first `obs` of each of a split's test recordings."""
    if not (folder := Path(path, "decoded", f"split{split}", f"obs-{obs:g}")).is_dir():
        raise InputError(f"{folder}: there is no such folder")
    return layout.read_decoded(folder, fps or public.known_rate(_main_label_files(Path(path))))


def _check_split(path: Path, split: int | None, splits: Sequence[int]) -> None:
    if split is not None and split not in splits:
        others = f"only {', '.join(map(str, splits))}" if splits else "nor any other"
        raise InputError(f"{path} has no split {split}, {others}")


def _main_label_files(path: Path) -> list[Path]:
    """The labels that come before those inside bags."""
    if path.is_file():
        return [path]
    tables = [file for file in layout.label_files(path) if file.stem.lower() == "labels"]
    return (
        layout.label_files(path / "groundTruth")
        or tables[:1]
        or layout.label_files(path / "labels")
        or sorted((path / "labels").glob("[!.]*.json"))
        or sorted(path.glob("labels.json"))
    )


def _video_rate(files: Sequence[Path], beside: Beside, choices: Choices) -> float | None:
    """The videos' rate, if they all have the same and a label file has a line for each frame."""
    pairs = [
        (file, beside.videos[key])
        for file in files
        # Label Studio counts frames at a rate of its own.
        if (key := recording_name(file.stem).casefold()) in beside.videos and file.suffix != ".json"
    ]
    infos = [video_info(video) for _, video in pairs]
    if len({round(info.fps, 2) for info in infos}) != 1 or not infos[0].duration_s:
        return None
    labelled_s = labelled_until_s(pairs[0][0], infos[0].fps, choices)
    return infos[0].fps if abs(labelled_s / infos[0].duration_s - 1) < 0.05 else None


def _open_bags(beside: Beside, remap: Remap) -> dict[str, Bag]:
    bags = (Bag(path, remap) for path in progress(beside.bags.values(), "Opening bags"))
    return {bag.name: bag for bag in bags}


def _labelled_bags(bags: Mapping[str, Bag]) -> list[Recording]:
    return [with_streams(labels, bag) for bag in bags.values() if (labels := bag_labels(bag))]


def _logs(
    spare: Mapping[str, Path], opened: Mapping[str, Bag], remap: Remap, *, beside_labels: bool
) -> dict[str, Bag]:
    """Return the bags with no labels whose events stand in for them."""
    by_path, found = {bag.path: bag for bag in opened.values()}, {}
    for key, path in spare.items():
        with suppress(InputError):  # Nobody asked for this bag, and it is named as unlabelled.
            bag = by_path.get(path) or Bag(path, remap)
            # Where others are labelled, a recording of sensors is still waiting for its labels.
            waiting = beside_labels and (logs.has_sensors(bag) or bag_labels(bag))
            if logs.has_events(bag) and not waiting:
                found[key] = bag
    return found


def _cad120(path: Path, split: int | None) -> Dataset:
    recordings = read_recordings(path)
    subjects = sorted({recording.person for recording in recordings})
    splits = tuple(range(1, len(subjects) + 1))
    _check_split(path, split, splits)
    held_out = subjects[split - 1] if split else None
    return Dataset(
        recordings=tuple(recordings),
        train=tuple(r for r in recordings if r.person != held_out),
        test=tuple(r for r in recordings if r.person == held_out),
        activities=_activities(recordings),
        splits=splits,
        name=public.CAD120.name,
        terms=public.CAD120.terms,
    )


def _activities(recordings: Sequence[Recording]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(s.activity for r in recordings for s in r.activities))
