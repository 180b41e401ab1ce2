import ast
import os
import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from anticipation_ros.core import ros_wheels

ROOT = Path(__file__).parents[1]


def names(lines):
    return {
        re.sub(r"[-_.]+", "-", match[0]).lower()
        for line in lines
        if (match := re.match(r"[\w.-]+", line))
    }


def listed(name):
    return names((ROOT / "requirements" / f"{name}.txt").read_text().splitlines())


def imported():
    for path in (ROOT / "anticipation_ros").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(("distro", "takes_wheels"), [("", True), ("jazzy", False)])
def test_pip_takes_the_wheels_only_where_no_ros_is_sourced(tmp_path, distro, takes_wheels):
    pytest.importorskip("setuptools", minversion="77")
    program = (
        "import sys; from setuptools import build_meta as backend; folder = sys.argv[1];"
        "backend.prepare_metadata_for_build_wheel(folder)"
    )
    environment = {**os.environ, "ROS_DISTRO": distro}
    subprocess.run([sys.executable, "-c", program, tmp_path], cwd=ROOT, env=environment, check=True)
    metadata = next(tmp_path.glob("*.dist-info/METADATA")).read_text()
    takes_wheels &= ros_wheels.FIT
    assert ("Requires-Dist: ros-rclpy" in metadata) == takes_wheels
    assert ("Requires-Dist: torch==" in metadata) == takes_wheels


@pytest.mark.parametrize("command", [["demo"], ["run"], ["replay", "bag"]])
def test_a_command_that_needs_ros_says_so_where_there_is_none(command):
    program = "import sys; sys.modules['rclpy'] = None; import anticipation_ros.__main__"
    done = subprocess.run([sys.executable, "-c", program, *command], capture_output=True, text=True)
    assert done.returncode == 2
    (sentence,) = done.stderr.splitlines()
    assert "needs ROS 2" in sentence and "3.14" in sentence


def test_every_import_is_a_declared_dependency():
    from_ros = set(re.findall(r"depend>(\w+)<", (ROOT / "package.xml").read_text()))
    libraries = set(imported()) - sys.stdlib_module_names - from_ros - {"anticipation_ros"}
    providers = packages_distributions()
    # A library that apt installed may not say which package it came in.
    known = libraries & providers.keys()
    assert {name for name in known if not names(providers[name]) & listed("run")} == set()


def test_make_pins_every_listed_library():
    lists = ("run", "torch", "ros-wheels", "ros-wheels-build", "dev")
    assert set().union(*map(listed, lists)) <= listed("pins")


def test_a_build_holds_the_models_and_the_reports_template(tmp_path):
    pytest.importorskip("setuptools", minversion="77")
    command = [sys.executable, "setup.py", "--quiet", "build_py", "--build-lib", tmp_path]
    subprocess.run(command, cwd=ROOT, env={**os.environ, "ROS_DISTRO": "jazzy"}, check=True)
    for path in (ROOT / "anticipation_ros").rglob("*.*"):
        assert path.suffix == ".pyc" or (tmp_path / path.relative_to(ROOT)).exists()
