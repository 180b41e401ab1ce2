"""Trains the live interaction model.

One network is trained for each fold of people. What each makes of the people it did not see
calibrates and scores them. Together they are the model, by default after each has gone on to learn
from everyone.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from anticipation_ros.core.any_body import ANY_SKELETON
from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.body import Physique, hands_among
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.metrics.interaction import RESTING, is_handled, resting_among
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.recording import Recording, groups_of
from anticipation_ros.core.scene import TrackFormat
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.vocabulary import IDLE, UNKNOWN, Vocabulary
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.folds import folds
from anticipation_ros.models.common.job import Fitted, Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.common.track_format import common_format
from anticipation_ros.models.interaction.features import Scaler, describe
from anticipation_ros.models.interaction.foresight import HORIZONS_S
from anticipation_ros.models.interaction.model import TrackModel
from anticipation_ros.models.interaction.reader import Reader
from anticipation_ros.models.interaction.svrnn import Architecture
from anticipation_ros.models.interaction.tracking import Window
from anticipation_ros.models.interaction.training.batches import Clips, draw
from anticipation_ros.models.interaction.training.calibration import (
    HeldOut,
    calibrate,
    fit_foresight,
    hold_out,
    score,
)
from anticipation_ros.models.interaction.training.descent import member
from anticipation_ros.models.interaction.training.examples import (
    Example,
    commonest_categories,
    make_example,
    paced_scenes,
)
from anticipation_ros.models.interaction.training.familiarity import fit_familiarity, glances
from anticipation_ros.models.interaction.training.network import (
    Recipe,
    fit_networks,
    frozen_network,
)

_MEMBERS = 3
_SCENES_PER_UPDATE, _LEAST_UPDATES = 45, 40
_SCENES_MEASURED = 4000
_ONWARD_RATE = 0.006
_RECIPES = {
    "default": Recipe(
        updates=260,
        batch=20,
        learning_rate=0.01,
        adagrad=False,
        weight_decay=0.3,
        input_dropout=0.1,
        balance=0.65,
        blind_share=0.75,
        teach_hidden=True,
        gumbel=False,
        noise=0.3,
    ),
    "paper": Recipe(updates=900, blind_share=0.5),
}
# The shipped model's: for any skeleton and any objects, on far more runs than a user would label.
GENERAL = replace(
    _RECIPES["default"],
    noise=0.0,
    updates=2200,
    batch=40,
    learning_rate=0.006,
    weight_decay=0.1,
    balance=0.4,
)


@dataclass(frozen=True)
class FittedInteraction(Fitted[TrackModel]):
    blind: Mapping[Recording, Mapping[str, Floats]]  # A network that has not seen each recording.

    def held_out(self, recording: Recording) -> list[Outlook]:
        """Return the outlooks of a network that has not seen the recording, if there is one."""
        model = self.part
        if (weights := self.blind.get(recording)) is not None:
            model = replace(model, weights={name: w[None] for name, w in weights.items()})
        return model.start(0, timelines=False).steps(paced_scenes(recording))


def blind_to(
    pairs: Sequence[tuple[Sequence[Recording], Sequence[Recording]]], stack: Mapping[str, Floats]
) -> dict[Recording, dict[str, Floats]]:
    return {
        recording: member(stack, index) for index, (_, out) in enumerate(pairs) for recording in out
    }


def fit_interaction(recordings: Sequence[Recording], options: Options) -> FittedInteraction:
    general = options.method == "general"
    recipe, track_format = (GENERAL, ANY_SKELETON) if general else (_RECIPES[options.method], None)
    device = resolve_device(options.device, gains_from_gpu=False)
    sub_activities = _names(r.sub_activities for r in recordings)
    affordances = _names(segments for r in recordings for segments in r.affordances.values())
    if len(sub_activities) < 2:
        raise InputError("the labels name fewer than two sub-activities")
    reader, examples = prepare(recordings, sub_activities, affordances, track_format)
    labelled = [r for r, e in examples.items() if (e.sub_activities[e.someone] >= 0).any()]
    if len(labelled) < 2:
        raise InputError("fewer than two recordings have sub-activity labels on a tracked person")

    architecture = Architecture(
        reader.features, (len(sub_activities), max(1, len(affordances))), 80, 48, 4
    )
    if options.method != "paper":
        architecture = replace(architecture, peak_pooling=True, exchanges=1)
    if options.method == "default":
        architecture = replace(architecture, horizons=len(HORIZONS_S))
    scenes = sum(int((e.sub_activities >= 0).sum()) for e in examples.values())
    if not recipe.adagrad:
        updates = max(_LEAST_UPDATES, scenes // _SCENES_PER_UPDATE)
        recipe = replace(recipe, updates=min(recipe.updates, updates))

    seen = {r: glances(e, reader) for r, e in examples.items()}
    pairs = [_with_unlabelled(pair, examples) for pair in folds(labelled, _MEMBERS, options.seed)]

    def train(
        sets: Iterable[Iterable[Recording]],
        start: int | Mapping[str, Floats],
        how: Recipe,
        title: str,
    ) -> dict[str, Floats]:
        sources = [Clips([examples[r] for r in some], reader) for some in sets]
        batches, seed = partial(draw, sources, reader), 2 * options.seed + isinstance(start, int)
        return fit_networks(architecture, how, batches, start, seed, device, title)

    blind = train(
        [kept for kept, _ in pairs], len(pairs), recipe, "Training the interaction networks"
    )
    weights = blind
    if options.method == "default":  # Of a few people, a third is too much to do without.
        onward = replace(recipe, updates=recipe.updates // 2, learning_rate=_ONWARD_RATE)
        weights = train([examples] * len(pairs), blind, onward, "Training them on everyone")
    held = [
        hold_out(frozen_network(architecture, member(blind, n)), [examples[r] for r in out], reader)
        for n, (_, out) in enumerate(pairs)
    ]
    splits = [([seen[r] for r in kept], [seen[r] for r in out]) for kept, out in pairs]
    unseen = HeldOut.joined(held)
    handling = np.array([is_handled(name) for name in affordances or [""]])
    calibration = calibrate(unseen, handling)
    scores = score(unseen, calibration, handling)
    model = TrackModel(
        options.method,
        reader,
        sub_activities,
        affordances,
        architecture,
        weights,
        calibration,
        fit_familiarity(reader, splits),
        fit_foresight(unseen) if architecture.horizons else None,
    )
    verdict = _verdict(scores, affordances, groups_of(labelled).kind)
    return FittedInteraction(model, scores, verdict, blind_to(pairs, blind))


def _with_unlabelled(
    pair: tuple[Sequence[Recording], Sequence[Recording]], recordings: Iterable[Recording]
) -> tuple[list[Recording], Sequence[Recording]]:
    """Add to a fold's kept recordings those without labels, unless their person is held out."""
    labelled, out = pair
    away = {r.group for r in out} - {r.group for r in labelled}
    return [r for r in recordings if r not in out and r.group not in away], out


