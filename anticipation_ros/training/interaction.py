"""Chooses how the interaction part is made: taught by labels, or adapted from the shipped one."""

from __future__ import annotations

from collections.abc import Sequence

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.recording import Recording
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.interaction.restore import restore
from anticipation_ros.models.interaction.training.adapt import adapt_interaction
from anticipation_ros.models.interaction.training.fit import FittedInteraction, fit_interaction


def train_interaction(recordings: Sequence[Recording], options: Options) -> FittedInteraction:
    if any(r.sub_activities or r.affordances for r in recordings):
        return fit_interaction(recordings, options)
    if options.method == "paper":
        raise InputError("no recording with tracks has sub-activity labels")
    shipped = restore(ModelFolder.open().entry("interaction").stored, "cpu")
    return adapt_interaction(shipped, recordings, options)
