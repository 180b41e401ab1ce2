"""Lifecycle, parameters and start-up, on live nodes."""

import os
import subprocess

import pytest
import yaml
from commands import cli_command
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from live import node_command
from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParameters
from rclpy.parameter import Parameter

from anticipation_ros.api import Event, EventKind, Status
from anticipation_ros.io.definitions import share_path
from anticipation_ros.nodes.isolation import own_domain
from anticipation_ros.nodes.parameters import NodeSettings
from anticipation_ros.nodes.runner import NODES


def set_parameter(graph, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return graph.call(SetParameters, "/forecast/set_parameters", parameters=parameters).results[0]


def change_state(graph, transition):
    return graph.call(
        ChangeState, "/forecast/change_state", transition=Transition(id=transition)
    ).success


def overriding(policy, value):
    return node_command("forecast", "-p", f"qos_overrides.{policy}:={value}")


def test_the_config_file_holds_every_default():
    kinds = (NodeSettings, *(kind for node in NODES for kind in node.SETTINGS))
    defaults = {name: default for kind in kinds for name, default, _ in kind.described()}
    config = yaml.safe_load(share_path("config", "kitchen.yaml").read_text())
    assert config == {"/**": {"ros__parameters": defaults}}


def test_the_horizon_and_the_counts_change_while_it_runs(graph, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("forecast:\n  ros__parameters:\n    horizon_s: 50\n")
    graph.start(cli_command("run", "--params-file", file))
    forecasts = graph.listen()
    graph.send(Event(0, EventKind.STARTED, "take_cup"))
    graph.until(lambda: forecasts and forecasts[-1].ok)
    assert forecasts[-1].horizon_s == 50
    for name, value in {"horizon_s": 30, "timelines": 3, "rollouts": 64, "rate_hz": 5.0}.items():
        assert set_parameter(graph, name, value).successful
    graph.until(lambda: len(forecasts[-1].timelines) == 3)
    assert len(forecasts[-1].probabilities) == 31
    for name, value, cause in (
        ("horizon_s", -1, "between"),
        ("horizon_s", "far", "type float"),
        ("rollouts", 0, "out of range"),
        ("model", "/elsewhere", "unconfigured"),
    ):
        result = set_parameter(graph, name, value)
        assert not result.successful and cause in result.reason
    (about,) = graph.call(
        DescribeParameters, "/forecast/describe_parameters", names=["horizon_s"]
    ).descriptors
    assert about.description and about.floating_point_range[0].to_value == 7200


@pytest.mark.parametrize(("named", "used"), [('""', "kitchen"), ("shipped", "shipped")])
def test_run_takes_kitchen_unless_a_model_is_named(graph, tmp_path, named, used):
    file = tmp_path / "mine.yaml"
    file.write_text(f"/**: {{ros__parameters: {{autostart: false, model: {named}}}}}")
    graph.start(cli_command("run", "--params-file", file))
    (value,) = graph.call(GetParameters, "/perception/get_parameters", names=["model"]).values
    assert value.string_value == used


def test_a_lifecycle_manager_can_drive_a_node_and_mend_a_failed_start(graph):
    node = graph.start(node_command("forecast", autostart="false", model="/nowhere"))
    forecasts = graph.listen()
    assert (
        graph.call(GetState, "/forecast/get_state").current_state.id
        == State.PRIMARY_STATE_UNCONFIGURED
    )
    assert not change_state(graph, Transition.TRANSITION_CONFIGURE)
    assert "/nowhere is no model" in node.output
    assert set_parameter(graph, "model", "").successful
    for _ in range(2):
        assert change_state(graph, Transition.TRANSITION_CONFIGURE)
        graph.wait(0.3)
        forecasts.clear()
        graph.wait(0.7)
        assert not forecasts
        assert change_state(graph, Transition.TRANSITION_ACTIVATE)
        graph.until(lambda: forecasts)
        assert change_state(graph, Transition.TRANSITION_DEACTIVATE)
        assert change_state(graph, Transition.TRANSITION_CLEANUP)


def test_a_transition_that_does_not_apply_is_refused_and_the_node_goes_on(graph):
    graph.start(node_command("forecast"))
    assert not change_state(graph, Transition.TRANSITION_CONFIGURE)
    state = graph.call(GetState, "/forecast/get_state").current_state
    assert state.id == State.PRIMARY_STATE_ACTIVE


def test_a_node_warns_of_a_misspelt_parameter_and_not_of_another_nodes(graph):
    others = {"over_s": 9.0, "hold_s": 1.0, "use_segmenter": "true", "enabled": "true"}
    node = graph.start(node_command("forecast", horizon=45.0, **others))
    forecasts = graph.listen()
    graph.until(lambda: len(forecasts) > 1)
    assert "horizon is not used (did you mean 'horizon_s'?)" in node.output
    assert node.output.count("is not used") == 1


def test_simulated_time_without_a_clock_is_not_silent(graph):
    node = graph.start(node_command("forecast", use_sim_time="true"))
    forecasts = graph.listen()
    graph.until(lambda: len(forecasts) > 1 and "/clock" in node.output)
    assert forecasts[-1].status is Status.WAITING


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (node_command("forecast", model="/nowhere"), "/nowhere is no model"),
        (node_command("forecast", horizon_s="0.0"), "horizon_s"),
        (node_command("forecast", use_sim_time="1"), "use_sim_time"),
        (overriding("/future_activities.publisher.durability", "sometimes"), "sometimes"),
        (overriding("/interactions.subscription.depth", "deep"), "deep"),
        (overriding("/interactions.subscription.reliability", "1"), "reliability"),
        (node_command("interaction", device="cuda"), "no GPU"),
        (cli_command("run", "--params-file", __file__), "test_conventions.py"),
        (cli_command("run", "--namespace", "a b"), "a b"),
    ],
)
def test_a_mistake_at_start_up_is_one_sentence_and_exit_code_2(command, cause):
    with own_domain():
        environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment)
    assert done.returncode == 2
    (sentence,) = (line for line in done.stderr.splitlines() if "[rcl]" not in line)
    assert cause in sentence


def test_runs_on_one_host_take_different_domains_and_never_the_robots(monkeypatch):
    with own_domain() as robots:
        pass
    monkeypatch.setenv("ROS_DOMAIN_ID", str(robots))
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    with own_domain() as first:
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "ROS_STATIC_PEERS" not in os.environ
        with own_domain() as second:
            assert first not in (robots, second)
    assert os.environ["ROS_DOMAIN_ID"] == str(robots)
