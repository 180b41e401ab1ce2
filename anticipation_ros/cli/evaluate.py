"""`anticipation evaluate`: scores, a report, and an exit code for a user's own CI."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from anticipation_ros.cli.options import (
    LABEL_OPTIONS,
    add_shared,
    label_choices,
    natural,
    positive,
    print_json,
)
from anticipation_ros.core.errors import InputError, suggestion

if TYPE_CHECKING:
    from anticipation_ros.evaluation.summary import Result
    from anticipation_ros.evaluation.triggers import Question

_TOLERANCE = 0.2  # Of the lead.
_PRINTED = (
    *("accuracy_now", "edit", "accuracy", "brier", "brier_gain", "started_by_calibration_error"),
    *("start_interval_coverage", "sub_activity_f1", "sub_activity_ahead_f1", "handled_brier"),
    *("task_accuracy", "task_delay_s", "ok_share", "sure_and_wrong_share", "not_ok_s"),
)


def bound(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        if name and math.isfinite(value := float(number)):
            return name.strip(), value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not of the form METRIC=NUMBER")


def seconds(text: str) -> float:
    if not 0 <= (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds from 0 up")
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "model", "data")
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the report's files")
    add("--activity", metavar="NAME", help="count the triggers of a robot that prepares for this")
    add("--lead", type=positive, metavar="S", help="the seconds that the robot needs for it")
    add(
        "--tolerance",
        type=positive,
        metavar="S",
        help="how far off the start is still on time (default: a fifth of the lead)",
    )
    add(
        "--needless-cost",
        type=seconds,
        metavar="S",
        help="the seconds of waiting that a needless trip is as bad as (default: twice the lead)",
    )
    add("--tell-task", action="store_true", help="send each recording's task at its start")
    add("--recorded", action="store_true", help="score the future_activities that the bags hold")
    for option, side in (("--min", "below"), ("--max", "above")):
        add(
            option,
            type=bound,
            action="append",
            default=[],
            metavar="METRIC=N",
            help=f"exit with 1 if the metric is {side} this; may be repeated",
        )
    add("--params-file", type=Path, metavar="YAML", help="the nodes' parameters, as for `run`")
    add("--jobs", type=natural, metavar="N", help="worker processes (default: a core each, to 8)")
    add_shared(parser, *LABEL_OPTIONS, "--split", "--fps", "--remap", "--seed", "--device")
    add("--json", action="store_true", help="print what metrics.json holds, on one line")
    parser.set_defaults(seed=None)  # The parameter file's.


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.evaluation import files
    from anticipation_ros.evaluation.outcome import Job
    from anticipation_ros.evaluation.parameters import read_settings
    from anticipation_ros.evaluation.report import write_report
    from anticipation_ros.evaluation.run import evaluate
    from anticipation_ros.evaluation.summary import metric_names
    from anticipation_ros.io.datasets import load_dataset
    from anticipation_ros.io.model_folder import ModelFolder

    question = _question(arguments)
    names = metric_names(asked=question is not None)
    for name, _ in (*arguments.min, *arguments.max):
        if name not in names:
            hint = " without --activity" if name in metric_names(asked=True) else ""
            raise InputError(f"there is no metric {name!r}{hint or suggestion(name, names)}")
    files.check_destination(arguments.out)
    settings, notes = read_settings(arguments.params_file, arguments.seed)
    job = Job(
        ModelFolder.open(arguments.model), settings, arguments.device, question, arguments.tell_task
    )
    vocabulary = job.parts().vocabulary
    dataset = load_dataset(
        arguments.data,
        split=arguments.split,
        fps=arguments.fps,
        remap=arguments.remap,
        known=vocabulary.own if vocabulary else (),
        choices=label_choices(arguments),
    )
    dataset = replace(dataset, notes=(*notes, *dataset.notes))
    result = evaluate(job, dataset, recorded=arguments.recorded, jobs=arguments.jobs)
    content = write_report(result, arguments.out)

    for kind, sentences in (("Note", result.notes), ("Warning", result.warnings)):
        for sentence in sentences:
            print(f"{kind}: {sentence}.", file=sys.stderr)
    if arguments.json:
        print_json(content)
    else:
        _print(result)
        print(f"\nWrote {', '.join(files.FILES)} to {arguments.out}.")
    failures = list(_failures(result.metrics, arguments))
    for failure in failures:
        print(f"Failed: {failure}.", file=sys.stderr)
    return 1 if failures else 0


def _question(arguments: argparse.Namespace) -> Question | None:
    from anticipation_ros.evaluation.triggers import Question

    activity, lead_s, tolerance_s = arguments.activity, arguments.lead, arguments.tolerance
    if {activity, lead_s, tolerance_s, arguments.needless_cost} == {None}:
        return None
    if activity is None or lead_s is None:
        raise InputError("counting triggers needs both --activity and --lead")
    return Question(activity, lead_s, tolerance_s or _TOLERANCE * lead_s, arguments.needless_cost)


def _failures(metrics: Mapping[str, float], arguments: argparse.Namespace) -> Iterator[str]:
    for bounds, sign, side in ((arguments.min, 1, "below"), (arguments.max, -1, "above")):
        for name, limit in bounds:
            if name not in metrics:
                yield f"{name} could not be measured on this data"
            elif sign * metrics[name] < sign * limit:
                yield f"{name} is {metrics[name]:g}, {side} {limit:g}"


def _print(result: Result) -> None:
    metrics, count = result.metrics, len(result.outcomes)
    minutes = metrics["duration_s"] / 60
    if result.recommendation:
        print(f"{result.recommendation.sentence}\n")
    print(f"Scored {count} recording{'s' * (count > 1)}, {minutes:.1f} minutes.")
    for name in filter(metrics.__contains__, _PRINTED):
        ends = result.intervals.get(name)
        spread = f"  (95%: {ends[0]:.3f} to {ends[1]:.3f})" if ends else ""
        print(f"  {name:<28} {metrics[name]:7.3f}{spread}")
    if question := result.job.question:
        print(f"\nTriggers for {question.activity}, {question.lead_s:g} s ahead:")
        print("  on time   early    late  missed   false  wait (s)  standing (s)")
        for rule in result.rules:
            *counts, wait_s, standing_s = rule.triggers
            times = f"{wait_s:10.1f}{standing_s:14.1f}"
            print(" " + "".join(f"{n:8d}" for n in counts) + f"{times}  {rule.description}")
    if result.verdict:
        print(f"\n{result.verdict}")
