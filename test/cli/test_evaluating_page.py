"""Runs the commands of docs/evaluating.md, as they stand there."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/evaluating.md").read_text()


@pytest.fixture(scope="module")
def metrics(tmp_path_factory):
    """Run the page, and read the metrics of one of its reports."""
    pytest.importorskip("rclpy")  # For `replay`.
    folder = tmp_path_factory.mktemp("page")
    alias = f'anticipation() {{ {shlex.quote(sys.executable)} -m anticipation_ros "$@"; }}\n'
    # Blocks marked `sh` need the ros2 command and rosbag2.
    for language, block in re.findall(r"```(bash|python)\n(.*?)```", PAGE, re.DOTALL):
        bash = ["bash", "-euc", alias + block]
        command = bash if language == "bash" else [sys.executable, "-c", block]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, block + done.stdout + done.stderr
    return lambda report: json.loads((folder / report / "metrics.json").read_text())["metrics"]


@pytest.mark.timeout(900)
def test_a_replay_through_the_live_nodes_gives_the_numbers_of_evaluate(metrics):
    live, offline = metrics("live_report"), metrics("report")
    # The nodes send a few heartbeats before the bag starts.
    assert 0 <= live.pop("forecasts") - offline.pop("forecasts") < 10
    assert live == pytest.approx(offline, abs=1e-4) and len(live) > 50


@pytest.mark.timeout(900)
def test_the_shipped_models_beat_the_baselines_on_the_simulated_kitchen(metrics):
    scores = metrics("cluster_report")
    assert scores["recordings"] == 2 and scores["brier_gain"] > 0


def test_every_metric_that_the_page_names_exists():
    from anticipation_ros.evaluation.summary import metric_names

    table = PAGE.split("| Name | Meaning |")[1].split("\n\n")[0]
    named = re.findall(r"`(\w+)`", "".join(row.split("|")[1] for row in table.splitlines()[1:]))
    named += re.findall(r"`(trigger_\w+)`", PAGE)
    assert len(named) > 25 and set(named) <= set(metric_names(asked=True))
