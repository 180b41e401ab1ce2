"""Recognise GTEA's steps by their names, from typed runs alone and with a few recordings."""

from __future__ import annotations

import argparse
from pathlib import Path

from anticipation_ros.cli.options import add_shared
from anticipation_ros.cli.reproductions import add_cache_argument, print_table

_PARTS = ("day-one", "kitchen", "recordings")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", type=Path, help="a folder with typed.csv, labels.csv and videos/"
    )
    parser.add_argument("--clips", type=Path, metavar="DIR", help="videos with no task in them")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS, help="just these")
    add_cache_argument(parser)
    add_shared(parser, "--seed", "--device", "--json")


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.experiments.names import NamesBenchmark
    from anticipation_ros.io.datasets import load_dataset
    from anticipation_ros.io.labels import read_labels
    from anticipation_ros.io.sources import open_recording
    from anticipation_ros.models.common.job import Options

    typed = [found.recording for found in read_labels([arguments.data / "typed.csv"], None)]
    videos = [r for r in load_dataset(arguments.data / "labels.csv").recordings if r.images]
    files = sorted(arguments.clips.iterdir()) if arguments.clips else ()
    clips = [open_recording(file, None) for file in files]
    options = Options(seed=arguments.seed, device=arguments.device)
    benchmark = NamesBenchmark(typed, videos, clips, options, arguments.cache)
    runs = benchmark.day_one, benchmark.kitchen, benchmark.with_recordings
    for part, tables in zip(_PARTS, runs, strict=True):
        for table in tables() if part in arguments.only else ():
            print_table(table, as_json=arguments.json)
    return 0
