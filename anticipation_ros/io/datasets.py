"""Data sets."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.features import open_features
from anticipation_ros.io.labels import read_label_file


@dataclass(frozen=True)
class Dataset:
    recordings: tuple[Recording, ...]
    train: tuple[Recording, ...]
    test: tuple[Recording, ...]
    activities: tuple[str, ...]
    splits: tuple[int, ...]
    name: str = ""
    terms: str = ""
    notes: tuple[str, ...] = ()


def _rate(path: Path) -> float:
    for name, seconds in {"P03_cam01_P03_cereals": 55.5, "rgb-01-1": 389.4}.items():
        if (file := path / "groundTruth" / f"{name}.txt").is_file():
            return float(round(read_label_file(file, 1)[-1].end_s / seconds))
    raise NotImplementedError


def decoded(path: str | Path, split: int, obs: float) -> dict[str, tuple[Segment, ...]]:
    fps = _rate(Path(path))
    folder = Path(path, "decoded", f"split{split}", f"obs-{obs:g}")
    return {file.stem: read_label_file(file, fps) for file in sorted(folder.glob("*.txt"))}


def load_dataset(
    path: str | Path, *, split: int | None = None, fps: float | None = None
) -> Dataset:
    path = Path(path)
    fps = fps or _rate(path)
    found = {}
    for file in sorted(path.glob("groundTruth/*.txt")):
        person = re.match(r"P\d+|rgb-\d+|", file.stem)[0]
        found[file.stem] = Recording(
            file.stem, person, fps=fps, activities=read_label_file(file, fps)
        )
    if (folder := path / "features" / f"split{split}").is_dir():
        frames = {folder / f"{n}.npy": round(r.duration_s * fps) for n, r in found.items()}
        for file, stream in open_features(frames, fps, whole=True).items():
            found[file.stem] = replace(found[file.stem], features=stream)
    train, test = list(found), []
    if split is not None:
        train, test = (
            [
                Path(n).stem
                for n in (path / f"splits/{side}.split{split}.bundle").read_text().split()
                if n[0] != "#"
            ]
            for side in ("train", "test")
        )
    for file in sorted(path.glob("decoded/split*/obs-*/*.txt")):
        if file.parts[-3] != f"split{split}" and file.stem not in test:
            r = found[file.stem]
            found[file.stem] = replace(r, recognised=(*r.recognised, read_label_file(file, fps)))
    return Dataset(
        tuple(found.values()),
        tuple(found[n] for n in train),
        tuple(found[n] for n in test),
        tuple((path / "mapping.txt").read_text().split()[1::2]),
        tuple(sorted(int(f.name.split(".")[1][5:]) for f in path.glob("splits/test.split*"))),
        "Breakfast" if fps == 15 else path.name,
        "CC BY 4.0" if fps == 15 else "",
    )
