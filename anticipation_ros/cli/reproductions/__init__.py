"""One module for each target of `anticipation reproduce`, and what they share."""

from __future__ import annotations

import argparse
from pathlib import Path

from platformdirs import user_cache_path

from anticipation_ros.cli.options import natural, print_json
from anticipation_ros.experiments.results import Table


def add_fold_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--splits", type=natural, nargs="+", metavar="K", help="only these (default: all)"
    )
    add_cache_argument(parser)


def add_cache_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="DIR",
        default=user_cache_path("anticipation_ros") / "folds",
        help="where finished folds are kept (default: %(default)s)",
    )


def print_table(table: Table, *, as_json: bool) -> None:
    if as_json:
        print_json(table.json())
    else:
        print(table.markdown(), flush=True)
