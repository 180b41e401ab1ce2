"""perception and forecast in two network namespaces, joined by a cable that can be pulled."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

ADDRESSES = {"camera": "10.213.0.1", "planner": "10.213.0.2"}


def ip(*words):
    return subprocess.run(["ip", *words], check=True, timeout=20, capture_output=True).stdout


@pytest.fixture
def hosts():
    if not shutil.which("ip") or os.geteuid() != 0:
        pytest.skip("network namespaces need root and iproute2")
    names = {role: f"anticipation-{role}-{os.getpid()}" for role in ADDRESSES}
    with ExitStack() as stack:
        try:
            for name in names.values():
                ip("netns", "add", name)
                stack.callback(ip, "netns", "delete", name)
        except subprocess.CalledProcessError as error:
            pytest.skip(f"no network namespace can be made here: {error.stderr.decode()}")
        ip(
            "-n",
            names["camera"],
            "link",
            "add",
            "cable",
            "type",
            "veth",
            "peer",
            "name",
            "cable",
            "netns",
            names["planner"],
        )
        for role, name in names.items():
            ip("-n", name, "address", "add", f"{ADDRESSES[role]}/30", "dev", "cable")
            for link in ("lo", "cable"):
                ip("-n", name, "link", "set", link, "up")
        yield names


def test_the_forecast_turns_stale_when_the_link_is_cut_and_recovers(hosts, graph):
    def start(role, peer):
        # With a /dev/shm of its own, a host cannot reach the other through shared memory.
        script = f'mount -t tmpfs tmpfs /dev/shm && ROS_STATIC_PEERS={ADDRESSES[peer]} exec "$@"'
        program = [sys.executable, str(Path(__file__).with_name("host.py")), role]
        return graph.start(["ip", "netns", "exec", hosts[role], "sh", "-c", script, "sh", *program])

    # DDS lists the running interfaces once, and a new link takes up to a second to run.
    graph.until(
        lambda: all(b"state UP" in ip("-n", n, "link", "show", "cable") for n in hosts.values())
    )
    start("camera", "planner")
    planner = start("planner", "camera")
    graph.until(lambda: planner.output.endswith("OK\n"))
    ip("-n", hosts["camera"], "link", "set", "cable", "down")
    graph.until(lambda: planner.output.endswith("STALE\n"))
    graph.wait(2)
    ip("-n", hosts["camera"], "link", "set", "cable", "up")
    graph.until(lambda: planner.output.endswith("OK\n"))
