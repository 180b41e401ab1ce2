"""`anticipation train`: from labelled recordings to a model folder, with a verdict on each part."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from anticipation_ros.cli.options import (
    LABEL_OPTIONS,
    add_shared,
    label_choices,
    label_options,
    print_json,
)
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.io.model_folder import (
    MANIFEST,
    PARTS,
    ModelFolder,
    check_destination,
    save_model,
)

if TYPE_CHECKING:
    from anticipation_ros.training.model import LeftOut, Trained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "data")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="MODEL", help="the model folder to write"
    )
    parser.add_argument(
        "--method",
        choices=("default", "paper"),
        default="default",
        help="`paper` trains the papers' models in place of ours",
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=PARTS,
        default=[],
        help="train just this part, and with --force keep the model's others; may be repeated",
    )
    parser.add_argument(
        "--source",
        choices=("features", "images", "tracks"),
        help="what the segmenter reads (default: the first of these that the data has); "
        "`images` needs no video",
    )
    parser.add_argument(
        "--backbone",
        metavar="NAME",
        help="the segmenter's image network: a Hugging Face name, a folder, or `builtin`",
    )
    parser.add_argument(
        "--fitted-features",
        action="store_true",
        help="the features' network was trained on these recordings, so new people will look worse",
    )
    parser.add_argument(
        "--terms", metavar="TEXT", help="the data's licence or terms of use, for the model's card"
    )
    add_shared(parser, *LABEL_OPTIONS)
    add_shared(parser, "--split", "--fps", "--remap", "--seed", "--device", "--force", "--json")


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.io.datasets import load_dataset
    from anticipation_ros.models.common.job import Options
    from anticipation_ros.training.model import LeftOut, Origin, beside_kept, train_parts

    _check_out(arguments)
    dataset = load_dataset(
        arguments.data,
        split=arguments.split,
        fps=arguments.fps,
        remap=arguments.remap,
        choices=label_choices(arguments),
    )
    for note in dataset.notes:
        print(f"Note: {note}.", file=sys.stderr)
    options = Options(
        arguments.method,
        arguments.seed,
        arguments.device,
        arguments.source,
        arguments.backbone,
        arguments.fitted_features or dataset.fitted_features,
    )
    terms = arguments.terms or dataset.terms or "not stated"
    origin = Origin(dataset.name, terms, _command(arguments))

    entries, left_out = {}, {}
    for outcome in train_parts(dataset.train, options, origin, arguments.only):
        if isinstance(outcome, LeftOut):
            left_out[outcome.part] = outcome.reason
        else:
            entries[outcome.part] = outcome.entry
        if not arguments.json:
            print(_told(outcome), flush=True)
    if not entries:
        reasons = "; ".join(dict.fromkeys(left_out.values()))
        raise InputError(f"nothing can be trained on {arguments.data}: {reasons}")

    learnt = entries, MarkovChain.fit(dataset.train)
    parts, chain = beside_kept(arguments.out, *learnt) if arguments.only else learnt
    model = save_model(arguments.out, parts, chain, replace=arguments.force)
    kept = [part for part in parts if part not in entries]
    together = entries["forecaster"].card if "forecaster" in entries else {}
    if arguments.json:
        print_json(
            {
                "model": str(arguments.out),
                "hash": model.hash,
                "trained": {part: entry.card for part, entry in entries.items()},
                "held_out": together.get("held_out", {}),
                "held_out_intervals": together.get("held_out_intervals", {}),
                "verdict": together.get("held_out_verdict", ""),
                "left_out": left_out,
                "kept": kept,
                "notes": dataset.notes,
            }
        )
    else:
        others = f", keeping its {' and '.join(kept)}" if kept else ""
        print(f"\nWrote {arguments.out}{others}. Verdict:")
        for part, entry in entries.items():
            print(f"  {part}: {entry.card['verdict']}")
        if together:
            print(f"  overall: {together['held_out_verdict']}")
    return 0


def _check_out(arguments: argparse.Namespace) -> None:
    """Whatever would stop the model from being saved is said before the training, not after."""
    out = arguments.out
    check_destination(out, replace=arguments.force)
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{out} cannot be written, since {folder} is no folder that you may write")
    if arguments.only and (out / MANIFEST).is_file():
        old = ModelFolder.open(out)
        for part in set(old.parts) - set(arguments.only):
            old.entry(part)


def _told(outcome: Trained | LeftOut) -> str:
    from anticipation_ros.training.model import LeftOut

    if isinstance(outcome, LeftOut):
        return f"Left out the {outcome.part} part: {outcome.reason}."
    card = outcome.entry.card
    count = card["recordings"]
    people = f" of {card['people']} people" if card["people"] > 1 else ""
    lines = [f"Trained the {outcome.part} part on {count} recording{'s' * (count != 1)}{people}."]
    width = max(map(len, card["scores"]), default=0)
    lines += [f"  {name:<{width}}  {score:.3g}" for name, score in card["scores"].items()]
    return "\n".join(lines)


def _command(arguments: argparse.Namespace) -> str:
    """The command that trains the model again, without this machine's folders."""
    words = ["anticipation", "train", arguments.data.resolve().name, "--out", "MODEL"]
    backbone = arguments.backbone
    given = [
        ("--split", arguments.split),
        ("--fps", arguments.fps and f"{arguments.fps:g}"),
        ("--method", arguments.method),
        ("--source", arguments.source),
        ("--backbone", Path(backbone).name if backbone and Path(backbone).is_dir() else backbone),
        ("--seed", arguments.seed),
        *(("--only", part) for part in arguments.only),
        *(("--remap", f"{source}:={target}") for source, target in arguments.remap),
        *label_options(arguments),
    ]
    for option, value in given:
        if value is not None:
            words += [option, str(value)]
    return shlex.join(words + ["--fitted-features"] * arguments.fitted_features)
