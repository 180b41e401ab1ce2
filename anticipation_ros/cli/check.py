"""`anticipation check`: what a bag holds, what is wrong with it, and whether it fits a model."""

from __future__ import annotations

import argparse
import shlex
from typing import Any

from anticipation_ros.cli.options import add_shared, print_json, with_bags_inside
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.topics import HUMAN
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.bags.advice import Needs, remappings, warnings
from anticipation_ros.io.bags.foreign import READ_AS
from anticipation_ros.io.bags.survey import survey
from anticipation_ros.io.model_folder import ModelFolder

# A topic's figures, each with its heading and format.
_COLUMNS = {
    "topic": ("Topic", "s"),
    "type": ("Type", "s"),
    "messages": ("Messages", "d"),
    "rate_hz": ("Hz", ".3g"),
    "gaps": ("Gaps", "d"),
    "longest_interval_s": ("Longest s", ".3g"),
    "skew_s": ("Skew s", ".3f"),
    "read_as": ("Read as", "s"),
}
_COUNTS = ("zero_stamps", "repeated_stamps", "backward_stamps", "faulty")  # Only in JSON.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "bags")
    parser.add_argument(
        "--model",
        metavar="MODEL",
        help="a model folder, or `shipped`; exit with 1 if a bag cannot drive all its parts",
    )
    add_shared(parser, "--remap", "--json")


def run(arguments: argparse.Namespace) -> int:
    parts: tuple[Any, ...] = ()
    if arguments.model:
        model = ModelFolder.open(arguments.model)
        parts = model.segmenter("cpu"), model.interaction("cpu"), model.forecaster("cpu")
    all_fit = True
    for path in with_bags_inside(arguments.bags):
        report = _report(Bag(path, arguments.remap), Needs(*parts))
        all_fit &= report["fits"] is not False
        if arguments.json:
            print_json(report)
        else:
            print(_text(report), flush=True)
    return 0 if all_fit else 1


def _report(bag: Bag, needs: Needs) -> dict[str, Any]:
    surveys = survey(bag, needs.inspect)
    heard = [s for s in surveys if s.messages]
    first_ns = min((s.first_receive_ns for s in heard), default=0)
    fits = list(needs.fits(surveys))
    return {
        "bag": str(bag.path),
        "messages": sum(s.messages for s in surveys),
        "duration_s": to_s(max((s.last_receive_ns for s in heard), default=0) - first_ns),
        "topics": [{name: getattr(s, name) for name in (*_COLUMNS, *_COUNTS)} for s in surveys],
        "damage": bag.damage,
        "warnings": list(warnings(surveys)),
        "remap": dict(remappings(surveys)),
        "fits": all(fit.fits for fit in fits) if fits else None,
        "parts": {fit.part: {"fits": fit.fits, "reason": fit.reason} for fit in fits},
    }


def _text(report: dict[str, Any]) -> str:
    lines = [f"{report['bag']}: {report['messages']} messages in {report['duration_s']:.1f} s"]
    rows = [[heading for heading, _ in _COLUMNS.values()]] + [
        ["-" if t[name] is None else format(t[name], form) for name, (_, form) in _COLUMNS.items()]
        for t in report["topics"]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += [f"Warning: {warning}." for warning in report["warnings"]]
    if report["damage"]:
        lines.append("The bag is cut short or damaged, so these figures cover only part of it.")
    if not any(topic["read_as"] for topic in report["topics"]):
        lines.append("It holds no images, features, tracks or events that the nodes would read.")
    if remap := report["remap"]:
        play = ["ros2", "bag", "play", report["bag"], "--remap"]
        lines += [
            "The commands of this package find these topics by themselves. For the live nodes:",
            "  " + shlex.join(play + [f"{theirs}:={ours}" for theirs, ours in remap.items()]),
        ]
    for topic in report["topics"]:
        if topic["read_as"] and topic["type"] in READ_AS:
            parameter = "human_type" if topic["read_as"] == HUMAN.name else "objects_type"
            message = topic["type"].rpartition("/")[2]
            lines.append(f"To read {topic['topic']}, the live nodes need {parameter}: {message}.")
    for part, fit in report["parts"].items():
        lines.append(f"{'Fits' if fit['fits'] else 'Does not fit'} the {part}: {fit['reason']}.")
    return "\n".join(lines)
