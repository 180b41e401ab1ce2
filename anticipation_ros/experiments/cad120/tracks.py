"""The live model on CAD-120's box tracks: leave one subject out, through the node's own session."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.body import hands_among
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.metrics.anticipation import brier, calibration_error, reliability
from anticipation_ros.core.metrics.interaction import confusion, handled, macro_f1, resting_among
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import Stored
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Scene
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.models.common.folds import held_apart
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.interaction.beliefs import LOOK_AHEAD_S, WINDOW_S
from anticipation_ros.models.interaction.model import TrackModel
from anticipation_ros.models.interaction.restore import restore
from anticipation_ros.models.interaction.training.examples import (
    indices_at,
    object_labels,
    paced_scenes,
)
from anticipation_ros.models.interaction.training.fit import fit_interaction

LEADS_S = (0.0, 0.5, 1.0, 1.5)  # Before the hand arrives.
TIMELINE_TIMES_S = (2.0, 5.0, 10.0, 17.0)
NAMERS = ("ours", "nearest box", "nearest centre")


class Played(NamedTuple):
    """One fold. `labels` has a row for each label: video, step, entity, ahead, truth, said.

    Entity 0 is the human, and the others count through a recording's labelled objects.
    """

    test: Sequence[Recording]
    names: tuple[Sequence[str], Sequence[str]]  # Of the human and of objects. Last: no answer.
    arrays: Arrays

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Yield subject, video, step, entity, task, truth and prediction."""
        for video, step, entity, ahead, truth, said in self.arrays["labels"].tolist():
            recording, names = self.test[video], self.names[entity > 0]
            who, task = (
                ("human", *recording.affordances)[entity],
                ("detection", "anticipation")[ahead],
            )
            yield recording.person, recording.name, step + 1, who, task, names[truth], names[said]

    def scores(self) -> list[float]:
        """F1 in Table I's columns and of the detection held, and the share unanswered (a miss)."""
        _, _, entity, ahead, truth, said = self.arrays["labels"].T
        cells = [
            (objects, ((entity > 0) == objects) & (ahead == a))
            for a in (0, 1)
            for objects in (0, 1)
        ]
        return [
            *(_f1(truth[rows], said[rows], len(self.names[objects])) for objects, rows in cells),
            _f1(self.arrays["hold"][:, 0], self.arrays["hold"][:, 1], len(self.names[0])),
            100 * self.arrays["unanswered"].mean(),
        ]


class Summary(NamedTuple):
    """Rows of tables. F1 is by fold, and the rest is pooled."""

    f1: dict[str, Sequence[float]]
    handled: dict[str, Sequence[float]]
    reaches: int
    named: dict[str, Sequence[float]]
    timelines: dict[str, Sequence[float]]


def run_fold(recordings: Sequence[Recording], subject: str, seed: int, cache: Path) -> Played:
    train, test = held_apart(recordings, [r.person for r in recordings], subject)

    def fit() -> Arrays:
        _, config, weights = fit_interaction(train, Options(seed=seed)).part.store()
        return {**weights, "config": np.frombuffer(json.dumps(config).encode(), np.uint8)}

    key = digest(recordings), seed
    weights = cached(cache, f"tracks-model-{subject}", key, fit)
    model = restore(Stored("default", json.loads(weights["config"].tobytes()), weights), "cpu")
    arrays = cached(cache, f"tracks-{subject}", key, lambda: _play(model, train, test, seed))
    return Played(test, ((*model.sub_activities, UNKNOWN), (*model.affordances, UNKNOWN)), arrays)


def summarise(folds: Sequence[Played]) -> Summary:
    pooled = {k: np.concatenate([f.arrays[k] for f in folds]) for k in folds[0].arrays}
    claims = {"now": pooled["handled_now"].T, f"within {WINDOW_S:g} s": pooled["handled_soon"].T}
    rivals = ("ours", "class frequencies", "detection held")
    # A time that no video lasts for is NaN. Of that, np.nanmean would warn.
    timelines = np.ma.masked_invalid(pooled["timelines"]).mean(axis=0).filled(np.nan)
    return Summary(
        {fold.test[0].person: fold.scores() for fold in folds},
        {
            when: [
                np.square(p - true).mean(),
                true.var(),
                calibration_error(reliability(p, true > 0)),
            ]
            for when, (p, true) in claims.items()
        },
        len(pooled["leads"]),
        {
            namer: [*(100 * (lead >= s).mean() for s in LEADS_S), np.median(np.maximum(lead, 0))]
            for namer, lead in zip(NAMERS, pooled["leads"].T, strict=True)
        },
        dict(zip(rivals, timelines.tolist(), strict=True)),
    )


def _play(
    model: TrackModel, train: Sequence[Recording], test: Sequence[Recording], seed: int
) -> Arrays:
    names, parts = model.sub_activities, defaultdict(list)
    seconds = [
        sum(s.duration_s for r in train for s in r.sub_activities if s.activity == n) for n in names
    ]
    for video, recording in enumerate(progress(test, "Playing the held-out tracks")):
        scenes = paced_scenes(recording)
        outlooks = model.start(seed).steps(scenes)
        times_s = np.array([to_s(scene.stamp_ns - recording.origin_ns) for scene in scenes])
        arrays = {
            **_labels(recording, video, times_s, outlooks),
            **object_scores(recording, times_s, scenes, outlooks),
            "timelines": _timelines(recording, times_s, outlooks, np.divide(seconds, sum(seconds))),
        }
        for name, array in arrays.items():
            parts[name].append(array)
    return {name: np.concatenate(arrays) for name, arrays in parts.items()}


