"""Score segmenter and forecaster as one chain, on each split of a data set with features."""

from __future__ import annotations

import argparse

import numpy as np

from anticipation_ros.cli.options import print_json
from anticipation_ros.cli.reproductions.segmentation import add_split_arguments, chosen_splits
from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.metrics.bootstrap import interval
from anticipation_ros.experiments.anticipation.protocol import cells
from anticipation_ros.models.common.progress import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_split_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.experiments.anticipation.fold import Fold
    from anticipation_ros.experiments.chain import CHAINS, chain_scores

    splits = [
        chain_scores(
            Fold.load(arguments.data, split, arguments.fps, arguments.seed, arguments.cache),
            arguments.device,
        )
        for split in progress(chosen_splits(arguments), "splits")
    ]
    if not arguments.json:
        print(f"{'Mean of the 8 cells':<34}Brier  Less the belief's (95%)   Single  Top-1")
    for chain, title in CHAINS.items():
        row = {
            score: float(np.mean([_mean(sums[name].sum(axis=0)) for sums in splits]))
            for score in ("brier", "single", "top-1")
            if (name := f"{chain}/{score}") in splits[0]
        }
        pairs = [np.stack([s[f"{chain}/brier"], s["belief/brier"]], axis=1) for s in splits]
        gap, low, high = interval(pairs, lambda pair: _mean(pair[0]) - _mean(pair[1]))
        if arguments.json:
            print_json({"chain": chain, **row, "brier_less_beliefs": [gap, low, high]})
        else:
            recalls = "".join(f"{100 * row[name]:8.1f}" for name in row if name != "brier")
            print(f"{title:<34}{row['brier']:.3f}  {gap:+.3f} ({low:+.3f} to {high:+.3f}){recalls}")
    return 0


def _mean(sums: Floats) -> float:
    return float(cells(sums).mean())
