"""The settings that are compared on CAD-120's segment features, and the paper's figures."""

from __future__ import annotations

from dataclasses import replace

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
FULL = Method(Architecture((), (), 250, 200, 100), Recipe(updates=5000), ranked=False)
# Adagrad's reach grows with its rate, but only with the root of the updates.
SHORT = Method(
    Architecture((), (), 96, 48, 8), Recipe(updates=400, learning_rate=0.015), False, longest=12
)
DEFAULT = Method(
    Architecture((), (), 96, 48, 4, peak_pooling=True, exchanges=1),
    Recipe(
        updates=300,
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
    ranked=True,
    longest=12,
    members=3,
    tilt=0.3,
)
BRIEF_UPDATES = 120


def single_entity(method: Method) -> Method:
    return method._replace(architecture=replace(method.architecture, multi_entity=False))


def brief(*, unlabelled: bool) -> Method:
    """One default network, trained briefly. Without `unlabelled`, Eq. 1 has no L^U."""
    weight = DEFAULT.recipe.unlabelled_weight * unlabelled
    recipe = replace(DEFAULT.recipe, updates=BRIEF_UPDATES, unlabelled_weight=weight)
    return DEFAULT._replace(recipe=recipe, members=1)
