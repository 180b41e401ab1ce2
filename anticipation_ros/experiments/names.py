"""Recognition by name on real video: from typed runs alone, then with a few recordings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.evidence import Evidence
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.core.vocabulary import IDLE, RESERVED
from anticipation_ros.evaluation.scores import score_forecasts
from anticipation_ros.experiments.results import Table
from anticipation_ros.experiments.segmenter_folds import Trained, evidence_of, frames_of, trained
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.segmenter.handcrafted import MOTION, MOVING_COLOURS
from anticipation_ros.models.segmenter.restore import restore
from anticipation_ros.pipeline.belief.transitions import Transitions
from anticipation_ros.pipeline.following import follow, history_of, published

type Frames = list[tuple[int, Floats | None]]

_WEIGHTS = (0.15, 0.25, 0.35, 0.5)  # Of the names' evidence.
_BEFORE_S, _PAUSE_S, _HORIZON_S = 60.0, 30.0, 30
# GTEA's steps and tasks in Breakfast's words. Its coffee is spooned, and Breakfast's is poured.
_KITCHEN_STEPS = {
    "take a cup": "take_cup",
    "add coffee": "pour_coffee",
    "add water": "pour_water",
    "add a tea bag": "add_teabag",
    "add sugar": "spoon_sugar pour_sugar",
    "stir": "stir_coffee stir_tea",
}
_KITCHEN_TASKS = {"coffee with sugar": "coffee", "coffee with honey": "coffee", "tea": "tea"}


class NamesBenchmark:
    """Each frame is described once. Videos are joined and paused by splicing those descriptors."""

    def __init__(
        self,
        typed: Sequence[Recording],
        videos: Sequence[Recording],
        clips: Sequence[Recording],
        options: Options,
        cache: Path,
    ) -> None:
        self._typed, self._videos, self._clips = list(typed), videos, clips
        self._options, self._cache = replace(options, source="images"), cache
        self._parts = trained(self._typed, self._options, cache)
        self._period_ns = to_ns(1 / self._parts.segmenter.rate_hz)

    @cached_property
    def _frames(self) -> dict[Recording, Frames]:
        recordings = progress([*self._videos, *self._clips], "reading the videos")
        return {r: list(frames_of(r, self._parts.segmenter)) for r in recordings}

    def day_one(self) -> Iterator[Table]:
        plain = {"As it ships": self._parts} | {
            f"Weight {weight}": self._weighted(weight) for weight in _WEIGHTS
        }
        rights = {
            name: [
                [self._right(parts, v, told=told) for v in self._videos] for told in (False, True)
            ]
            for name, parts in plain.items()
        }
        rows = {name: [_pooled(some) for some in both] for name, both in rights.items()}
        chosen = [
            max(
                list(rights.values())[1:],
                key=lambda both: sum(_pooled(some[:n] + some[n + 1 :]) for some in both),
            )
            for n in range(len(self._videos))
        ]
        rows["Weight chosen on the other videos"] = [
            _pooled([both[told][n] for n, both in enumerate(chosen)]) for told in (0, 1)
        ]
        for name, change in (
            ("No camera", "blind"),
            ("After other rooms", "late"),
            ("With a still pause", "paused"),
        ):
            if change != "late" or self._clips:
                rows[name] = [
                    _pooled(
                        [
                            self._right(self._parts, v, told=told, change=change)
                            for v in self._videos
                        ]
                    )
                    for told in (False, True)
                ]
        yield Table("Frame accuracy from typed runs alone", ["Not told", "Told"], dict(rows))
        briers = {
            name: [self._brier(blind=blind)]
            for name, blind in (("By name", False), ("No camera", True))
        }
        yield Table(f"Forecasts to {_HORIZON_S} s, not told", ["Brier"], dict(briers), 3)
        if self._clips:
            yield Table(
                "Frames of other rooms", ["A step is named"], self._named_elsewhere(self._parts)
            )

    def with_recordings(self) -> Iterator[Table]:
        rows: dict[str, Sequence[float]] = {}
        for count in range(len(self._videos)):
            rights: list[list[Bools]] = [[], []]
            for some in progress(list(combinations(self._videos, count)), f"{count} recordings"):
                parts = trained([*self._typed, *some], self._options, self._cache)
                for told, video in ((t, v) for t in (0, 1) for v in self._videos if v not in some):
                    rights[told].append(self._right(parts, video, told=bool(told)))
            rows[f"{count} recordings"] = [_pooled(some) for some in rights]
        yield Table("Frame accuracy on the other videos", ["Not told", "Told"], rows)

    def _named_elsewhere(self, parts: Trained) -> dict[str, Sequence[float]]:
        def named(frames: Frames) -> Bools:
            evidence = evidence_of(parts.segmenter, frames)
            said = [published(b).argmax() for b in follow(parts.model, parts.segmenter, evidence)]
            return np.array(said) < parts.model.idle

        clips = [self._frames[clip] for clip in self._clips]
        return {
            "Singly": [_pooled(list(map(named, clips)))],
            "Joined": [_pooled([named(self._joined(clips))])],
        }

    def kitchen(self) -> Iterator[Table]:
        """Score the shipped model of that name, on the steps and tasks that it has a name for."""
        folder, names, tasks = ModelFolder.open("kitchen"), _KITCHEN_STEPS, _KITCHEN_TASKS
        course = folder.course(folder.forecaster("cpu"))
        assert course is not None
        segmenter = restore(folder.entry("segmenter").stored, self._options.device)
        parts = Trained(segmenter, None, Transitions(course))
        rows: dict[str, Sequence[float]] = {}
        for video in (video for video in self._videos if video.task in tasks):
            evidence = evidence_of(parts.segmenter, self._frames[video])
            beliefs = list(follow(parts.model, parts.segmenter, evidence))
            said = [parts.model.name(int(published(belief).argmax())) for belief in beliefs]
            truth = labels_at(video.activities, np.array([time_s for time_s, _ in evidence]), IDLE)
            pairs = [(t, s) for t, s in zip(truth, said, strict=True) if t in names]
            ((_, commonest),) = Counter(true for true, _ in pairs).most_common(1)
            shares = history_of(beliefs[-1], evidence[-1][0]).task_probabilities
            share = shares[parts.model.tasks.index(tasks[video.task])]
            right = fmean(label in names[true].split() for true, label in pairs)
            best_other = max(other for other in shares if other != share)
            rows[video.name] = [100 * x for x in (right, commonest / len(pairs), share, best_other)]
        yield Table(
            "kitchen", ["Accuracy", "The commonest step", "Its task", "The likeliest other"], rows
        )
        if self._clips:
            yield Table("kitchen in other rooms", ["A step is named"], self._named_elsewhere(parts))

    def _weighted(self, weight: float) -> Trained:
        segmenter = self._parts.segmenter
        calibration = segmenter.calibration._replace(names_weight=weight)
        return self._parts._replace(segmenter=replace(segmenter, calibration=calibration))

    def _joined(self, parts: Sequence[Frames]) -> Frames:
        descriptors = (descriptor for frames in parts for _, descriptor in frames)
        return [(n * self._period_ns, descriptor) for n, descriptor in enumerate(descriptors)]

    def _right(self, parts: Trained, video: Recording, *, told: bool, change: str = "") -> Bools:
        """Whether each frame inside a labelled step is named rightly."""
        frames = self._frames[video]
        truth = labels_at(video.activities, np.array([ns / 1e9 for ns, _ in frames]), IDLE)
        added: Frames = []
        place = len(frames) // 2 if change == "paused" else 0
        if change == "late":
            clips = self._joined([self._frames[clip] for clip in self._clips])
            added = clips[: to_ns(_BEFORE_S) // self._period_ns]
        elif change == "paused":
            still = np.array(frames[place][1])
            still[MOTION] = still[MOVING_COLOURS] = 0
            added = [(0, still)] * (to_ns(_PAUSE_S) // self._period_ns)
        truth[place:place] = [IDLE] * len(added)
        evidence = evidence_of(
            parts.segmenter, self._joined([frames[:place], added, frames[place:]])
        )
        evidence = _blinded(evidence, parts) if change == "blind" else evidence
        beliefs = follow(parts.model, parts.segmenter, evidence, video.task if told else "")
        said = (parts.model.name(int(published(belief).argmax())) for belief in beliefs)
        return np.array([s == t for s, t in zip(said, truth, strict=True) if t not in RESERVED])

    def _brier(self, *, blind: bool) -> float:
        segmenter, forecaster, model = self._parts
        assert forecaster is not None
        runs = []
        for video in self._videos:
            evidence, forecasts = evidence_of(segmenter, self._frames[video]), []
            evidence = _blinded(evidence, self._parts) if blind else evidence
            beliefs = zip(evidence, follow(model, segmenter, evidence), strict=True)
            for (time_s, _), belief in list(beliefs)[2 :: round(segmenter.rate_hz)]:
                history = history_of(belief, time_s)
                forecast = forecaster.forecast(
                    history, Sampling(2.0 * _HORIZON_S), self._options.seed
                )
                forecasts.append(replace(forecast, stamp_ns=history.stamp_ns))
            runs.append((video, forecasts))
        scores = score_forecasts(*runs).by_horizon
        return fmean(score.brier for ahead_s, score in scores.items() if ahead_s <= _HORIZON_S)


def _blinded(
    evidence: list[tuple[float, Evidence]], parts: Trained
) -> list[tuple[float, Evidence]]:
    """With no camera, only time passes."""
    flat = Evidence(np.zeros(len(parts.segmenter.vocabulary)))
    return [(time_s, flat) for time_s, _ in evidence]


def _pooled(rights: Sequence[Bools]) -> float:
    return 100 * float(np.concatenate(rights).mean())
