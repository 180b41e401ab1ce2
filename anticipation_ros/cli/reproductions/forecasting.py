"""Tables 1-8 and Figure 3 of Abu Farha and Gall, with the default forecaster beside them."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from itertools import batched, product
from pathlib import Path
from typing import TYPE_CHECKING

from anticipation_ros.cli.options import add_shared, count
from anticipation_ros.cli.reproductions import add_fold_arguments, print_table
from anticipation_ros.core.errors import InputError
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.models.common.progress import progress

if TYPE_CHECKING:
    from anticipation_ros.experiments.cache import Arrays
    from anticipation_ros.experiments.results import Table

_PARTS = ("paper", "default", "planner")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        nargs="+",
        help="the Breakfast or 50Salads folder, or both",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=_PARTS,
        default=_PARTS,
        help="the paper's tables, the default forecaster's, or the scores that a planner meets "
        "(for the paper's model too, if both are chosen)",
    )
    parser.add_argument(
        "--seeds",
        type=count,
        default=1,
        metavar="N",
        help="average the default forecaster's tables over N seeds, from --seed on",
    )
    parser.add_argument(
        "--action-units",
        type=count,
        metavar="N",
        help="the hidden size of the paper's action network, which the paper omits (default: 128)",
    )
    parser.add_argument(
        "--train-on", type=count, metavar="N", help="train on only N recordings of each split"
    )
    parser.add_argument(
        "--jobs", type=count, metavar="N", help="folds to run at once (default: one a core)"
    )
    add_fold_arguments(parser)
    add_shared(parser, "--fps", "--seed", "--json")


def run(arguments: argparse.Namespace) -> int:
    # Every folder is checked before the first is trained on.
    found = [(path, *_name_and_splits(path, arguments)) for path in arguments.data]
    from joblib import Parallel, delayed

    from anticipation_ros.experiments.anticipation import tables

    for path, name, splits in found:
        seeds = range(arguments.seed, arguments.seed + arguments.seeds)
        wanted = list(product(seeds if "default" in arguments.only else seeds[:1], splits))
        jobs = (delayed(_fold)(path, *pair, pair == wanted[0], arguments) for pair in wanted)
        running = Parallel(arguments.jobs or -1, return_as="generator")(jobs)
        by_seed = list(batched(progress(running, name, len(wanted)), len(splits)))
        results: list[Table] = []
        if "paper" in arguments.only:
            results += tables.paper_tables(name, [f["paper"] for f in by_seed[0]])
        if "default" in arguments.only:
            results += tables.default_tables(name, [[f["default"] for f in s] for s in by_seed])
        if "planner" in arguments.only:
            results += tables.planner_tables(name, [f["planner"] for f in by_seed[0]])
        for table in results:
            print_table(table, as_json=arguments.json)
        if "paper" in arguments.only and not arguments.json:
            print(f"Figure 3 is in {_figure(path, arguments)}\n")
    return 0


def _name_and_splits(path: Path, arguments: argparse.Namespace) -> tuple[str, list[int]]:
    data = load_dataset(path, fps=arguments.fps)
    if not data.splits or not all(r.activities and r.fps for r in data.recordings):
        raise InputError(f"{path} is no data set with groundTruth/ and splits/test.split1.bundle")
    splits = list(dict.fromkeys(arguments.splits or data.splits))
    if missing := set(splits) - set(data.splits):
        raise InputError(f"{path} has no split {min(missing)}")
    if short := [r.name for r in data.recordings if r.duration_s * (r.fps or 1) < 10]:
        raise InputError(f"{short[0]} in {path} has under 10 frames, so no tenth of it to predict")
    return data.name.partition(" (")[0], splits  # Without its makers.


def _figure(path: Path, arguments: argparse.Namespace) -> Path:
    return Path(arguments.cache, f"{path.resolve().name}-figure3.png")


def _fold(
    path: Path, seed: int, split: int, draws: bool, arguments: argparse.Namespace
) -> dict[str, Arrays]:
    from anticipation_ros.experiments.anticipation.default import default_scores, with_few
    from anticipation_ros.experiments.anticipation.figure import draw_samples
    from anticipation_ros.experiments.anticipation.fold import Fold
    from anticipation_ros.experiments.anticipation.paper import paper_scores
    from anticipation_ros.experiments.anticipation.planner import planner_scores

    fold = Fold.load(path, split, arguments.fps, seed, arguments.cache)
    fold = fold._replace(action_units=arguments.action_units)
    if arguments.train_on:
        fold = with_few(fold, arguments.train_on)
    parts = arguments.only if seed == arguments.seed else ["default"]
    if draws and "paper" in parts:
        draw_samples(fold, _figure(path, arguments))
    planner = partial(planner_scores, with_paper="paper" in parts)
    scorers: tuple[Callable[[Fold], Arrays], ...] = paper_scores, default_scores, planner
    return {part: score(fold) for part, score in zip(_PARTS, scorers, strict=True) if part in parts}
