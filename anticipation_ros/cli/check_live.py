"""`anticipation check --live`: what the environment lacks, and how to connect to this robot."""

from __future__ import annotations

import argparse
import os
import shlex
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from anticipation_ros.cli.check_report import (
    figures,
    model_parts,
    topic_lines,
    verdict,
    verdict_lines,
)
from anticipation_ros.cli.options import print_json
from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.io import adapters
from anticipation_ros.models.common.devices import gpu_fault
from anticipation_ros.nodes.environment import import_fault, library_faults
from anticipation_ros.nodes.process import load_ros, require_ros
from anticipation_ros.nodes.wiring import TOPIC_ARGUMENTS, remappings

if TYPE_CHECKING:
    from anticipation_ros.nodes.scout import Findings, Lead

_SKEW_S = 5.0  # From here on, the nodes report CLOCK_SKEW.


def check_live(arguments: argparse.Namespace) -> int:
    faults = list(library_faults())
    report: dict[str, Any] = {"environment": faults}
    try:
        report |= _of_graph(arguments, faults)
        if find_spec("torch") and (fault := gpu_fault()):
            faults.append(fault)
    except ImportError as error:
        if not faults:  # Otherwise they are its cause.
            faults.append(import_fault(error))
    if arguments.json:
        print_json(report)
    else:
        print("\n".join(_lines(report)))
    return 0 if report.get("has_input") and not faults and report["fits"] is not False else 1


def _of_graph(arguments: argparse.Namespace, faults: list[str]) -> dict[str, Any]:
    try:
        require_ros()
        load_ros()
    except InputError as error:
        faults.append(str(error))
        return {}
    from anticipation_ros.io.bags.advice import Needs, warnings
    from anticipation_ros.nodes.scout import look

    needs = Needs(*model_parts(arguments.model))
    findings = look(arguments.seconds, needs.inspect)
    chosen = findings.chosen()
    # Events come only now and then, so their silence is no fault.
    usable = [lead for lead in chosen if lead.works or _is_quiet_events(lead)]
    heard = [lead.survey for lead in chosen if lead.survey.messages or lead in usable]
    launch = _launch_arguments(chosen, findings.simulated_time, arguments.model)
    return {
        "domain": os.environ.get("ROS_DOMAIN_ID") or "0",
        "middleware": findings.middleware,
        "topics": [figures(lead.survey) for lead in findings.leads],
        "has_input": bool(usable),
        "warnings": [*warnings(heard), *_warnings(findings)],
        "running": findings.running,
        "arguments": launch,
        "launch": shlex.join(
            ["ros2", "launch", "anticipation_ros", "kitchen.launch.py"]
            + [f"{name}:={value}" for name, value in launch.items()]
        ),
        "run": _run_line(launch),
        **verdict(needs.fits(heard)),
    }


def _is_quiet_events(lead: Lead) -> bool:
    return lead.role is topics.EVENTS and not lead.heard and not lead.obstacle


def _launch_arguments(chosen: list[Lead], simulated: bool, model: str | None) -> dict[str, str]:
    arguments = {"model": model} if model else {}
    for lead in chosen:
        if lead.survey.topic != f"/{lead.role.name}":
            arguments[_argument(lead)] = lead.survey.topic
        arguments |= {name: str(value) for name, value in lead.parameters.items()}
    return arguments | ({"use_sim_time": "true"} if simulated else {})


def _argument(lead: Lead) -> str:
    return next(name for name, topic in TOPIC_ARGUMENTS.items() if topic is lead.role)


def _run_line(launch: dict[str, str]) -> str:
    words = [
        word for ours, theirs in remappings(launch).items() for word in ("-r", f"{ours}:={theirs}")
    ]
    for name, value in launch.items():
        if name not in (*TOPIC_ARGUMENTS, "model"):
            words += ["-p", f"{name}:={value}"]
    model = ["--model", launch["model"]] if "model" in launch else []
    return shlex.join(["anticipation", "run", *model, *(["--ros-args", *words] if words else [])])


def _warnings(findings: Findings) -> Iterator[str]:
    chosen = findings.chosen()
    for lead in findings.leads:
        survey = lead.survey
        if lead.obstacle:
            yield f"{survey.topic} cannot be read: {lead.obstacle}"
        elif not lead.heard and lead.role is not topics.EVENTS:
            yield f"{survey.topic} has a publisher, but nothing came"
        elif lead not in chosen and lead.fails:
            yield f"{survey.topic} was passed over as {lead.role.name}: {survey.fault}"
        elif lead not in chosen:
            yield f"{survey.topic} fits too: choose it with {_argument(lead)}:={survey.topic}"
        elif lead.role is not topics.EVENTS and abs(survey.skew_s or 0) > _SKEW_S:
            yield (
                f"the stamps of {survey.topic} are {abs(survey.skew_s or 0):.0f} s off this "
                "host's clock: synchronise the clocks, or play the bag with --clock"
            )
        if lead in chosen and survey.type in (adapters.DETECTIONS_2D, adapters.DETECTIONS_3D):
            yield (
                f"Isaac ROS and DepthAI give boxes in their network's pixels: if {survey.topic} is "
                "theirs, add config/isaac_ros.yaml or config/depthai.yaml as the params_file"
            )


def _lines(report: dict[str, Any]) -> Iterator[str]:
    yield from (f"Environment: {fault}." for fault in report["environment"])
    if not report["environment"]:
        yield "The environment has all that the nodes need."
    if "topics" not in report:
        yield "The graph cannot be looked at until that is mended."
        return
    graph = f"ROS domain {report['domain']}, through {report['middleware']}"
    yield from (f"The nodes already publish {t}: {s}." for t, s in report["running"].items())
    if not report["topics"]:
        yield (
            f"No camera, tracker or events were found in {graph}: start them, and give this "
            "shell their ROS_DOMAIN_ID, RMW_IMPLEMENTATION and ROS_AUTOMATIC_DISCOVERY_RANGE."
        )
        return
    yield f"In {graph}, these topics fit an input:"
    yield from topic_lines(report)
    yield from (f"Warning: {warning}." for warning in report["warnings"])
    yield from verdict_lines(report)
    yield from (
        "Launch with:",
        f"  {report['launch']}",
        "or, in one process:",
        f"  {report['run']}",
    )
