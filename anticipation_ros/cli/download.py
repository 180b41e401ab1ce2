"""`anticipation download`: fetches a model's image network, for a robot with no network."""

from __future__ import annotations

import argparse
from pathlib import Path

from anticipation_ros.cli.options import add_shared
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.segmenter.hub import FOLDER_VARIABLE, fetch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "model")
    parser.add_argument(
        "--to",
        type=Path,
        metavar="DIR",
        help="a folder to copy to the robot (default: this user's Hugging Face cache)",
    )


def run(arguments: argparse.Namespace) -> int:
    segmenter = ModelFolder.open(arguments.model).manifest["parts"].get("segmenter")
    if not (network := segmenter and segmenter["config"]["reader"].get("image_text")):
        print(f"{arguments.model} holds all that it needs.")
        return 0
    print(f"{network['name']} is in {fetch(network['name'], to=arguments.to)}.")
    if arguments.to:
        print(f"On the robot, set {FOLDER_VARIABLE} to that folder.")
    return 0
