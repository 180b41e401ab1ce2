"""`anticipation check BAG`: what a bag holds, its faults, and whether it fits a model."""

from __future__ import annotations

import argparse
import shlex
from typing import Any

from anticipation_ros.cli.check_report import (
    figures,
    model_parts,
    topic_lines,
    verdict,
    verdict_lines,
)
from anticipation_ros.cli.options import print_json, with_bags_inside
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.topics import HUMAN
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.bags.advice import Needs, remappings, warnings
from anticipation_ros.io.bags.foreign import READ_AS
from anticipation_ros.io.bags.survey import survey


def check_bags(arguments: argparse.Namespace) -> int:
    parts = model_parts(arguments.model)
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
    return {
        "bag": str(bag.path),
        "messages": sum(s.messages for s in surveys),
        "duration_s": to_s(max((s.last_receive_ns for s in heard), default=0) - first_ns),
        "topics": [figures(s) for s in surveys],
        "damage": bag.damage,
        "warnings": list(warnings(surveys)),
        "remap": dict(remappings(surveys)),
        **verdict(needs.fits(surveys)),
    }


def _text(report: dict[str, Any]) -> str:
    lines = [f"{report['bag']}: {report['messages']} messages in {report['duration_s']:.1f} s"]
    lines += topic_lines(report)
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
    return "\n".join(lines + verdict_lines(report))
