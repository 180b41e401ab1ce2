"""Starts the three nodes, and the simulated kitchen if asked."""

import os
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from anticipation_ros.io.definitions import share_path
from anticipation_ros.nodes.isolation import change_of_middleware, confined
from anticipation_ros.nodes.wiring import PARAMETER_ARGUMENTS, TOPIC_ARGUMENTS, remappings

ARGUMENTS = {
    "model": "A model folder, kitchen or shipped. Unset: that of params_file, or default_model.",
    "default_model": "Used if no model is named. Unset: kitchen, or shipped with simulate:=true.",
    "device": "auto, cpu or cuda. Unset: that of params_file, or else auto.",
    "params_file": "A YAML file with the parameters that differ from config/kitchen.yaml.",
    "namespace": "One namespace follows one person.",
    **{
        name: f"The topic to read in place of {topic.name}."
        for name, topic in TOPIC_ARGUMENTS.items()
    },
    **dict.fromkeys(PARAMETER_ARGUMENTS, "The nodes' parameter. Unset: that of params_file."),
}
SWITCHES = {
    "simulate": "Add the simulated kitchen. Unset: false.",
    "use_sim_time": "Follow /clock. Unset: that of params_file, or else false.",
    "autostart": "False: wait for a lifecycle manager. Unset: that of params_file, or else true.",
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
    rules = remappings(given)
    if simulate and rules:
        raise RuntimeError("simulate:=true makes up its own input, so it takes no topic arguments")

    files = [share_path("config", "kitchen.yaml")]
    if given["params_file"]:
        files.append(Path(given["params_file"]).expanduser())
        if not files[-1].is_file():  # launch_ros would only warn, and start without it.
            raise RuntimeError(f"the params_file {files[-1]} is not a file")
    overrides = {
        name: parameter(name, given[name], kind)
        for name, kind in {"model": str, "device": str, **PARAMETER_ARGUMENTS}.items()
        if given[name]
    }
    overrides |= {
        name: switches[name] for name in ("use_sim_time", "autostart") if name in switches
    }

    default_model = given["default_model"] or ("shipped" if simulate else "kitchen")
    local_only = switches.get("local_only", simulate)
    change = change_of_middleware(os.environ) if local_only else None
    return ([LogInfo(msg=change)] if change else []) + [
        Node(
            package="anticipation_ros",
            executable=name,
            name=name,
            namespace=given["namespace"],
            arguments=[f"--default-model={default_model}"],
            parameters=[*files, overrides] if overrides else files,
            remappings=list(rules.items()) or None,
            env=confined(os.environ) if local_only else None,
            output="screen",
            respawn=True,
            respawn_delay=1.0,
            on_exit=stop_on_a_mistake,
        )
        for name in ["perception", "interaction", "forecast"] + ["simulator"] * simulate
    ]


def parameter(name, text, kind):
    try:
        return ParameterValue(kind(text), value_type=kind)
    except ValueError:
        raise RuntimeError(f"{name} must be a whole number, not {text!r}") from None


def stop_on_a_mistake(event, context):
    """Respawning mends no missing model or library. Only an exception gives a failing exit code."""
    if event.returncode == USERS_MISTAKE and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} cannot run, for the reason above")
