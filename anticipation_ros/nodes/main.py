"""The entry point of each node's own executable."""

import sys
from importlib import import_module

from anticipation_ros.core.errors import InputError
from anticipation_ros.nodes.process import prepare


def main(name: str) -> int:
    """Run one node. A user's mistake exits with 2, which tells the launch file not to respawn."""
    prepare()
    from anticipation_ros.nodes.parameters import warn_of_slips
    from anticipation_ros.nodes.runner import spin, started

    kind = getattr(import_module(f"anticipation_ros.nodes.{name}"), f"{name.title()}Node")
    try:
        with started([kind], sys.argv) as nodes:
            warn_of_slips(*nodes)
            spin(nodes)
    except InputError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    return 0
