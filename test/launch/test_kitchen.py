import os

import psutil
import pytest

FILE = "kitchen.launch.py"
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
