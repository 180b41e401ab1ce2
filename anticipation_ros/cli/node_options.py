"""The options of the commands that run the live nodes: `run`, `demo` and `replay`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from anticipation_ros.cli.options import natural, positive
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.parts import DEVICES
from anticipation_ros.io.definitions import share_path


def add_node_arguments(parser: argparse.ArgumentParser, default_model: str) -> None:
    """An option that is left out is the YAML file's."""
    parser.add_argument(
        "--model",
        metavar="MODEL",
        help=f"a model folder, `kitchen` or `shipped` (default: {default_model})",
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
    add_node_arguments(parser, "shipped")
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
        _check_parameters(arguments.params_file)
        ros_arguments += ["--params-file", str(arguments.params_file)]
    return ros_arguments, {name: getattr(arguments, name) for name in ("model", "device", "seed")}


def _check_parameters(file: Path) -> None:
    """ROS passes over a misspelt parameter in silence, and names no file for a bad value."""
    from anticipation_ros.evaluation.parameters import read_settings

    if not file.is_file():
        raise InputError(f"{file}: there is no such parameter file")
    _, notes = read_settings(file, None, for_bags=False)
    for note in notes:
        print(f"Note: {note}.", file=sys.stderr)
