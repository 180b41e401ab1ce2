"""`anticipation reproduce TARGET`: hands over to the target's module in `reproductions`."""

from __future__ import annotations

import argparse
from importlib import import_module
from pkgutil import iter_modules

from anticipation_ros.cli import reproductions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    targets = parser.add_subparsers(title="targets", metavar="TARGET", required=True)
    for found in iter_modules(reproductions.__path__):
        module = import_module(f"{reproductions.__name__}.{found.name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        target = targets.add_parser(found.name, help=summary, description=summary)
        module.add_arguments(target)
        target.set_defaults(reproduce=module.run)


def run(arguments: argparse.Namespace) -> int:
    return int(arguments.reproduce(arguments))
