import os
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from environments import without

FILE = "kitchen.launch.py"
KITCHEN = Path(__file__).parents[2] / "launch" / FILE
HAS_TIMELINES = "m.status == 0 and len(m.timelines) > 1"


def test_the_simulated_kitchen_publishes_and_ctrl_c_ends_it_cleanly(launch, echo):
    kitchen = launch(FILE, "simulate:=true", installed=True)
    forecast = echo(condition=HAS_TIMELINES)
    assert sum(t["weight"] for t in forecast["timelines"]) == pytest.approx(1, abs=1e-4)
    processes = kitchen.children()
    assert len(processes) == 4

    assert kitchen.press_ctrl_c() == 0
    assert psutil.wait_procs(processes, timeout=5)[1] == []
    assert kitchen.output.count("process has finished cleanly") == 4, kitchen.output
    assert "Traceback" not in kitchen.output


def test_a_killed_node_respawns_in_its_namespace(launch, echo):
    kitchen = launch(FILE, "simulate:=true", "namespace:=left")
    before = echo("/left/future_activities", HAS_TIMELINES)
    first, perception = kitchen.node("forecast"), kitchen.node("perception")
    first.kill()
    psutil.wait_procs([first], timeout=10)

    after = echo("/left/future_activities", HAS_TIMELINES)
    assert after["header"]["stamp"]["sec"] > before["header"]["stamp"]["sec"]
    assert kitchen.node("forecast").pid != first.pid
    assert kitchen.node("perception").pid == perception.pid


def test_an_unset_argument_leaves_the_params_file_alone(launch, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text(f"/**: {{ros__parameters: {{model: {tmp_path}/from_the_file}}}}")
    kitchen = launch(FILE, f"params_file:={params}")
    assert kitchen.process.wait(60) != 0
    assert "from_the_file" in kitchen.output


@pytest.mark.parametrize("key", ["/**", "forecast", "/**/forecast"])
def test_a_set_argument_overrides_the_params_file(launch, echo, tmp_path, key):
    params = tmp_path / "params.yaml"
    params.write_text(f"{key}: {{ros__parameters: {{device: none, horizon_s: 33}}}}")
    launch(FILE, f"params_file:={params}", "device:=cpu")
    assert echo()["horizon_s"] == 33


@pytest.mark.parametrize("argument", ["model", "params_file"])
def test_a_missing_file_ends_the_launch_with_its_name(launch, tmp_path, argument):
    kitchen = launch(FILE, f"{argument}:={tmp_path}/absent")
    assert kitchen.process.wait(60) != 0
    assert f"{tmp_path}/absent" in kitchen.output
    assert kitchen.output.count("process started") <= 3
    assert "Traceback" not in kitchen.output


def test_simulating_drops_the_shells_peers(launch):
    os.environ["ROS_STATIC_PEERS"] = "127.0.0.1"  # The fixture restores the environment.
    environment = launch(FILE, "simulate:=true").node("forecast").environ()
    assert "ROS_STATIC_PEERS" not in environment
    assert environment["ROS_DOMAIN_ID"] == os.environ["ROS_DOMAIN_ID"]


def test_simulating_leaves_a_middleware_that_cannot_be_confined(launch, tmp_path):
    # It is named only once the launch tools have loaded ROS, so that it need not be installed.
    (tmp_path / "robot.launch.py").write_text(
        "import launch_ros, os, runpy\n"
        "os.environ['RMW_IMPLEMENTATION'] = 'rmw_zenoh_cpp'\n"
        f"globals().update(runpy.run_path({str(KITCHEN)!r}))\n"
    )
    kitchen = launch(tmp_path / "robot.launch.py", "simulate:=true")
    for name in ("simulator", "forecast"):
        assert kitchen.node(name).environ()["RMW_IMPLEMENTATION"] == "rmw_fastrtps_cpp"
    assert "rmw_zenoh_cpp cannot be kept on this host" in kitchen.output


def test_a_missing_library_ends_the_launch_with_its_cure(launch, tmp_path):
    os.environ.update(without(tmp_path, "safetensors"))
    kitchen = launch(FILE)
    assert kitchen.process.wait(60) != 0
    assert "safetensors" in kitchen.output and "pip install -r" in kitchen.output
    assert kitchen.output.count("process started") <= 3
    assert "Traceback" not in kitchen.output


def test_the_topic_arguments_reach_the_nodes(launch):
    arguments = ("camera_topic:=/head/rgb/compressed", "human_topic:=/body", "image_width:=640")
    launch(FILE, "model:=shipped", *arguments)
    for topic, kind in {
        "/head/rgb/compressed": "CompressedImage",
        "/body": "HumanFeatures",
    }.items():
        assert kind in ros2_until("Subscription count", "topic", "info", "--no-daemon", topic)
    assert "640" in ros2_until(
        "value", "param", "get", "--no-daemon", "/interaction", "image_width"
    )


@pytest.mark.parametrize(("arguments", "model"), [([], "kitchen"), (["simulate:=true"], "shipped")])
def test_the_default_model_suits_the_camera(launch, arguments, model):
    launch(FILE, "autostart:=false", *arguments)
    assert model in ros2_until("value", "param", "get", "--no-daemon", "/perception", "model")


def test_without_autostart_the_nodes_wait_for_a_manager(launch):
    launch(FILE, "autostart:=false")
    assert "unconfigured" in ros2_until("[", "lifecycle", "get", "--no-daemon", "/perception")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["simulate:=true", "camera_topic:=/head/rgb"], "takes no topic arguments"),
        (["image_width:=wide"], "image_width must be a whole number"),
        (["camera_topic:=/a b"], "ROS refuses its arguments"),
    ],
)
def test_a_bad_argument_ends_the_launch(launch, arguments, cause):
    kitchen = launch(FILE, *arguments)
    assert kitchen.process.wait(60) != 0
    assert cause in kitchen.output and "Traceback" not in kitchen.output


def ros2_until(text, *words):
    """Repeat a `ros2` command until the nodes are up, and its output holds the text."""
    deadline_s = time.monotonic() + 60
    while True:
        done = subprocess.run(["ros2", *words], capture_output=True, text=True, timeout=60)
        if text in done.stdout:
            return done.stdout
        assert time.monotonic() < deadline_s, done.stderr
