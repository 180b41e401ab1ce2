"""Train and score the segmenter on each split of a data set, labelling each frame as it arrives."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import nan
from pathlib import Path
from statistics import fmean

from anticipation_ros.cli.options import add_shared, print_json
from anticipation_ros.cli.reproductions import add_fold_arguments
from anticipation_ros.core.errors import InputError
from anticipation_ros.io.datasets import load_dataset

_COLUMNS = {
    "accuracy": "Accuracy",
    "edit": "Edit",
    "f1@10": "F1@10",
    "f1@25": "F1@25",
    "f1@50": "F1@50",
    "median_delay_s": "Delay (s)",
    "never_noticed": "Missed",
    "calibration_error": "Calibration",
    "unfamiliar": "Unfamiliar",
    "commonest_accuracy": "Commonest",
    "ok_share": "OK",
    "sure_and_wrong_share": "Sure, wrong",
    "one_session": "One session",
    "inherited": "Inherited",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_split_arguments(parser)
    parser.add_argument(
        "--method", choices=("default", "paper"), default="default", help="`paper` is the RNN-HMM"
    )
    parser.add_argument(
        "--backbone", metavar="NAME", help="a Hugging Face name, a folder, or `builtin`"
    )


def add_split_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help="a data set that has splits/")
    add_fold_arguments(parser)
    add_shared(parser, "--fps", "--seed", "--device", "--json")


def chosen_splits(arguments: argparse.Namespace) -> Sequence[int]:
    splits = arguments.splits or load_dataset(arguments.data, fps=arguments.fps).splits
    if not splits:
        raise InputError(f"{arguments.data} has no splits, such as splits/test.split1.bundle")
    return splits


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.experiments.segmentation import score_segmenter
    from anticipation_ros.experiments.segmenter_folds import trained
    from anticipation_ros.models.common.job import Options

    options = Options(arguments.method, arguments.seed, arguments.device, None, arguments.backbone)
    found: dict[str, list[dict[str, float]]] = {}
    splits = chosen_splits(arguments)
    if not arguments.json:
        print(f"{'Split':<14}" + "".join(f"{title:>12}" for title in _COLUMNS.values()))
    for split in splits:
        data = load_dataset(arguments.data, split=split, fps=arguments.fps)
        theirs = replace(options, fitted_features=data.fitted_features)
        segmenter, _, model = trained(data.train, theirs, arguments.cache)
        for way, scores in score_segmenter(segmenter, model, data.test).items():
            found.setdefault(way, []).append(scores)
            _print(split, way, scores, arguments.json)
    for way, rows in found.items():
        means = {name: fmean(row[name] for row in rows) for name in rows[0]}
        _print("mean", way, means, arguments.json)
    return 0


def _print(split: int | str, way: str, scores: Mapping[str, float], as_json: bool) -> None:
    if as_json:
        print_json({"split": split, "decoding": way, **scores})
        return
    cells = [scores.get(name, nan) * (1 if name.endswith("_s") else 100) for name in _COLUMNS]
    print(f"{split:<5}{way:<9}" + "".join(f"{cell:12.1f}" for cell in cells), flush=True)
