"""`anticipation check`: a bag, or the running graph."""

from __future__ import annotations

import argparse
from pathlib import Path

from anticipation_ros.cli.options import add_shared, positive
from anticipation_ros.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bags",
        type=Path,
        nargs="*",
        metavar="BAG",
        help="a rosbag2 folder or storage file, or a folder of bags",
    )
    parser.add_argument(
        "--live",
        action="store_true",
        help="check the environment and the running graph, and print the line to launch",
    )
    parser.add_argument(
        "--seconds",
        type=positive,
        default=5.0,
        metavar="S",
        help="how long --live looks at the graph (default: %(default)g)",
    )
    parser.add_argument(
        "--model",
        metavar="MODEL",
        help="a model's folder or name; exit with 1 if the topics cannot drive all its parts",
    )
    add_shared(parser, "--remap", "--json")


def run(arguments: argparse.Namespace) -> int:
    if arguments.live == bool(arguments.bags):
        raise InputError("check takes either bags or --live")
    # Imported late, since --live has to run with libraries missing.
    if not arguments.live:
        from anticipation_ros.cli.check_bags import check_bags

        return check_bags(arguments)
    if arguments.remap:
        raise InputError("--remap is for bags: with --live, change the line that it prints")
    from anticipation_ros.cli.check_live import check_live

    return check_live(arguments)
