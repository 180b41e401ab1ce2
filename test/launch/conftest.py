import os
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from anticipation_ros.nodes.isolation import own_domain

LAUNCH = Path(__file__).parents[2] / "launch"


class Launch:
    """A running `ros2 launch`, in a process group of its own as under a terminal."""

    def __init__(self, process, log):
        self.process, self._log = process, log

    @property
    def output(self):
        return self._log.read_text()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def node(self, name):
        def find():
            with suppress(psutil.Error):
                return next((p for p in self.children() if f"__node:={name}" in p.cmdline()), None)

        deadline_s = time.monotonic() + 30
        while (found := find()) is None:
            assert time.monotonic() < deadline_s, self.output
            time.sleep(0.1)
        return found

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(30)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Start a launch file with the real tools, in a ROS domain of the test's own."""
    # Our launch/ folder imports as an empty package, so probing for `launch` proves nothing.
    if not (find_spec("launch_ros") and find_spec("ros2launch")):
        pytest.skip("ROS 2's launch_ros and ros2launch are not installed; PyPI has neither")
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))

    @contextmanager
    def running(file, arguments, installed):
        target = ["anticipation_ros", file] if installed else [LAUNCH / file]
        log = tmp_path / f"{time.monotonic_ns()}.txt"
        with log.open("w") as stream:
            process = subprocess.Popen(
                ["ros2", "launch", *target, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                # A shell's background job ignores SIGINT, and its children would too.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            yield Launch(process, log)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    with own_domain(), ExitStack() as stack:
        yield lambda file, *arguments, installed=False: stack.enter_context(
            running(file, arguments, installed)
        )


@pytest.fixture
def echo(launch):
    """Return the first forecast that meets a condition, as `ros2 topic echo` shows it."""
    import yaml

    def first(topic="/future_activities", condition="True"):
        command = ["ros2", "topic", "echo", "--no-daemon", "--once", "--full-length"]
        command += ["--filter", condition, topic, "anticipation_ros/msg/FutureActivities"]
        shown = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True)
        return next(yaml.safe_load_all(shown.stdout[shown.stdout.index("header:") :]))

    return first