def _labels(
    recording: Recording, video: int, times_s: Floats, outlooks: Sequence[Outlook]
) -> Arrays:
    first, steps = outlooks[0], np.arange(len(outlooks))
    person = np.array([(o.detected, o.anticipated) for o in outlooks])  # (steps, 2, classes)
    things = np.array([(o.objects_detected, o.objects_anticipated) for o in outlooks])
    ids = [thing.id for thing in first.objects]  # A video lists the same tracks in every frame.
    entities = [(recording.sub_activities, first.sub_activities, person)] + [
        (segments, first.affordances, things[:, :, ids.index(name)])
        for name, segments in recording.affordances.items()
    ]
    blocks = []
    for entity, (segments, names, chances) in enumerate(entities):
        for ahead in (0, 1):
            truth = indices_at(segments, times_s + ahead * LOOK_AHEAD_S, names)
            columns = video, steps, entity, ahead, truth, _best(chances[:, ahead])
            blocks.append(np.column_stack(np.broadcast_arrays(*columns)))
    labels = np.concatenate(blocks)
    return {
        "labels": labels[labels[:, 4] >= 0],
        "hold": np.column_stack([blocks[1][:, 4], blocks[0][:, 5]]),
        "unanswered": np.isnan(person[:, 0, 0]),
    }


def object_scores(
    recording: Recording, times_s: Floats, scenes: Sequence[Scene], outlooks: Sequence[Outlook]
) -> Arrays:
    """Score the chances of handling, and how long before a hand arrives its object is named."""
    ids = scenes[0].objects.ids
    chances = np.array([[(t.handled_now, t.handled_soon) for t in o.objects] for o in outlooks])
    labels, arrays = object_labels(recording, scenes, resting_among(outlooks[0].affordances)), {}
    for column, (when, window_s) in enumerate((("now", 0.0), ("soon", WINDOW_S))):
        truth = np.column_stack([handled(labels.get(name, ()), times_s, window_s) for name in ids])
        known = (truth >= 0) & ~np.isnan(chances[..., column])
        arrays[f"handled_{when}"] = np.column_stack([chances[known, column], truth[known]])
    scores = np.concatenate([chances[None, ..., 1], -np.stack([_distances(s) for s in scenes], 1)])
    named = np.where(np.isnan(scores).all(-1), -1, np.nan_to_num(scores, nan=-np.inf).argmax(-1))
    leads = [
        [_lead_s(choices == ids.index(name), times_s, segment.end_s) for choices in named]
        for name, segments in recording.affordances.items()
        for segment in segments
        if segment.activity == "reachable"
    ]
    return {**arrays, "leads": np.reshape(leads, (-1, len(NAMERS)))}


def _distances(scene: Scene) -> Floats:
    """Return (2, objects): from the nearer hand to each box, and to its centre."""
    hands = scene.human.positions[hands_among(scene.human.names), None]
    offsets = np.abs(hands - scene.objects.centers)
    centres = np.linalg.norm(offsets, axis=-1)
    # Of two boxes that both hold the hand, the one whose centre is nearer wins.
    boxes = (
        np.linalg.norm(np.maximum(offsets - scene.objects.sizes / 2, 0), axis=-1) + centres / 1e3
    )
    return np.asarray(np.fmin.reduce([boxes, centres], axis=1))


def _lead_s(right: Bools, times_s: Floats, arrival_s: float) -> float:
    """For how long before the arrival the answer has stayed right. -1: it is wrong then."""
    right = right[times_s < arrival_s]
    if not right[-1]:
        return -1.0
    return float(arrival_s - times_s[max(np.flatnonzero(~right), default=-1) + 1])


def _timelines(
    recording: Recording, times_s: Floats, outlooks: Sequence[Outlook], frequencies: Floats
) -> Floats:
    """Return (cuts, 3, times) Brier scores: the timelines', the frequencies', the detection's."""
    names, ahead_s, scores = outlooks[0].sub_activities, np.array(TIMELINE_TIMES_S), []
    for time_s, outlook in list(zip(times_s, outlooks, strict=True))[::3]:
        if outlook.timelines:
            shares = np.zeros((len(ahead_s), len(names)))
            for weight, _, segments in outlook.timelines:
                shares[range(len(ahead_s)), indices_at(segments, ahead_s, names)] += weight
            truth = indices_at(recording.sub_activities, time_s + ahead_s, names)
            rivals = np.broadcast_arrays(shares, frequencies, outlook.detected)
            scores.append([np.where(truth >= 0, brier(rival, truth), np.nan) for rival in rivals])
    return np.reshape(scores, (-1, 3, len(ahead_s)))


def _best(chances: Floats) -> Ints:
    return np.where(np.isnan(chances[:, 0]), chances.shape[1], chances.argmax(axis=1))


def _f1(truth: Ints, said: Ints, classes: int) -> float:
    return 100 * macro_f1(confusion(truth, said, classes), without=-1)


def digest(recordings: Sequence[Recording]) -> str:
    summed = hashlib.sha256()
    for r in recordings:
        summed.update(
            repr((r.name, r.person, r.sub_activities, r.affordances, r.fingerprint)).encode()
        )
    return summed.hexdigest()
