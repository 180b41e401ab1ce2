"""What the environment lacks ends a node with one sentence, and never leaks a made-up future."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from commands import cli_command
from diagnostic_msgs.msg import DiagnosticStatus
from environments import with_release, without
from live import node_command

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.io.bags import write_bag
from anticipation_ros.io.model_folder import ModelFolder, save_model
from anticipation_ros.nodes.environment import import_fault
from anticipation_ros.nodes.isolation import change_of_middleware, confined, own_domain

ZENOH, FAST, CYCLONE = "rmw_zenoh_cpp", "rmw_fastrtps_cpp", "rmw_cyclonedds_cpp"


def last_words(command, environment):
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment)
    assert done.returncode == 2, done.stderr
    (sentence,) = done.stderr.splitlines()
    return sentence


@pytest.mark.parametrize(
    ("command", "module", "cure"),
    [
        (node_command("forecast"), "safetensors", "pip install -r"),
        (node_command("perception"), "cv2", "pip install -r"),  # Imported as the model loads.
        (node_command("forecast"), "rclpy", "source ROS 2"),
        (cli_command("run"), "safetensors", "pip install -r"),
        ([sys.executable, Path(__file__).parents[2] / "scripts/node"], "anticipation_ros", "activ"),
    ],
)
def test_a_missing_library_is_one_sentence_and_exit_code_2(tmp_path, command, module, cure):
    with own_domain():
        sentence = last_words(command, without(tmp_path, module))
    assert module in sentence and cure in sentence


def test_the_cure_on_a_robot_keeps_its_numpy(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    monkeypatch.setattr(sys, "base_prefix", "/usr")
    error = ModuleNotFoundError("No module named 'av'", name="av")
    assert import_fault(error).endswith(f"run.txt numpy=={np.__version__}`")
    monkeypatch.setattr(sys, "prefix", "/usr")  # No environment is active.
    assert "bin/activate" in import_fault(error) and "pip" not in import_fault(error)


def test_a_network_that_could_never_load_ends_the_node_before_any_frame(tmp_path):
    command = node_command("perception", "--log-level", "warn", model="kitchen")
    with own_domain():
        assert "pip install -r" in last_words(command, without(tmp_path, "huggingface_hub"))


def test_a_backbone_that_transformers_could_never_build_ends_the_node(tmp_path):
    entry = ModelFolder.open().entry("segmenter")
    entry.stored.config["reader"]["backbone"] = {"name": "microsoft/resnet-18"}
    model = save_model(tmp_path / "model", {"segmenter": entry}, None).path
    command = node_command("perception", "--log-level", "warn", model=model)
    with own_domain():
        with_release(tmp_path, "torch", "2.6.0a0+ecf3bae40a.nv25.1")
        environment = with_release(
            tmp_path, "transformers", "5.27.1", 'torch>=2.6; extra == "torch"'
        )
        assert "refuses torch 2.6.0a0" in last_words(command, environment)
        (tmp_path / "other").mkdir()
        assert "pip install -r" in last_words(command, without(tmp_path / "other", "transformers"))


def test_a_middleware_that_is_not_installed_is_named():
    environment = {**os.environ, "RMW_IMPLEMENTATION": "rmw_absent_cpp"}
    assert "rmw_absent_cpp, which is not" in last_words(node_command("forecast"), environment)


def test_our_verdict_on_nvidias_torch_is_that_of_transformers(tmp_path):
    program = (
        "from transformers.utils import is_torch_available;"
        "from anticipation_ros.models.common.torch_release import torch_fault;"
        "assert is_torch_available() == (torch_fault() is None)"
    )
    environment = with_release(tmp_path, "torch", "2.6.0a0+ecf3bae40a.nv25.1")
    subprocess.run([sys.executable, "-c", program], env=environment, timeout=60, check=True)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Return the environment of a ROS 2 with these middlewares alone."""
    monkeypatch.setattr(sys, "prefix", str(tmp_path))

    def having(installed, named):
        index = tmp_path / "ros/share/ament_index/resource_index/rmw_typesupport"
        index.mkdir(parents=True)
        for name in installed:
            (index / name).touch()
        return {"AMENT_PREFIX_PATH": str(tmp_path / "ros"), "RMW_IMPLEMENTATION": named}

    return having


@pytest.mark.parametrize(
    ("installed", "named", "used"),
    [
        ([FAST, ZENOH], ZENOH, FAST),
        ([CYCLONE, ZENOH], ZENOH, CYCLONE),
        ([CYCLONE, ZENOH], "", CYCLONE),
        ([FAST, CYCLONE], CYCLONE, CYCLONE),
        ([FAST, "rmw_new_cpp"], "rmw_new_cpp", FAST),
    ],
)
def test_confined_nodes_use_a_middleware_that_keeps_to_this_host(shell, installed, named, used):
    environment = shell(installed, named)
    assert confined(environment)["RMW_IMPLEMENTATION"] == used
    assert bool(change_of_middleware(environment)) == (named not in ("", used))


@pytest.mark.parametrize("named", [ZENOH, ""])
def test_with_zenoh_alone_they_refuse_to_start(shell, named):
    with pytest.raises(InputError, match=f"install the ROS package {FAST}"):
        confined(shell([ZENOH], named))


def test_replay_leaves_zenoh_before_ros_is_loaded(tmp_path):
    bag = tmp_path / "bag"
    with write_bag(bag) as writer:
        writer.write(Event(10**9, EventKind.STARTED, "take_cup"))
    environment = {**os.environ, "RMW_IMPLEMENTATION": ZENOH}
    command = cli_command("replay", bag, "--rate", "100")
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert done.returncode == 0, done.stderr
    assert f"these nodes use {FAST}" in done.stderr


def test_a_gpu_that_was_passed_over_is_a_caveat_in_the_diagnostics(graph):
    program = (
        "import sys, torch; torch.cuda.is_available = lambda: True;"
        "from anticipation_ros.models.common.devices import resolve_device;"
        "from anticipation_ros.nodes.main import main;"
        "resolve_device('auto', gains_from_gpu=True); sys.exit(main('perception'))"
    )
    graph.start(["env", "CUDA_VISIBLE_DEVICES=", sys.executable, "-c", program])
    status = graph.until(lambda: graph.diagnostics.get("perception: device"))
    assert status["level"] == DiagnosticStatus.WARN and "runs on the CPU" in status["message"]
