"""The options that several commands share."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from anticipation_ros.core.parts import DEVICES
from anticipation_ros.io.labels.choices import OVERLAP_S, Choices

LABEL_OPTIONS = ("--tier", "--column", "--overlap")


def positive(text: str) -> float:
    value = float(text)
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return value


def natural(text: str) -> int:
    value = int(text)
    if value < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative")
    return value


def count(text: str) -> int:
    value = int(text)
    if value < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return value


def remapping(text: str) -> tuple[str, str]:
    source, _, target = text.partition(":=")
    if not source or not target:
        raise argparse.ArgumentTypeError(f"{text} is not of the form FROM:=TO")
    return source, target


def column(text: str) -> tuple[str, str]:
    ours, equals, heading = text.partition("=")
    if not ours.strip() or not equals:
        raise argparse.ArgumentTypeError(f"{text} is not of the form COLUMN=HEADING")
    return ours.strip().lower(), heading.strip()


_SHARED: dict[str, dict[str, Any]] = {
    "model": {"metavar": "MODEL", "help": "a model folder, `shipped` or `kitchen`"},
    "data": {
        "type": Path,
        "metavar": "DATA",
        "help": "a label table, labelled bags, or a data set's folder",
    },
    "bag": {"type": Path, "metavar": "BAG", "help": "a rosbag2 folder or one of its storage files"},
    "bags": {
        "type": Path,
        "nargs": "+",
        "metavar": "BAG",
        "help": "a rosbag2 folder or storage file, or a folder of bags",
    },
    "--remap": {
        "type": remapping,
        "action": "append",
        "default": [],
        "metavar": "FROM:=TO",
        "help": "read the bag's topic FROM as our topic TO, or rename a keypoint; may be repeated",
    },
    "--task": {"metavar": "NAME", "help": "the task, if it is known"},
    "--fps": {"type": positive, "metavar": "N", "help": "the frame rate of files that hold none"},
    "--tier": {
        "action": "append",
        "default": [],
        "metavar": "NAME",
        "help": "of parallel labels, read this tier, category or subject; may be repeated",
    },
    "--column": {
        "type": column,
        "action": "append",
        "default": [],
        "metavar": "COLUMN=HEADING",
        "help": "name a table's column, as in activity=verb+noun; may be repeated",
    },
    "--overlap": {
        "type": positive,
        "default": OVERLAP_S,
        "metavar": "S",
        "help": "of two labels that overlap this long or less, the later counts (%(default)g)",
    },
    "--split": {"type": natural, "metavar": "K", "help": "use split K of a data set"},
    "--seed": {
        "type": natural,
        "default": 0,
        "metavar": "N",
        "help": "the same seed gives the same run",
    },
    "--device": {"choices": DEVICES, "default": "auto", "help": "where the models run"},
    "--json": {"action": "store_true", "help": "print one JSON object a line, one per input"},
    "--force": {"action": "store_true", "help": "replace the output if it exists"},
}


def add_shared(parser: argparse.ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **_SHARED[name])


def label_choices(arguments: argparse.Namespace) -> Choices:
    return Choices(tuple(arguments.tier), tuple(arguments.column), arguments.overlap)


def label_options(arguments: argparse.Namespace) -> Iterator[tuple[str, str]]:
    """Yield each of `LABEL_OPTIONS` that was given, with its value."""
    yield from (("--tier", tier) for tier in arguments.tier)
    yield from (("--column", "=".join(pair)) for pair in arguments.column)
    if arguments.overlap != OVERLAP_S:
        yield "--overlap", f"{arguments.overlap:g}"


def with_bags_inside(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the paths, but for a folder of bags, each of its bags."""
    from anticipation_ros.io.bags.files import bags_in

    for path in paths:
        yield from bags_in(path) or [path]


def print_json(value: Any) -> None:
    """Print one line of JSON, with null for NaN."""
    print(json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None)), flush=True)
