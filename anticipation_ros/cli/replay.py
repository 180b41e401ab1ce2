"""`anticipation replay`"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anticipation_ros.cli.node_options import add_playback_arguments, node_options
from anticipation_ros.cli.options import add_shared, print_json
from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError, MismatchError
from anticipation_ros.models.common.progress import progress
from anticipation_ros.nodes.isolation import own_domain
from anticipation_ros.nodes.process import prepare, require_ros

if TYPE_CHECKING:
    from anticipation_ros.io.bags import Bag, BagWriter
    from anticipation_ros.nodes.playback import Player


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "bag")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="BAG2",
        help="record the inputs, the labels and the outputs here",
    )
    add_playback_arguments(parser, rate=1.0)
    add_shared(parser, "--remap", "--force", "--json")


def run(arguments: argparse.Namespace) -> int:
    require_ros()
    prepare(exit_code=130)
    with own_domain(arguments.domain) as domain:
        return _run(arguments, domain)


def _run(arguments: argparse.Namespace, domain: int) -> int:
    from anticipation_ros.io.bags import Bag, write_bag
    from anticipation_ros.nodes.playback import playback

    bag, out = Bag(arguments.bag, arguments.remap), arguments.out
    if out and any(file.resolve().is_relative_to(out.resolve()) for file in bag.files):
        raise InputError(f"{out} holds the bag that is played: choose another --out")
    ros_arguments, overrides = node_options(arguments)
    with ExitStack() as stack:
        player = stack.enter_context(playback(ros_arguments, **overrides))
        writer = stack.enter_context(write_bag(out, replace=arguments.force)) if out else None
        print(f"Playing {bag.path} on this host, in ROS domain {domain}.", file=sys.stderr)
        counts = _replay(bag, player, writer, arguments.rate)
    if arguments.json:
        print_json(counts)
    else:
        print(
            f"Played {counts['played']} messages ({counts['dropped']} dropped as faulty, "
            f"{counts['lost']} lost) and heard {counts['future_activities']} forecasts"
            + (f", now in {out}." if out else ".")
        )
    return 0


def _replay(bag: Bag, player: Player, writer: BagWriter | None, rate: float) -> dict[str, int]:
    from anticipation_ros.io.bags.cdr import serialize

    inputs = bag.matched(player.wanted)
    if not inputs:
        names = ", ".join(topic.name for topic in player.wanted)
        raise InputError(f"{bag.path} holds none of the topics that the model reads: {names}")
    counts = Counter(dict.fromkeys(("played", "dropped", *(t.name for t in topics.OUTPUTS)), 0))

    def arrivals() -> Iterator[tuple[int, Any]]:
        played = {**inputs, **bag.matched([topics.LABELS])}
        total = sum(channel.messages for channel in bag.channels if channel.topic in played)
        for message in progress(bag.messages(played.values()), "Replaying", total):
            topic = played[message.topic]
            if writer:  # An older bag's labels are written in today's form.
                data = serialize(message.value()) if topic is topics.LABELS else message.data
                writer.write_raw(topic.name, topic.type, message.receive_ns, data)
            if topic is topics.LABELS:
                continue
            counts["played"] += 1
            try:
                value = message.value()
            except InputError:
                counts["dropped"] += 1
                continue
            yield message.receive_ns, value
            _check_fit(bag, player, patience=10)

    for output in player.play(inputs.values(), arrivals(), rate):
        counts[output.topic.name] += 1
        if writer:
            writer.write_raw(output.topic.name, output.topic.type, output.now_ns, output.data)
    _check_fit(bag, player, patience=0)
    counts["dropped"] += sum(feed.dropped for feed in player.feeds())
    return {**counts, "lost": player.lost}


def _check_fit(bag: Bag, player: Player, patience: int) -> None:
    """A topic of which the model can use nothing is the wrong model or the wrong bag."""
    for feed in player.feeds():
        if isinstance(feed.problem, MismatchError) and feed.dropped == feed.received > patience:
            raise InputError(f"{bag.path} does not fit the model: on {feed.name}, {feed.problem}")
