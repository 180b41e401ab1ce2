"""Retrain parts of the shipped model, in anticipation_ros/shipped, and keep the others."""

from __future__ import annotations

import argparse
import csv
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

# The parts are written into this checkout, whichever copy of the package is installed.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from anticipation_ros.models.common.threads import default_to_one_thread

default_to_one_thread()

# ruff: noqa: E402
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.recording import Recording
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.io.model_folder import KITCHEN, SHIPPED, save_model
from anticipation_ros.models.common.job import Options
from anticipation_ros.simulation.anywhere import simulate_anywhere
from anticipation_ros.simulation.kitchen import simulate
from anticipation_ros.training.model import Origin, Trained, beside_kept, train_parts

FIRST_SEED = 1000  # The demo and the tests use lower seeds, which are thereby held out.
SIMULATED_RUNS = {"segmenter": 60, "interaction": 45}
SIMULATED_CHORES = 1800  # For the interaction part, which must serve in any kitchen.
IN_VIEW_WEIGHT = 0.05  # Breakfast's recipes use different things.
OPTIONS = {
    "segmenter": Options(backbone="builtin"),
    "interaction": Options(method="general"),
    "forecaster": Options(),
    "kitchen": Options(source="images"),
}


def training_data(part: str, breakfast: Path | None) -> tuple[Sequence[Recording], Origin]:
    command = f"python tools/train_shipped.py {part}"
    if part in SIMULATED_RUNS:
        seeds = range(FIRST_SEED, FIRST_SEED + SIMULATED_RUNS[part])
        data = f"the simulated kitchen, seeds {seeds[0]} to {seeds[-1]}"
        runs = [simulate(seed) for seed in seeds]
        if part == "interaction":
            runs += [simulate_anywhere(FIRST_SEED + run) for run in range(SIMULATED_CHORES)]
            data += f", and {SIMULATED_CHORES} runs of simulated chores"
        return runs, Origin(data, "Apache-2.0", command)
    if breakfast is None:
        raise InputError(
            "the forecaster needs Breakfast: pass --breakfast or set ANTICIPATION_DATA"
        )
    dataset = load_dataset(breakfast)
    if not dataset.name.startswith("Breakfast"):
        raise InputError(f"{breakfast} is not Breakfast, and other data may not be fit to ship")
    recordings = dataset.train
    if part == "kitchen":
        with Path(__file__).with_name("kitchen_steps.csv").open(encoding="utf-8") as file:
            descriptions = {row["activity"]: row["description"] for row in csv.DictReader(file)}
        recordings = tuple(replace(r, descriptions=descriptions) for r in recordings)
    return recordings, Origin(dataset.name, dataset.terms, f"{command} --breakfast FOLDER")


def main() -> None:
    public_data = os.environ.get("ANTICIPATION_DATA")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(OPTIONS)}; default: all"
    )
    parser.add_argument(
        "--breakfast",
        type=Path,
        metavar="FOLDER",
        default=Path(public_data, "breakfast") if public_data else None,
        help="the Breakfast labels (default: $ANTICIPATION_DATA/breakfast)",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(OPTIONS):
        parser.error(f"there is no part {unknown.pop()!r}")
    try:
        # All data first, so that a missing folder is named before any long work.
        jobs = {
            part: training_data(part, arguments.breakfast) for part in arguments.parts or OPTIONS
        }
        for part, (recordings, origin) in jobs.items():
            if part == "kitchen":
                (trained,) = train_parts(recordings, OPTIONS[part], origin, only=["segmenter"])
                assert isinstance(trained, Trained)
                trained.entry.stored.config["calibration"]["in_view_weight"] = IN_VIEW_WEIGHT
                save_model(KITCHEN, {"segmenter": trained.entry}, None, replace=True)
                continue
            (trained,) = train_parts(recordings, OPTIONS[part], origin, only=[part])
            assert isinstance(trained, Trained)
            parts, chain = beside_kept(SHIPPED, {part: trained.entry}, MarkovChain.fit(recordings))
            save_model(SHIPPED, parts, chain, replace=True)
            size_mb = (SHIPPED / f"{part}.safetensors").stat().st_size / 1e6
            print(f"{part} ({size_mb:.2f} MB): {trained.entry.card['verdict']}")
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
