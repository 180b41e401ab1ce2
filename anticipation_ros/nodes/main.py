"""The entry point of each node's own executable."""

import sys
from argparse import ArgumentParser
from importlib import import_module

from anticipation_ros.core.errors import InputError
from anticipation_ros.nodes.environment import import_fault
from anticipation_ros.nodes.process import load_ros, prepare


def main(name: str) -> int:
    """Run one node. A user's mistake exits with 2, which tells the launch file not to respawn."""
    prepare()
    try:
        _run(name)
    except (InputError, ImportError) as error:  # Some libraries are imported at the first frame.
        cause = import_fault(error) if isinstance(error, ImportError) else error
        print(f"{name}: {cause}", file=sys.stderr)
        return 2
    return 0


def _run(name: str) -> None:
    load_ros()
    from anticipation_ros.nodes.parameters import warn_of_slips
    from anticipation_ros.nodes.runner import spin, started

    kind = getattr(import_module(f"anticipation_ros.nodes.{name}"), f"{name.title()}Node")
    parser = ArgumentParser(name, add_help=False, allow_abbrev=False)
    parser.add_argument("--default-model", default="")  # The launch file passes it.
    with started([kind], sys.argv, parser.parse_known_args()[0].default_model) as nodes:
        warn_of_slips(*nodes)
        spin(nodes)
