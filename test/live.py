"""Real nodes in processes of their own, and a probe that talks to them over DDS."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest

rclpy = pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile

from anticipation_ros.core import topics
from anticipation_ros.io import messages
from anticipation_ros.nodes.dialect import message_class, to_message
from anticipation_ros.nodes.isolation import own_domain

PATIENCE_S = 40
NODES = ("perception", "interaction", "forecast")


def node_command(name, *ros_arguments, **parameters):
    program = f"import sys; from anticipation_ros.nodes.main import main; sys.exit(main({name!r}))"
    settings = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    return [sys.executable, "-c", program, "--ros-args", *ros_arguments, *settings]


class Process(subprocess.Popen):
    def __init__(self, command, log):
        self._log = log
        with log.open("w") as stream:
            super().__init__(command, stdout=stream, stderr=subprocess.STDOUT)

    @property
    def output(self):
        return self._log.read_text()

    def stop(self, number=signal.SIGINT):
        self.send_signal(number)
        return self.wait(10)


class Graph:
    def __init__(self, folder, context, domain):
        self.domain, self._folder = domain, folder
        self.node = rclpy.create_node("probe", context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.processes, self.publishers = [], {}
        self.diagnostics = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnose, 10)

    def start(self, command):
        self.processes.append(Process(command, self._folder / f"{len(self.processes)}.log"))
        return self.processes[-1]

    def listen(self, topic=topics.FUTURE_ACTIVITIES, namespace=""):
        """Return a list that fills with the topic's values."""
        values = []
        self.node.create_subscription(
            message_class(topic.type),
            f"{namespace}/{topic.name}",
            lambda message: values.append(messages.decode(topic.type, message)),
            QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL),
        )
        return values

    def publisher(self, topic, namespace="", qos=10, listeners=1):
        key = topic, namespace
        if key not in self.publishers:
            name = f"{namespace}/{topic.name}"
            self.publishers[key] = self.node.create_publisher(message_class(topic.type), name, qos)
            self.until(lambda: self.publishers[key].get_subscription_count() >= listeners)
        return self.publishers[key]

    def send(self, value, namespace=""):
        self.publisher(topics.topic_of(value), namespace).publish(to_message(value))

    def play(self, values, until=None, restamp=True):
        """Send values in real time, by default stamped now. With `until`, it must come true."""
        for topic in {topics.topic_of(value) for value in values}:
            self.publisher(topic)
        offset_ns = time.time_ns() - values[0].stamp_ns
        for value in values:
            self.wait((value.stamp_ns + offset_ns - time.time_ns()) / 1e9)
            if until and until():
                return
            self.send(replace(value, stamp_ns=value.stamp_ns + offset_ns) if restamp else value)
        assert until is None, f"the input ran out\n{self._outputs()}"

    def wait(self, seconds):
        deadline_s = time.monotonic() + seconds
        self.executor.spin_once(timeout_sec=0)
        while (left_s := deadline_s - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left_s)

    def until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            assert time.monotonic() < deadline_s, f"timed out\n{self._outputs()}"
            self.executor.spin_once(timeout_sec=0.02)
        return result

    def call(self, service_type, name, **request):
        client = self.node.create_client(service_type, name)
        self.until(client.service_is_ready)
        future = client.call_async(service_type.Request(**request))
        self.until(future.done)
        return future.result()

    def _diagnose(self, report):
        for status in report.status:
            values = {pair.key: pair.value for pair in status.values}
            self.diagnostics[status.name] = {
                "message": status.message,
                "level": status.level,
                **values,
            }

    def _outputs(self):
        return "\n".join([*(process.output for process in self.processes), str(self.diagnostics)])


@contextmanager
def live_graph(folder):
    with own_domain() as domain:
        context = rclpy.Context()
        rclpy.init(args=[], context=context)
        graph = Graph(folder, context, domain)
        try:
            yield graph
        finally:
            for process in graph.processes:
                process.terminate()
            for process in graph.processes:
                try:
                    process.wait(5)
                finally:
                    process.kill()
            graph.executor.shutdown()
            graph.node.destroy_node()
            context.try_shutdown()
    for process in graph.processes:
        assert "Traceback" not in process.output, process.output
