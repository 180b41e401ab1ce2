"""Plays a bag's inputs through the nodes, on the bag's time. It takes kitchen's arguments too."""

import os
import subprocess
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

from anticipation_ros.core.topics import IMAGE, INPUTS
from anticipation_ros.nodes.isolation import confined
from anticipation_ros.nodes.wiring import remappings

ARGUMENTS = {
    "rate": ("1.0", "How many times faster than life to play."),
    "delay": ("5.0", "Seconds for the nodes to load their models before the bag starts."),
    "remap": ("", "Inputs of other names, such as '/cam/rgb:=/camera/image_raw /a:=/b'."),
    "local_only": ("true", "Keep the player and the nodes off the network."),
}
PROGRESS_RATE = "--progress-bar-update-rate"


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
                    ("default_model", "shipped"),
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
    renamed = remappings(given)
    names = [renamed.get(topic.name, topic.name) for topic in INPUTS]
    if IMAGE.name in renamed:
        names.append(f"{renamed[IMAGE.name]}/compressed")
    topics = [name if name.startswith("/") else f"{namespace}/{name}" for name in names]
    topics += [rule.partition(":=")[0] for rule in rules]
    command = ["ros2", "bag", "play", str(Path(given["bag"]).expanduser()), "--clock", "100"]
    command += ["--rate", given["rate"], "--delay", given["delay"], "--disable-keyboard-controls"]
    environment = confined(os.environ) if given["local_only"].lower() == "true" else None
    if draws_progress(environment):
        command += [PROGRESS_RATE, "0"]
    command += ["--topics", *topics, *(["--remap", *rules] if rules else [])]
    return [ExecuteProcess(cmd=command, env=environment, output="screen", on_exit=finish)]


def draws_progress(environment):
    """From Kilted on, a progress bar overwrites the nodes' log. Jazzy refuses the flag for it."""
    command = ["ros2", "bag", "play", "--help"]
    usage = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    return PROGRESS_RATE in usage.stdout


def finish(event, context):
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError("ros2 bag play failed, for the reason above")
    return Shutdown(reason="the bag has ended")
