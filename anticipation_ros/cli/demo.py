"""`anticipation demo`"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

import numpy as np

from anticipation_ros.cli.node_options import add_playback_arguments, node_options
from anticipation_ros.cli.options import add_shared, print_json
from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.nodes.isolation import own_domain
from anticipation_ros.nodes.process import prepare, require_ros

if TYPE_CHECKING:
    from anticipation_ros.evaluation.scores import Scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_playback_arguments(parser, rate=3.0)
    add_shared(parser, "--json")


def run(arguments: argparse.Namespace) -> int:
    require_ros()
    prepare(exit_code=130)
    with own_domain(arguments.domain) as domain:
        return _run(arguments, domain)


def _run(arguments: argparse.Namespace, domain: int) -> int:
    from rich.console import Console

    from anticipation_ros.display.screen import screen
    from anticipation_ros.evaluation.scores import score_forecasts
    from anticipation_ros.nodes.playback import playback
    from anticipation_ros.simulation import kitchen

    recording = kitchen.simulate(arguments.seed or 0)
    console = Console(stderr=arguments.json, highlight=False)
    ros_arguments, overrides = node_options(arguments, horizon_s=60)  # A task's length.
    history, forecasts = History(), []
    with playback(ros_arguments, **overrides) as player:
        console.print(
            f"A simulated kitchen through three live nodes, on this host in ROS domain {domain}."
        )
        arrivals = ((value.stamp_ns, value) for value in kitchen.inputs(recording))
        with screen(console) as show:
            for output in player.play(
                (topics.IMAGE, topics.HUMAN, topics.OBJECTS), arrivals, arguments.rate
            ):
                if output.topic is topics.OBSERVED_ACTIVITIES:
                    history = output.value()
                elif output.topic is topics.FUTURE_ACTIVITIES:
                    forecast: Forecast = output.value()
                    forecasts.append(forecast)
                    show(history, forecast, _caption(recording, output.now_ns))
    if not any(forecast.timelines for forecast in forecasts):
        cause = forecasts[-1].health.text if forecasts else "no message came"
        raise InputError(f"the model made no forecast of the simulated kitchen: {cause}")
    scores = score_forecasts((recording, forecasts))
    if arguments.json:
        by_horizon = {seconds: score._asdict() for seconds, score in scores.by_horizon.items()}
        print_json(
            {
                "simulated": True,
                "forecasts": len(forecasts),
                "now": scores.now._asdict(),
                "ahead_s": by_horizon,
            }
        )
    else:
        _print(scores, len(forecasts))
    return 0


def _caption(recording: Recording, now_ns: int) -> str:
    time_s = to_s(now_ns - recording.origin_ns)
    (truth,) = labels_at(recording.activities, np.array([time_s]), "the task is over")
    return f"{time_s:.0f} of {recording.duration_s:.0f} simulated seconds. The truth: {truth}"


def _print(scores: Scores, count: int) -> None:
    print(f"\nSimulated score of {count} forecasts, against the simulator's truth")
    print("            accuracy  Brier | holding the last label: accuracy  Brier")
    for when, score in (
        ("now", scores.now),
        *((f"in {s} s", score) for s, score in scores.by_horizon.items()),
    ):
        print(
            f"  {when:<10}{score.accuracy:>8.0%}{score.brier:>7.2f} | "
            f"{score.hold_accuracy:>32.0%}{score.hold_brier:>7.2f}"
        )
