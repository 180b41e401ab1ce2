"""Adapts a general interaction model to tracks that nobody has labelled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from anticipation_ros.core.errors import InputError, MismatchError
from anticipation_ros.core.metrics.interaction import is_handled
from anticipation_ros.core.recording import Recording, groups_of
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.folds import folds
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.interaction.model import TrackModel
from anticipation_ros.models.interaction.training.batches import Clips, draw
from anticipation_ros.models.interaction.training.calibration import (
    HeldOut,
    calibrate,
    hold_out,
    score,
)
from anticipation_ros.models.interaction.training.descent import member
from anticipation_ros.models.interaction.training.examples import (
    Example,
    make_example,
    paced_scenes,
)
from anticipation_ros.models.interaction.training.fit import GENERAL, FittedInteraction, blind_to
from anticipation_ros.models.interaction.training.network import fit_networks, frozen_network
from anticipation_ros.models.interaction.training.self_labels import self_labelled

_RECIPE = replace(GENERAL, updates=150, batch=20, learning_rate=0.001)
_SCENES_PER_UPDATE, _LEAST_UPDATES = 60, 10
_SCORE = "handled_soon_brier"


def adapt_interaction(
    general: TrackModel, recordings: Sequence[Recording], options: Options
) -> FittedInteraction:
    """Each member goes on learning without one fold. If that helps no fold, nothing is changed."""
    device = resolve_device(options.device, gains_from_gpu=False)
    examples = _examples(general, recordings)
    if sum((example.handled_now == 1).any() for example in examples.values()) < 2:
        raise InputError("fewer than two recordings show an object that moves with a hand")
    reader, architecture = general.reader, general.architecture
    count = len(next(iter(general.weights.values())))
    pairs = folds(list(examples), count, options.seed)
    scenes = sum(len(example.times_s) for example in examples.values())
    updates = min(_RECIPE.updates, max(_LEAST_UPDATES, scenes // _SCENES_PER_UPDATE))
    turns = [pairs[index % len(pairs)] for index in range(count)]
    batches = partial(
        draw, [Clips([examples[r] for r in kept], reader) for kept, _ in turns], reader
    )
    recipe, title = replace(_RECIPE, updates=updates), "Adapting the interaction networks"
    weights = fit_networks(
        architecture, recipe, batches, general.weights, options.seed, device, title
    )
    before, after = (
        [
            hold_out(
                frozen_network(architecture, member(stack, n)), [examples[r] for r in out], reader
            )
            for n, (_, out) in enumerate(turns)
        ]
        for stack in (general.weights, weights)
    )
    handling = np.array([is_handled(name) for name in general.affordances])
    calibration = calibrate(HeldOut.joined(after), handling)
    old = score(HeldOut.joined(before), general.calibration, handling)
    new = score(HeldOut.joined(after), calibration, handling)
    if _SCORE not in new:
        raise InputError("the recordings are too short to tell what is handled soon")
    scores = {
        _SCORE: new[_SCORE],
        f"{_SCORE}_unadapted": old[_SCORE],
        f"{_SCORE}_base_rate": new[f"{_SCORE}_base_rate"],
    }
    verdict = (
        "With no sub-activity labels, the shipped model was adapted to the objects that move with "
        f"a hand. Against those, on held-out {groups_of(list(examples)).kind}, whether an object "
        f"is handled soon has a Brier score of {new[_SCORE]:.3f} (unadapted: {old[_SCORE]:.3f})."
    )
    if new[_SCORE] >= old[_SCORE]:
        return FittedInteraction(
            general, scores, f"{verdict} That is no gain, so it is kept unadapted.", {}
        )
    adapted = replace(general, weights=weights, calibration=calibration)
    return FittedInteraction(adapted, scores, verdict, blind_to(pairs, weights))


def _examples(general: TrackModel, recordings: Sequence[Recording]) -> dict[Recording, Example]:
    examples = {}
    for recording in progress(recordings, "Labelling tracks"):
        scenes = paced_scenes(recording)
        try:
            for track in (track for scene in scenes for track in scene):
                general.track_format.check(track)
        except MismatchError as error:
            raise InputError(
                f"{recording.name} has no sub-activity labels, "
                f"and the shipped model cannot be adapted to it: {error}"
            ) from None
        if any(scene.human.present for scene in scenes):
            examples[recording] = make_example(
                *(self_labelled(recording, scenes, general), scenes),
                *(general.track_format, general.reader.physique),
                *(general.sub_activities, general.affordances),
            )
    return examples
