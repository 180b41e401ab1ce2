"""`anticipation forecast`"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from anticipation_ros import api
from anticipation_ros.cli.options import (
    LABEL_OPTIONS,
    add_shared,
    count,
    label_choices,
    positive,
    print_json,
)
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.vocabulary import task_index
from anticipation_ros.io import messages
from anticipation_ros.io.labels import read_label_file

_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "model")
    parser.add_argument(
        "labels",
        metavar="LABELS",
        type=Path,
        nargs="+",
        help="one label a line per frame, or a table",
    )
    parser.add_argument(
        "--horizon",
        type=positive,
        default=Sampling.horizon_s,
        metavar="S",
        help="seconds to look ahead (default: %(default)g)",
    )
    parser.add_argument(
        "--rollouts",
        type=count,
        default=Sampling.rollouts,
        metavar="N",
        help="futures to draw (default: %(default)d)",
    )
    parser.add_argument("--recognised", action="store_true", help="the labels may be wrong")
    add_shared(parser, "--task", *LABEL_OPTIONS, "--fps", "--seed", "--device", "--json")


def run(arguments: argparse.Namespace) -> int:
    model = api.load(arguments.model, arguments.device)
    if model.forecaster is None:
        raise InputError(f"the model {model.folder.path} has no forecaster")
    Sampling(horizon_s=arguments.horizon, rollouts=arguments.rollouts)  # No fault of a file's.
    if arguments.task is not None:
        task_index(model.forecaster.tasks, arguments.task)
    for path in arguments.labels:
        known, notes = model.forecaster.vocabulary.names, list[str]()
        segments = read_label_file(path, arguments.fps, known, label_choices(arguments), notes)
        for note in notes:
            print(f"Note: {note}.", file=sys.stderr)
        steps = [(activity, duration_s) for activity, _, duration_s in segments]
        try:
            forecast = model.forecast(
                steps,
                arguments.horizon,
                arguments.rollouts,
                recognised=arguments.recognised,
                task=arguments.task,
                seed=arguments.seed,
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if arguments.json:
            stamp_ns = api.to_ns(sum(seconds for _, seconds in steps))
            print_json(messages.encode(replace(forecast, stamp_ns=stamp_ns), messages.JSON))
        else:
            _print(path, forecast)
    return 0


def _print(path: Path, forecast: api.Forecast) -> None:
    print(
        f"{path}: now {forecast.current_activity} ({forecast.current_probability:.0%}), "
        f"about {forecast.current_time_left_s:.0f} s left"
    )
    if forecast.tasks:
        print("  The likeliest task: {} ({:.0%})".format(*forecast.likeliest_task))
    print(f"  The heaviest of {len(forecast.timelines)} timelines:")
    for weight, task_ends, segments in forecast.timelines[:_SHOWN]:
        steps = [f"{s.activity} until {s.end_s:.0f} s" for s in segments]
        print(f"  {weight:5.0%}  {', '.join(steps + ['the end'] * task_ends)}")
    print(f"  Most likely to start within {forecast.horizon_s:g} s:")
    for index in np.argsort(-forecast.started_by[-1], kind="stable")[:_SHOWN]:
        if probability := forecast.started_by[-1, index]:
            early, median, late = forecast.next_start_s[:, index]
            name = forecast.activities[index]
            print(
                f"  {probability:5.0%}  {name}, in {median:.0f} s "
                f"(10-90%: {early:.0f}-{late:.0f} s)"
            )
