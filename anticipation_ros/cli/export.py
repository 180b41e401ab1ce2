"""`anticipation export`: a bag's camera as a video to label, or with what a model says on it."""

from __future__ import annotations

import argparse
from pathlib import Path

from anticipation_ros.cli.options import add_shared, positive, print_json, with_bags_inside
from anticipation_ros.core.errors import InputError, UnreadableError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "bags")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="PATH",
        help="an .mp4 file, or a folder for NAME.mp4 (default: beside each bag)",
    )
    parser.add_argument(
        "--fps",
        type=positive,
        metavar="N",
        help="the video's rate (default: the camera's, up to 30)",
    )
    parser.add_argument(
        "--overlay",
        metavar="MODEL",
        help="draw the tracks and this model's answers: a model folder, or `shipped`",
    )
    add_shared(parser, "--remap", "--force", "--json")


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros import api
    from anticipation_ros.io.atomic import check_free, staged
    from anticipation_ros.io.bags import CAMERA, Bag
    from anticipation_ros.io.bags.streams import in_stamp_order
    from anticipation_ros.io.video_export import write_video
    from anticipation_ros.models.common.progress import progress

    model = api.load(arguments.overlay) if arguments.overlay else None
    jobs: dict[Path, Bag] = {}
    for bag in [Bag(path, arguments.remap) for path in with_bags_inside(arguments.bags)]:
        if not bag.matched(CAMERA):
            raise InputError(
                f"{bag.path} holds no camera images; `anticipation check` lists its topics"
            )
        out = arguments.out or bag.path.resolve().parent
        if out.is_dir() or not out.suffix:
            out /= f"{bag.name}.overlay.mp4" if model else f"{bag.name}.mp4"
        if out.suffix.lower() != ".mp4":
            raise InputError(f"{out} is neither a folder nor the name of an .mp4 file")
        if out in jobs:
            raise InputError(f"{jobs[out].path} and {bag.path} would both be written to {out}")
        check_free(out, replace=arguments.force)
        jobs[out] = bag

    for out, bag in jobs.items():
        (topic,) = bag.matched(CAMERA)
        total = sum(channel.messages for channel in bag.channels if channel.topic == topic)
        images = iter(progress(in_stamp_order(bag, CAMERA), f"Exporting {bag.name}", total))
        if model:
            from anticipation_ros.display.overlay_video import overlaid

            images = overlaid(images, bag, model.pipeline())
        try:
            with staged(out, replace=arguments.force) as draft:
                video = write_video(images, draft, arguments.fps)
        except UnreadableError:
            raise
        except InputError as error:
            raise InputError(f"{bag.path}, {topic}: {error}") from None
        if arguments.json:
            print_json({"bag": str(bag.path), "topic": topic, "video": str(out), **video._asdict()})
        else:
            faults = f" {video.faulty} images could not be decoded." if video.faulty else ""
            length_s = video.frames / video.fps
            print(f"Wrote {out}: {length_s:.1f} s of {topic} at {video.fps:g} fps.{faults}")
    return 0
