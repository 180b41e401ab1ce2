"""The kitchen's objects, and what each activity does with them."""

from __future__ import annotations

from typing import Literal, NamedTuple

Color = tuple[int, int, int]

# Places and sizes are in the pixels of a picture of this size, with y pointing down.
WIDTH, HEIGHT = 160, 120
SHELF_Y, COUNTER_Y, BACK_ROW_Y, WORK_Y = 24, 84, 92, 116


class Prop(NamedTuple):
    width: float
    height: float
    color: Color
    shape: Literal["box", "tapered", "bottle", "round"] = "box"
    lid: bool = False


PROPS = {
    "bowl": Prop(26, 13, (60, 170, 200), "tapered"),
    "cup": Prop(16, 16, (215, 50, 50), "tapered"),
    "glass": Prop(12, 19, (150, 235, 235), "tapered"),
    "milk": Prop(11, 22, (30, 80, 245), "bottle", lid=True),
    "cereals": Prop(14, 22, (250, 220, 30), lid=True),
    "coffee_pot": Prop(14, 18, (28, 22, 20), "bottle"),
    "kettle": Prop(16, 17, (30, 175, 70), "bottle"),
    "cocoa": Prop(12, 15, (135, 45, 185), lid=True),
    "sugar": Prop(12, 14, (255, 130, 205), lid=True),
    "teabag": Prop(9, 11, (170, 240, 50)),
    "spoon": Prop(4, 18, (252, 252, 252), "bottle"),
    "knife": Prop(20, 5, (0, 110, 115)),
    "orange": Prop(13, 13, (255, 130, 0), "round"),
    "squeezer": Prop(19, 12, (200, 0, 120), "tapered"),
}


class Action(NamedTuple):
    motion: Literal["take", "pour", "spoon", "stir", "dip", "cut", "squeeze"]
    tool: str  # What the working hand picks up.
    target: str = ""  # Empty: the recipe's vessel.
    source: str = ""  # What the other hand holds up.
    adds: Color | None = None  # What ends up in the vessel.


VESSELS = {"cereals": "bowl", "coffee": "cup", "chocolate": "cup", "tea": "cup", "juice": "glass"}

_WHITE = (250, 250, 245)
ACTIONS = {
    "take_bowl": Action("take", "bowl"),
    "take_cup": Action("take", "cup"),
    "take_glass": Action("take", "glass"),
    "take_knife": Action("take", "knife"),
    "pour_cereals": Action("pour", "cereals", adds=(240, 200, 40)),
    "pour_coffee": Action("pour", "coffee_pot", adds=(30, 18, 10)),
    "pour_juice": Action("pour", "squeezer", adds=(255, 150, 10)),
    "pour_milk": Action("pour", "milk", adds=_WHITE),
    "pour_sugar": Action("pour", "sugar", adds=_WHITE),
    "pour_water": Action("pour", "kettle", adds=(130, 210, 190)),
    "spoon_powder": Action("spoon", "spoon", source="cocoa", adds=(140, 70, 130)),
    "spoon_sugar": Action("spoon", "spoon", source="sugar", adds=_WHITE),
    "stir_cereals": Action("stir", "spoon"),
    "stir_coffee": Action("stir", "spoon"),
    "stir_milk": Action("stir", "spoon"),
    "stir_tea": Action("stir", "spoon"),
    "add_teabag": Action("dip", "teabag", adds=(110, 190, 30)),
    "cut_orange": Action("cut", "knife", "orange"),
    "squeeze_orange": Action("squeeze", "orange", "squeezer"),
}
