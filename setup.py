"""Lets pip build the messages with the CMake file that colcon uses."""

import os
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import SetupError

NAME = "anticipation_ros"
# A sourced ROS 2 is used as it is: its libraries and the wheels' must never mix.
HAS_ROS = bool(os.environ.get("ROS_DISTRO"))
TAKES_WHEELS = not HAS_ROS and runpy.run_path(f"{NAME}/core/ros_wheels.py")["FIT"]


def requirements(*names):
    text = "\n".join(Path(f"requirements/{name}.txt").read_text("utf-8") for name in names)
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def dependencies():
    if not TAKES_WHEELS:
        return requirements("run")
    # Given both lines for torch, pip would download the newest release before it tried the pin.
    return [line for line in requirements("run", "ros-wheels", "torch") if line != "torch"]


class BuildWithCMake(build_ext):
    def run(self):
        stage = self.install_to_stage()
        package = next(path for path in stage.glob(f"**/*-packages/{NAME}"))
        if self.editable_mode:
            # Without it, this folder joins the source's package instead of hiding it.
            (package / "__init__.py").unlink()
            destination = self.get_finalized_command("install").install_lib
        else:
            destination = self.build_lib
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package, Path(destination, NAME), ignore=skipped, dirs_exist_ok=True)

        # ROS 2 looks for type support, executables and launch files under the prefix.
        patterns = ("lib/*.so", f"lib/{NAME}/*", "share/**/*", "include/**/*")
        self.distribution.data_files += [
            (str(path.parent.relative_to(stage)), [os.path.relpath(path)])
            for pattern in patterns
            for path in stage.glob(pattern)
            if path.is_file()
        ]
        if self.editable_mode:  # setuptools leaves data files out of an editable install.
            self.run_command("install_data")

    def install_to_stage(self):
        environment = dict(os.environ)
        options = [f"-DINSTALL_SOURCE={not self.editable_mode}", "-DBUILD_TESTING=OFF"]
        ament = find_spec("ament_package")
        if ament is None:
            raise SetupError(
                "ROS 2's build tools cannot be imported: with ROS 2 sourced, build with colcon "
                "or pass --no-build-isolation to pip."
            )
        # Under build isolation the wheels are in a temporary prefix, not in sys.prefix.
        prefix = Path(ament.origin).parents[4]
        if not HAS_ROS:
            environment["AMENT_PREFIX_PATH"] = environment["CMAKE_PREFIX_PATH"] = str(prefix)
            environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{environment['PATH']}"
        environment.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))

        # A CMake cache is good for as long as the tools stay where they were.
        lasting = self.editable_mode and prefix == Path(sys.prefix)
        folder = Path("build", sys.implementation.cache_tag) if lasting else Path(self.build_temp)
        build, stage = folder.resolve() / "cmake", folder.resolve() / "stage"
        shutil.rmtree(stage if lasting else folder, ignore_errors=True)
        options += [f"-DCMAKE_INSTALL_PREFIX={stage}", f"-DPython3_EXECUTABLE={sys.executable}"]
        for arguments in (["-B", build, *options], ["--build", build], ["--install", build]):
            subprocess.run(["cmake", *arguments], env=environment, check=True)
        return stage


class BuildWithoutROS(build_py):
    """Bags are read and written from the message definitions, which need no generator."""

    def run(self):
        super().run()
        if not self.editable_mode:
            for folder in ("config", "msg", "requirements"):
                self.copy_tree(folder, str(Path(self.build_lib, NAME, "share", folder)))


if HAS_ROS or TAKES_WHEELS:
    build = {
        "ext_modules": [Extension(f"{NAME}.msg", sources=[])],
        "data_files": [],
        "cmdclass": {"build_ext": BuildWithCMake},
        "setup_requires": requirements("ros-wheels", "ros-wheels-build") if TAKES_WHEELS else [],
    }
else:
    build = {"cmdclass": {"build_py": BuildWithoutROS}}

setup(
    version=ElementTree.parse("package.xml").findtext("version"),
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["shipped*/*", "evaluation/*.j2"]},
    package_dir={"": "."},  # So that an editable install is a plain entry in sys.path.
    install_requires=dependencies(),
    **build,
)
