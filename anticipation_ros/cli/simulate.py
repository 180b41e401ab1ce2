"""`anticipation simulate`: labelled bags of the simulated kitchen, to try the other commands on."""

from __future__ import annotations

import argparse
import csv
from dataclasses import replace
from pathlib import Path

from anticipation_ros.cli.options import add_shared, count
from anticipation_ros.core.errors import InputError
from anticipation_ros.models.common.progress import progress
from anticipation_ros.simulation.script import RECIPES

_FEATURE_SIZE = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument(
        "--recordings",
        type=count,
        default=10,
        metavar="N",
        help="how many bags to write, with seeds that count up from --seed (default: 10)",
    )
    parser.add_argument(
        "--recipe", choices=tuple(RECIPES), help="cook only this (default: each in turn)"
    )
    parser.add_argument(
        "--streams",
        nargs="+",
        choices=("images", "tracks", "features"),
        default=("images", "tracks"),
        help="what the bags hold beside their labels (default: images tracks)",
    )
    add_shared(parser, "--seed")


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.io.bags import write_recording
    from anticipation_ros.simulation.kitchen import simulate

    folder, streams = arguments.out, arguments.streams
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already: choose a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    seeds = range(arguments.seed, arguments.seed + arguments.recordings)
    with (folder / "labels.csv").open("x", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["recording", "start", "end", "activity", "person", "task"])
        for seed in progress(seeds, "Simulating"):
            recording = simulate(seed, recipe=arguments.recipe, feature_size=_FEATURE_SIZE)
            recording = replace(
                recording,
                images=recording.images if "images" in streams else None,
                scenes=recording.scenes if "tracks" in streams else None,
                features=recording.features if "features" in streams else None,
            )
            write_recording(recording, folder / recording.name)
            about = recording.person, recording.task
            table.writerows(
                [recording.name, f"{s.start_s:.1f}", f"{s.end_s:.1f}", s.activity, *about]
                for s in recording.activities
            )
    print(f"Wrote {len(seeds)} simulated bags and labels.csv to {folder}.")
    return 0
