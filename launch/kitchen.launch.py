"""Starts the three nodes, and the simulated kitchen if asked."""

import os
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from anticipation_ros.io.definitions import share_path
from anticipation_ros.nodes.isolation import confined

ARGUMENTS = {
    "model": "A model folder. Unset: that of params_file, or else the shipped models.",
    "device": "auto, cpu or cuda. Unset: that of params_file, or else auto.",
    "params_file": "A YAML file with the parameters that differ from config/kitchen.yaml.",
    "namespace": "One namespace follows one person.",
}
SWITCHES = {
    "simulate": "Add the simulated kitchen. Unset: false.",
    "use_sim_time": "Follow /clock. Unset: that of params_file, or else false.",
    "local_only": "Keep the nodes off the network. Unset: the same as simulate.",
}
USERS_MISTAKE = 2


def generate_launch_description():
    choices = ["", "true", "false", "True", "False"]
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value="", description=text)
                for name, text in ARGUMENTS.items()
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=text, choices=choices)
                for name, text in SWITCHES.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context):
    given = context.launch_configurations
    switches = {name: given[name].lower() == "true" for name in SWITCHES if given[name]}
    simulate = switches.get("simulate", False)

    files = [share_path("config", "kitchen.yaml")]
    if given["params_file"]:
        files.append(Path(given["params_file"]).expanduser())
        if not files[-1].is_file():  # launch_ros would only warn, and start without it.
            raise RuntimeError(f"the params_file {files[-1]} is not a file")
    overrides = {
        name: ParameterValue(given[name], value_type=str)
        for name in ("model", "device")
        if given[name]
    }
    if "use_sim_time" in switches:
        overrides["use_sim_time"] = switches["use_sim_time"]

    return [
        Node(
            package="anticipation_ros",
            executable=name,
            name=name,
            namespace=given["namespace"],
            parameters=[*files, overrides] if overrides else files,
            env=confined(os.environ) if switches.get("local_only", simulate) else None,
            output="screen",
            respawn=True,
            respawn_delay=1.0,
            on_exit=stop_on_a_mistake,
        )
        for name in ["perception", "interaction", "forecast"] + ["simulator"] * simulate
    ]


def stop_on_a_mistake(event, context):
    """Respawning mends no missing model. Only an exception makes `ros2 launch` exit non-zero."""
    if event.returncode == USERS_MISTAKE and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} cannot start, for the reason above")
