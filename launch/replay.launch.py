"""Plays a bag's inputs through the nodes, on the bag's time. It takes kitchen's arguments too."""

import os
from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration

from anticipation_ros.core.topics import INPUTS
from anticipation_ros.nodes.isolation import confined

ARGUMENTS = {
    "rate": ("1.0", "How many times faster than life to play."),
    "delay": ("5.0", "Seconds for the nodes to load their models before the bag starts."),
    "remap": ("", "Inputs of other names, such as '/cam/rgb:=/camera/image_raw /a:=/b'."),
    "local_only": ("true", "Keep the player and the nodes off the network."),
}


def generate_launch_description():
    kitchen = PythonLaunchDescriptionSource(str(Path(__file__).with_name("kitchen.launch.py")))
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag to play."),
            *(
                DeclareLaunchArgument(name, default_value=default, description=text)
                for name, (default, text) in ARGUMENTS.items()
            ),
            IncludeLaunchDescription(
                kitchen,
                launch_arguments=[
                    ("use_sim_time", "true"),
                    ("local_only", LaunchConfiguration("local_only")),
                ],
            ),
            OpaqueFunction(function=player),
        ]
    )


def player(context):
    given = context.launch_configurations
    parts = (given.get("ros_namespace") or "", given["namespace"])
    namespace = "".join(f"/{part.strip('/')}" for part in parts if part.strip("/"))
    rules = given["remap"].split()
    # Inputs only: recorded forecasts would mix with the new ones, and commands would move a robot.
    topics = [f"{namespace}/{topic.name}" for topic in INPUTS]
    topics += [rule.partition(":=")[0] for rule in rules]
    command = ["ros2", "bag", "play", str(Path(given["bag"]).expanduser()), "--clock", "100"]
    command += ["--rate", given["rate"], "--delay", given["delay"], "--disable-keyboard-controls"]
    command += ["--topics", *topics, *(["--remap", *rules] if rules else [])]
    environment = confined(os.environ) if given["local_only"].lower() == "true" else None
    return [ExecuteProcess(cmd=command, env=environment, output="screen", on_exit=finish)]


def finish(event, context):
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError("ros2 bag play failed, for the reason above")
    return Shutdown(reason="the bag has ended")
