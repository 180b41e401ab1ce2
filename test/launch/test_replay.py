import json
import os
import shutil
import sys
from importlib.util import find_spec

import pytest

from anticipation_ros.cli.main import main

FILE = "replay.launch.py"
PROGRESS = "--progress-bar-update-rate"


@pytest.fixture
def player_that_exits(launch, tmp_path):
    """Put a stand-in for `ros2 bag` first on the path. It notes its arguments and exits."""

    def install(exit_code, usage="", seconds=0):
        script, noted = tmp_path / "bin" / "ros2", tmp_path / "arguments.json"
        script.parent.mkdir()
        script.write_text(
            f"#!{sys.executable}\n"
            "import json, os, pathlib, sys, time\n"
            f"if sys.argv[1] != 'bag': os.execv({shutil.which('ros2')!r}, sys.argv)\n"
            f"if '--help' in sys.argv: sys.exit(print({usage!r}))\n"
            f"pathlib.Path({str(noted)!r}).write_text(json.dumps(sys.argv[1:]))\n"
            f"time.sleep({seconds})\n"
            f"sys.exit({exit_code})\n"
        )
        script.chmod(0o755)
        os.environ["PATH"] = f"{script.parent}:{os.environ['PATH']}"  # `launch` restores it.
        return noted

    return install


def test_only_inputs_are_played_and_the_launch_ends_with_the_bag(launch, player_that_exits):
    noted = player_that_exits(0)
    replay = launch(FILE, "bag:=my bag", "namespace:=left", "remap:=/rgb:=/left/camera/image_raw")
    assert replay.process.wait(60) == 0, replay.output
    arguments = json.loads(noted.read_text())
    assert arguments[:4] == ["bag", "play", "my bag", "--clock"]
    topics = arguments[arguments.index("--topics") + 1 : arguments.index("--remap")]
    assert {"/rgb", "/left/human_features", "/left/activity_events"} <= set(topics)
    assert not any(topic.endswith(("_activities", "interactions")) for topic in topics)


@pytest.mark.parametrize("usage", ["[--clock [Hz]]", f"[--clock [Hz]] [{PROGRESS} Hz]"])
def test_the_progress_bar_is_turned_off_only_where_there_is_one(launch, player_that_exits, usage):
    noted = player_that_exits(0, usage)
    assert launch(FILE, "bag:=bag").process.wait(60) == 0
    assert (f"{PROGRESS} 0" in " ".join(json.loads(noted.read_text()))) == (PROGRESS in usage)


def test_a_topic_argument_is_played_too(launch, player_that_exits):
    noted = player_that_exits(0)
    replay = launch(FILE, "bag:=bag", "namespace:=left", "camera_topic:=/rgb", "human_topic:=body")
    assert replay.process.wait(60) == 0, replay.output
    assert {"/rgb", "/rgb/compressed", "/left/body"} <= set(json.loads(noted.read_text()))


def test_a_replay_keeps_the_shipped_model(launch, player_that_exits):
    player_that_exits(0, seconds=30)
    assert "--default-model=shipped" in launch(FILE, "bag:=bag").node("perception").cmdline()


def test_a_bag_that_cannot_be_played_fails_the_launch(launch, player_that_exits):
    player_that_exits(1)
    assert launch(FILE, "bag:=absent").process.wait(60) != 0


@pytest.mark.skipif(not find_spec("ros2bag"), reason="rosbag2 is not installed; PyPI lacks it")
def test_a_bag_gives_forecasts_on_its_own_time(launch, echo, tmp_path):
    assert main(["simulate", "--out", str(tmp_path / "bags"), "--recordings", "1"]) == 0
    launch(FILE, f"bag:={tmp_path}/bags/cereals_000")
    assert echo(condition="m.status == 0")["session_start"]["sec"] < 10_000
