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
from anticipation_ros.core.course import Course
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.topics import HUMAN
from anticipation_ros.evaluation.faults import faults_in
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.bags.advice import Fit, Needs, remappings, warnings
from anticipation_ros.io.bags.foreign import READ_AS
from anticipation_ros.io.bags.survey import survey
from anticipation_ros.io.model_folder import ModelFolder

_UNFIT = 0.5  # A part that is not OK for more of the time cannot be driven.


def check_bags(arguments: argparse.Namespace) -> int:
    parts = model_parts(arguments.model)
    course = ModelFolder.open(arguments.model).course(parts[2]) if arguments.model else None
    all_fit = True
    for path in with_bags_inside(arguments.bags):
        report = _report(Bag(path, arguments.remap), Needs(*parts), course)
        all_fit &= report["fits"] is not False
        if arguments.json:
            print_json(report)
        else:
            print(_text(report), flush=True)
    return 0 if all_fit else 1


def _report(bag: Bag, needs: Needs, course: Course | None) -> dict[str, Any]:
    surveys = survey(bag, needs.inspect)
    heard = [s for s in surveys if s.messages]
    first_ns = min((s.first_receive_ns for s in heard), default=0)
    fits, said = list(needs.fits(surveys)), list(warnings(surveys))
    if sound := {fit.part for fit in fits if fit.fits} - {"forecaster"}:
        segmenter = needs.segmenter if "segmenter" in sound else None
        if segmenter and (problem := segmenter.pending(wait=True)):
            raise InputError(problem)
        interaction = needs.interaction if "interaction" in sound else None
        faults = list(faults_in(bag, segmenter, interaction, course))
        for part, share, text in faults:
            cause = f"for {share:.0%} of the time the {part} is not OK: {text}" if share else text
            said.append(cause)
        for place, fit in enumerate(fits):
            own = [fault for fault in faults if fault.part == fit.part]  # The commonest first.
            if sum(fault.share for fault in own) > _UNFIT:
                fits[place] = Fit(fit.part, False, own[0].text)
    return {
        "bag": str(bag.path),
        "messages": sum(s.messages for s in surveys),
        "duration_s": to_s(max((s.last_receive_ns for s in heard), default=0) - first_ns),
        "topics": [figures(s) for s in surveys],
        "damage": bag.damage,
        "warnings": said,
        "remap": dict(remappings(surveys)),
        **verdict(fits),
    }


def _text(report: dict[str, Any]) -> str:
    lines = [f"{report['bag']}: {report['messages']} messages in {report['duration_s']:.1f} s"]
    lines += topic_lines(report)
    lines += [f"Warning: {warning}" + "." * (warning[-1] != "?") for warning in report["warnings"]]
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