def prepare(
    recordings: Sequence[Recording],
    sub_activities: Sequence[str],
    affordances: Sequence[str],
    track_format: TrackFormat | None = None,
) -> tuple[Reader, dict[Recording, Example]]:
    scenes = {r: some for r in progress(recordings, "Reading tracks") if (some := paced_scenes(r))}
    track_format = track_format or common_format(scenes)
    bodies = [] if track_format.any_skeleton else scenes.values()
    physique = Physique.fit(track_format, ([s.human for s in some] for some in bodies))
    examples = {
        r: make_example(r, scenes.pop(r), track_format, physique, sub_activities, affordances)
        for r in progress(list(scenes), "Following tracks")
    }
    stride = 1 + sum(len(e.times_s) for e in examples.values()) // _SCENES_MEASURED
    humans, objects = [], []
    for example in examples.values():
        rows = np.flatnonzero(example.someone)[::stride]
        windows = Window(*(field[rows] for field in example.windows))
        x = describe(windows, hands_among(track_format.keypoints), track_format.any_skeleton)
        humans.append(x[0][:, 0])
        objects.append(x[1][example.serials[rows] >= 0])
    scalers = Scaler.fit(np.concatenate(humans)), Scaler.fit(np.concatenate(objects))
    categories = () if track_format.any_skeleton else commonest_categories(examples.values())
    return Reader(track_format, physique, categories, scalers), examples


def _names(labels: Iterable[Sequence[Segment]]) -> tuple[str, ...]:
    """A stretch labelled `unknown` has no label. `idle` is a class like any other."""
    names = {segment.activity for segments in labels for segment in segments} - {UNKNOWN}
    return Vocabulary(sorted(names)).own + ((IDLE,) if IDLE in names else ())


def _verdict(scores: Mapping[str, float], affordances: Sequence[str], groups: str) -> str:
    verdict = (
        f"On held-out {groups}, the sub-activity F1 is {scores['sub_activity_f1']:.0f} now "
        f"(the commonest class: {scores['sub_activity_f1_commonest']:.0f}) and "
        f"{scores['sub_activity_ahead_f1']:.0f} a second ahead "
        f"(holding the detection: {scores['sub_activity_ahead_f1_hold']:.0f})."
    )
    if scores["sub_activity_f1"] <= scores["sub_activity_f1_commonest"]:
        verdict += " It does not beat the commonest class, so do not rely on it."
    elif scores["sub_activity_ahead_f1"] <= scores["sub_activity_ahead_f1_hold"]:
        verdict += " It does not beat holding the detection, so do not rely on its look ahead."
    if not affordances:
        return f"{verdict} No affordances are labelled, so which object is handled stays NaN."
    if not resting_among(affordances):
        return f"{verdict} Which object is handled stays NaN: label those at rest {RESTING[0]!r}."
    if "handled_soon_brier" not in scores:
        return verdict
    return (
        f"{verdict} Whether an object is handled soon has a Brier score of "
        f"{scores['handled_soon_brier']:.3f} (the base rate: "
        f"{scores['handled_soon_brier_base_rate']:.3f})."
    )
