"""The settings that are compared on CAD-120's segment features, and the paper's figures."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from anticipation_ros.experiments.cad120.training import Method
from anticipation_ros.models.interaction.svrnn import Architecture
from anticipation_ros.models.interaction.training.network import Recipe

# Table I: detection, then anticipation, each of sub-activities and then affordances.
QUOTED = {
    "ATCRF": (86.4, 85.2, 40.6, 41.4),
    "S-RNN": (69.6, 84.8, 53.9, 74.3),
    "SVRNN": (83.4, 88.3, 67.7, 81.4),
    "ME-SVRNN": (89.8, 90.5, 77.1, 82.1),
}

# The paper's recipe, with the sizes of its authors' code. The paper states no length of training.
FULL = Method(Architecture((), (), 250, 200, 100), Recipe(updates=5000), "bits")
# Adagrad's reach grows with its rate, but only with the root of the updates.
SHORT = Method(
    Architecture((), (), 96, 48, 8),
    Recipe(updates=400, learning_rate=0.015),
    "bits",
    longest=12,
)
# One small network, for the runs with fewer labels. Its alpha is the authors'.
BRIEF = Method(
    Architecture((), (), 96, 48, 4, peak_pooling=True, exchanges=1),
    Recipe(
        updates=120,
        batch=16,
        learning_rate=0.008,
        adagrad=False,
        weight_decay=0.5,
        dropout=0.15,
        input_dropout=0.25,
        smoothing=0.05,
        balance=0.5,
        blind_share=0.2,
        hidden_share=0.2,
        teach_hidden=True,
        gumbel=False,
    ),
    "ranks",
    longest=12,
    tilt=0.3,
)


def changed(method: Method, **changes: Any) -> Method:
    """Replace fields of a method, of its architecture or of its recipe."""

    def taken(part: object) -> dict[str, Any]:
        return {name: changes.pop(name) for name in vars(part) if name in changes}

    architecture = replace(method.architecture, **taken(method.architecture))
    recipe = replace(method.recipe, **taken(method.recipe))
    return method._replace(architecture=architecture, recipe=recipe, **changes)


DEFAULT = changed(BRIEF, updates=350, noise=0.3, alpha=10, blind_share=0.6, members=3, tilt=0.15)


def choices() -> dict[str, Method]:
    """The ME-SVRNN on ranks, which are quick to train on, and one open choice changed at a time."""
    ranks = changed(SHORT, inputs="ranks")
    return {
        "ranks": ranks,
        "ranks, three times the updates": changed(ranks, updates=3 * ranks.recipe.updates),
        "ranks, with the next segment's temporal features": changed(ranks, inputs="peeking"),
    }
