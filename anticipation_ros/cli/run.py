"""`anticipation run`"""

from __future__ import annotations

import argparse
from pathlib import Path

from anticipation_ros.cli.options import natural, positive
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.parts import DEVICES
from anticipation_ros.io.definitions import share_path
from anticipation_ros.nodes.process import prepare


def add_node_arguments(parser: argparse.ArgumentParser) -> None:
    """The options of every command that runs the nodes. One left out is the YAML file's."""
    parser.add_argument(
        "--model", metavar="MODEL", help="a model folder (default: the shipped models)"
    )
    parser.add_argument(
        "--params-file",
        type=Path,
        metavar="YAML",
        help="parameters that differ from config/kitchen.yaml",
    )
    parser.add_argument("--device", choices=DEVICES, help="where the models run")
    parser.add_argument(
        "--seed", type=natural, metavar="N", help="the same seed gives the same run"
    )


def add_playback_arguments(parser: argparse.ArgumentParser, rate: float) -> None:
    add_node_arguments(parser)
    parser.add_argument(
        "--rate",
        type=positive,
        default=rate,
        metavar="R",
        help="play R times as fast, if the nodes keep up (default: %(default)g)",
    )
    parser.add_argument(
        "--domain",
        type=natural,
        metavar="N",
        help="the ROS domain, on this host only (default: a free one)",
    )


def node_options(
    arguments: argparse.Namespace, **defaults: float
) -> tuple[list[str], dict[str, object]]:
    """Return the ROS arguments and the parameter overrides that those options stand for."""
    ros_arguments = ["--ros-args", "--params-file", str(share_path("config", "kitchen.yaml"))]
    for name, value in defaults.items():
        ros_arguments += ["-p", f"{name}:={value}"]
    if arguments.params_file:
        if not arguments.params_file.is_file():
            raise InputError(f"{arguments.params_file}: there is no such parameter file")
        ros_arguments += ["--params-file", str(arguments.params_file)]
    return ros_arguments, {name: getattr(arguments, name) for name in ("model", "device", "seed")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_node_arguments(parser)
    parser.add_argument("--namespace", metavar="NS", help="one namespace follows one person")
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="passed on to ROS, such as -r FROM:=TO",
    )


def run(arguments: argparse.Namespace) -> int:
    prepare()
    from anticipation_ros.nodes.runner import NODES, spin, started

    ros_arguments, overrides = node_options(arguments)
    if arguments.namespace:
        ros_arguments += ["-r", f"__ns:=/{arguments.namespace.strip('/')}"]
    with started(NODES, [*ros_arguments, *arguments.ros_args], **overrides) as nodes:
        spin(nodes)
    return 0
