"""Runs the commands of docs/teaching.md, as they stand there."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.io.video import video_info

ROOT = Path(__file__).parents[2]


@pytest.mark.timeout(900)
def test_the_tutorial_leads_from_nothing_to_a_model_that_beats_the_baselines(tmp_path):
    pytest.importorskip("rclpy")  # For `replay`.
    # Blocks marked `sh` need a robot and the ros2 command.
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/teaching.md").read_text(), re.DOTALL)
    command = f'anticipation() {{ {shlex.quote(sys.executable)} -m anticipation_ros "$@"; }}\n'
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "XDG_CACHE_HOME": str(tmp_path / ".cache")}
    for block in blocks:
        done = subprocess.run(
            ["bash", "-euc", command + block],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, block + done.stdout + done.stderr

    assert ModelFolder.open(tmp_path / "typed_model").parts == ("forecaster",)
    assert set(ModelFolder.open(tmp_path / "model").parts) == {"segmenter", "forecaster"}
    assert video_info(tmp_path / "videos/coffee_001.mp4").fps == 10
    metrics = json.loads((tmp_path / "report/metrics.json").read_text())["metrics"]
    assert metrics["accuracy_now"] > 0.6
    assert metrics["brier"] < min(metrics["hold_brier"], metrics["frequencies_brier"])
