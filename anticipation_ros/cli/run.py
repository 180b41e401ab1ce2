"""`anticipation run`: the three nodes in one process."""

from __future__ import annotations

import argparse

from anticipation_ros.cli.node_options import add_node_arguments, node_options
from anticipation_ros.nodes.process import load_ros, prepare, require_ros

_DEFAULT_MODEL = "kitchen"  # `shipped` knows only the simulator's pictures.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_node_arguments(parser, _DEFAULT_MODEL)
    parser.add_argument("--namespace", metavar="NS", help="one namespace follows one person")
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="passed on to ROS, such as -r FROM:=TO",
    )


def run(arguments: argparse.Namespace) -> int:
    require_ros()
    prepare()
    load_ros()
    from anticipation_ros.nodes.runner import NODES, spin, started

    ros_arguments, overrides = node_options(arguments)
    if arguments.namespace:
        ros_arguments += ["-r", f"__ns:=/{arguments.namespace.strip('/')}"]
    with started(
        NODES, [*ros_arguments, *arguments.ros_args], _DEFAULT_MODEL, **overrides
    ) as nodes:
        spin(nodes)
    return 0
