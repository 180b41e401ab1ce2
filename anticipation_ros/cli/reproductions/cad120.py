"""Table I and Figure 3 of Bütepage and Kragic on CAD-120, and the live model on its tracks."""

from __future__ import annotations

import argparse
import csv
from pathlib import Path

from anticipation_ros.cli.options import add_shared, count
from anticipation_ros.cli.reproductions import print_table
from anticipation_ros.io.atomic import staged
from anticipation_ros.io.cad120 import read_subjects

_PARTS = ("table", "default", "labels", "tracks", "choices", "shipped")
_HEADER = "method,features,subject,video,step,entity,task,truth,predicted"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help="the CAD-120 folder")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        required=True,
        help="the folder for predictions.csv, figure3.png and the finished folds",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=_PARTS,
        default=_PARTS[:4],
        help="the paper's rows of Table I, our default's, the runs with fewer labels, the live "
        "model, the paper's under other choices, or the shipped one (default: the first four)",
    )
    parser.add_argument(
        "--full",
        action="store_true",
        help="train the paper's rows at its rate and its authors' sizes: many hours on a CPU",
    )
    parser.add_argument(
        "--seeds",
        type=count,
        default=1,
        metavar="N",
        help="give the mean and the standard deviation of N seeds, counting up from --seed",
    )
    add_shared(parser, "--seed", "--json")


def run(arguments: argparse.Namespace) -> int:
    read_subjects(arguments.data)  # A wrong folder is refused before anything is made.
    from anticipation_ros.experiments.cad120.tables import Reproduction

    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    job = Reproduction(arguments.data, out / "folds", out / "figure3.png", seeds, arguments.full)
    for part in (part for part in _PARTS if part in arguments.only):
        for table in getattr(job, part)():
            print_table(table, as_json=arguments.json)
    if job.predictions:
        with (
            staged(out / "predictions.csv", replace=True) as draft,
            draft.open("w", encoding="utf-8", newline="") as file,
        ):
            csv.writer(file).writerows([_HEADER.split(","), *job.predictions])
    return 0
