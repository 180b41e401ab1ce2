"""Finds the command, runs it, and turns a user's mistake into one sentence and exit code 2."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from anticipation_ros.core.errors import InputError
from anticipation_ros.models.common.progress import restart_progress
from anticipation_ros.models.common.threads import default_to_one_thread
from anticipation_ros.nodes.environment import import_fault

# Each is a module of this package with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "demo": "play the simulated kitchen through the three live nodes, then score it",
    "run": "run the three nodes in one process",
    "replay": "play a bag through the live nodes and record their output",
    "check": "say whether a bag's topics, or with --live this robot's, fit the nodes and a model",
    "export": "write a bag's camera as a constant-rate MP4 to label",
    "train": "train every part that the data supports",
    "segment": "label each frame of a video, bag or feature file, as known at that frame",
    "forecast": "forecast from the end of each label file",
    "evaluate": "score a model on bags or a data set, with no ROS running",
    "convert": "write one recording of a data set as a bag, labels included",
    "simulate": "write labelled recordings of the simulated kitchen as bags",
    "reproduce": "print the papers' tables, ours beside theirs",
    "download": "fetch a model's image network beforehand, for a robot with no network",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    default_to_one_thread()
    restart_progress()
    parser = argparse.ArgumentParser(
        prog="anticipation",
        description="Tell a robot what a person will do next, when, and how sure that is.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(
                name, help=summary, description=summary[0].upper() + summary[1:] + "."
            )
            if name in argv[:1]:  # Only the chosen command is imported.
                module = _load(name)
                module.add_arguments(command)
        arguments = parser.parse_args(argv)
        return int(module.run(arguments))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        cause = (
            f"{error.filename}: {error.strerror}"
            if getattr(error, "filename", None) and isinstance(error, OSError)
            else error
        )
        print(f"anticipation: {cause}", file=sys.stderr)
        return 2
    except ImportError as error:
        print(f"anticipation: {import_fault(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _load(command: str) -> ModuleType:
    # An extension module that is interrupted while it loads prints a traceback of its own.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        return import_module(f"anticipation_ros.cli.{command}")
    finally:
        signal.signal(signal.SIGINT, handler)
