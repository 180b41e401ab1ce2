"""Who cooks what, in which order and for how long. The names are the Breakfast data set's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.timeline import Segment

SILENCE = "SIL"  # Before the first step and after the last.


class Person(NamedTuple):
    name: str
    slowness: float  # Scales every duration.
    hand: str
    shirt: tuple[int, int, int]
    skin: tuple[int, int, int]


class Script(NamedTuple):
    recipe: str
    person: Person
    activities: tuple[Segment, ...]


PEOPLE = (
    Person("P1", 1.0, "right_hand", (70, 80, 110), (224, 182, 150)),
    Person("P2", 0.85, "right_hand", (100, 84, 92), (160, 116, 86)),
    Person("P3", 1.2, "left_hand", (76, 98, 90), (205, 160, 124)),
    Person("P4", 1.1, "right_hand", (92, 92, 98), (132, 96, 74)),
    Person("P5", 0.92, "left_hand", (86, 76, 108), (232, 196, 170)),
    Person("P6", 1.05, "right_hand", (66, 90, 104), (186, 140, 104)),
)

# A recipe is a row of choices. Each maps its alternatives, which may be empty, to their odds.
RECIPES: dict[str, tuple[dict[str, float], ...]] = {
    "cereals": (
        {"take_bowl": 0.7, "": 0.3},
        {"pour_cereals pour_milk": 1.0},
        {"stir_cereals": 0.6, "": 0.4},
    ),
    "coffee": (
        {"take_cup": 0.6, "": 0.4},
        {"pour_coffee": 1.0},
        {
            "pour_milk": 0.25,
            "pour_milk spoon_sugar stir_coffee": 0.35,
            "spoon_sugar pour_milk stir_coffee": 0.15,
            "pour_milk pour_sugar stir_coffee": 0.1,
            "spoon_sugar stir_coffee": 0.15,
        },
    ),
    "chocolate": (
        {"take_cup": 0.45, "": 0.55},
        {"spoon_powder pour_milk": 0.7, "pour_milk spoon_powder": 0.3},
        {"stir_milk": 1.0},
    ),
    "tea": (
        {"take_cup": 0.7, "": 0.3},
        {"add_teabag pour_water": 0.75, "pour_water add_teabag": 0.25},
        {"spoon_sugar stir_tea": 0.35, "": 0.65},
    ),
    "juice": (
        {"take_knife": 0.25, "": 0.75},
        {"cut_orange squeeze_orange": 1.0},
        {"take_glass": 0.7, "": 0.3},
        {"pour_juice": 1.0},
    ),
}

USUAL_S = {
    SILENCE: 3.2,
    "take_bowl": 6.5,
    "take_cup": 7.0,
    "take_glass": 6.5,
    "take_knife": 5.5,
    "pour_cereals": 18.0,
    "pour_coffee": 15.0,
    "pour_juice": 10.5,
    "pour_milk": 13.0,
    "pour_sugar": 10.5,
    "pour_water": 15.0,
    "spoon_powder": 19.0,
    "spoon_sugar": 11.0,
    "stir_cereals": 7.5,
    "stir_coffee": 10.0,
    "stir_milk": 12.5,
    "stir_tea": 7.5,
    "add_teabag": 10.0,
    "cut_orange": 10.0,
    "squeeze_orange": 36.0,
}
ACTIVITIES = tuple(USUAL_S)

_RUN_SPREAD, _STEP_SPREAD = 0.08, 0.17  # Of the logarithm of a duration.


def write_script(seed: int, recipe: str | None = None) -> Script:
    """Draw one run. Consecutive seeds take the recipes and the people in turn."""
    if recipe is None:
        recipe = list(RECIPES)[seed % len(RECIPES)]
    if recipe not in RECIPES:
        raise InputError(f"the kitchen knows no recipe {recipe!r}{suggestion(recipe, RECIPES)}")
    random = np.random.default_rng(seed)
    person = PEOPLE[seed % len(PEOPLE)]
    choices = [str(random.choice(list(odds), p=list(odds.values()))) for odds in RECIPES[recipe]]
    steps = [SILENCE, *" ".join(choices).split(), SILENCE]
    slowness = person.slowness * random.lognormal(0, _RUN_SPREAD)
    segments, start_s = [], 0.0
    for activity in steps:
        duration_s = round(USUAL_S[activity] * slowness * random.lognormal(0, _STEP_SPREAD), 1)
        segments.append(Segment(activity, start_s, duration_s))
        start_s = round(start_s + duration_s, 1)
    return Script(recipe, person, tuple(segments))
