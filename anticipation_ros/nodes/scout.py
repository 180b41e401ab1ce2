"""Listens to the running graph as the nodes would, to find the topics that could feed them."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import get_rmw_implementation_identifier

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.core.status import Status
from anticipation_ros.core.topics import Topic
from anticipation_ros.io import adapters
from anticipation_ros.io.bags.cdr import Message
from anticipation_ros.io.bags.matching import CAMERA, candidates
from anticipation_ros.io.bags.survey import Survey
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.dialect import message_class
from anticipation_ros.nodes.inlet import Inlet
from anticipation_ros.nodes.inputs import TrackerSettings, open_inlets

# The parameter whose choices are the message types that an input can read.
_TYPE_PARAMETERS = {topics.HUMAN: "human_type", topics.OBJECTS: "objects_type"}
_POLL_S = 0.1
_LISTEN_S = 1.5  # A topic that is discovered late is still heard for this long.


@dataclass(eq=False)
class Lead:
    """A topic that could be one of our inputs, and the parameters that the nodes need for it."""

    role: Topic
    survey: Survey
    parameters: dict[str, Any]
    obstacle: str | None = None  # Why the nodes could not hear it.
    heard: bool = False
    shows_something: bool = False  # It has had a person or an object in view.
    inlets: list[Inlet] = field(default_factory=list)
    beside: list[Lead] = field(default_factory=list)  # The inputs that it is being read with.

    @property
    def fails(self) -> bool:
        return bool(self.obstacle) or self.survey.faulty > self.survey.messages / 2

    @property
    def works(self) -> bool:
        return self.heard and not self.fails

    def start_over(self) -> None:
        self.survey = Survey(self.survey.topic, self.survey.type, self.role)
        self.heard = False


@dataclass
class Findings:
    leads: list[Lead] = field(default_factory=list)
    middleware: str = field(default_factory=get_rmw_implementation_identifier)
    simulated_time: bool = False
    running: dict[str, str] = field(default_factory=dict)  # The status of each forecast's topic.

    def chosen(self) -> list[Lead]:
        """The likeliest lead for each input: by what it has sent, and then by its name."""

        def merit(lead: Lead) -> tuple[bool, ...]:
            return lead.works, not lead.fails, lead.shows_something

        # One type may carry people or objects, and a topic of it need not have both.
        working = {lead.survey.topic for lead in self.leads if lead.works}
        open_leads = [x for x in self.leads if not (x.fails and x.survey.topic in working)]
        chosen = []
        for kind in dict.fromkeys(topic.value for topic in topics.INPUTS):
            leads = [lead for lead in open_leads if lead.role.value is kind]
            leads = [lead for lead in leads if merit(lead) == max(map(merit, leads))]
            for best in candidates({lead.survey.topic: lead.role.type for lead in leads}, ()):
                chosen.append(next(lead for lead in leads if lead.survey.topic in best))
        return chosen


def look(seconds: float, inspect: Callable[[Any], None]) -> Findings:
    """Look for about so many seconds. `inspect` raises on a bad value."""
    context = Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    with ExitStack() as stack:
        stack.callback(context.try_shutdown)
        return _Scout(context, stack, inspect).look(seconds)


class _Arrival(NamedTuple):
    """All that a survey reads of a bag's message."""

    stamp_ns: int | None
    receive_ns: int


class _Scout:
    def __init__(self, context: Context, stack: ExitStack, inspect: Callable[[Any], None]) -> None:
        self._context, self._stack, self._inspect = context, stack, inspect
        self._executor = SingleThreadedExecutor(context=context)
        stack.callback(self._executor.shutdown)
        self._findings = Findings()
        self._image_sizes: dict[str, tuple[int, int]] = {}
        self._seen: set[tuple[str, str]] = set()
        self._node = self._new_node({})

    def look(self, seconds: float) -> Findings:
        end_s = time.monotonic() + seconds
        last_s = end_s + _LISTEN_S
        while (now_s := time.monotonic()) < end_s:
            if self._discover() | self._revise():
                end_s = min(max(end_s, now_s + _LISTEN_S), last_s)
            for inlet in (inlet for lead in self._findings.leads for inlet in lead.inlets):
                inlet.poll()
            while (left_s := now_s + _POLL_S - time.monotonic()) > 0:
                self._executor.spin_once(timeout_sec=left_s)
            self._executor.spin_once(timeout_sec=0)
        for lead in self._findings.leads:
            obstacles = filter(None, (inlet.obstacle() for inlet in lead.inlets))
            lead.obstacle = lead.obstacle or next(obstacles, None)
        self._findings.leads.sort(key=lambda lead: lead.survey.topic)
        return self._findings

    def _discover(self) -> bool:
        """Listen to the topics that have appeared, and say whether any is a lead."""
        findings = self._findings
        published = {
            (name, publisher.topic_type)
            for name, _ in self._node.get_topic_names_and_types()
            for publisher in self._node.get_publishers_info_by_topic(name)
        }
        known = len(findings.leads)
        for name, type_name in sorted(published - self._seen):
            if name == "/clock":
                findings.simulated_time = True
                self._node.set_parameters([Parameter("use_sim_time", value=True)])
                for lead in findings.leads:  # What they have counted is on the wrong clock.
                    lead.start_over()
            elif type_name == topics.FUTURE_ACTIVITIES.type:
                self._follow_status(name)
            elif not _is_spare(name, type_name, published):
                findings.leads += _leads(name, type_name)
        self._seen |= published
        for lead in findings.leads[known:]:
            self._listen(lead)
        return len(findings.leads) > known

    def _revise(self) -> bool:
        """Read each tracker's own type anew with what is now known. Say whether that changed any.

        Its points may be shares of the camera's image, and its boxes must match the keypoints.
        """
        chosen = [lead for lead in self._findings.chosen() if lead.works]
        cameras = [lead for lead in chosen if lead.role.value is Image]
        people = [lead for lead in chosen if lead.role is topics.HUMAN]
        revised = False
        for lead in (lead for lead in self._findings.leads if lead.parameters):
            beside = cameras + people if lead.role is topics.OBJECTS else cameras
            if beside != lead.beside:
                lead.beside = beside
            elif lead.fails and cameras and "image_width" not in lead.parameters:
                width, height = self._image_sizes[cameras[0].survey.topic]
                lead.parameters |= {"image_width": width, "image_height": height}
            else:
                continue
            self._listen(lead)
            revised = True
        return revised

    def _listen(self, lead: Lead) -> None:
        """Open the very inlets that a node would, given this topic and these parameters."""
        for inlet in lead.inlets:
            inlet.close()
        lead.inlets, lead.obstacle = [], None
        lead.start_over()
        # A camera has two inlets, and the other one must stay off the robot's topics.
        rules = {topic.name: f"_unused/{topic.name}" for topic in CAMERA if lead.role in CAMERA}
        settings: dict[str, Any] = {}
        for each in (*lead.beside, lead):
            rules[each.role.name] = each.survey.topic
            settings |= each.parameters
        node = self._new_node(settings, *(f"{ours}:={theirs}" for ours, theirs in rules.items()))
        try:
            parameters.declare(node, TrackerSettings)
            lead.inlets = open_inlets(node, lead.role.value, partial(self._receive, lead))
        except InputError as error:
            lead.obstacle = str(error)

    def _receive(self, lead: Lead, decode: Callable[[Any], Any], message: Any) -> None:
        survey, now_ns = lead.survey, self._node.get_clock().now().nanoseconds
        if not now_ns:  # Simulated time is zero until /clock has been heard.
            return
        value, lead.heard = None, True
        try:
            if (value := decode(message)) is None:  # As a list of bodies, it says nothing itself.
                return
            lead.shows_something |= any(getattr(value, name, None) for name in ("present", "ids"))
            if isinstance(value, Image) and survey.topic not in self._image_sizes:
                from anticipation_ros.models.segmenter.images import decode_image

                height, width = decode_image(value).shape[:2]
                self._image_sizes[survey.topic] = width, height
            self._inspect(value)
        except InputError as error:
            survey.faulty += 1
            survey.fault = survey.fault or str(error)
        survey.add(cast(Message, _Arrival(getattr(value, "stamp_ns", None), now_ns)))

    def _follow_status(self, name: str) -> None:
        def note(message: Any) -> None:
            words = (Status(message.status).name, message.reason_text)
            self._findings.running[name] = ": ".join(filter(None, words))

        self._node.create_subscription(message_class(topics.FUTURE_ACTIVITIES.type), name, note, 1)

    def _new_node(self, settings: dict[str, Any], *rules: str) -> Node:
        node = Node(
            f"_anticipation_check_{os.getpid()}_{len(self._executor.get_nodes())}",
            context=self._context,
            cli_args=["--ros-args", *(word for rule in rules for word in ("-r", rule))],
            parameter_overrides=[Parameter(name, value=value) for name, value in settings.items()],
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._stack.callback(node.destroy_node)
        self._executor.add_node(node)
        return node


def _leads(name: str, type_name: str) -> Iterator[Lead]:
    choices = {name: about.choices for name, _, about in TrackerSettings.described()}
    message = type_name.rpartition("/")[2]
    for role in topics.INPUTS:
        parameter = _TYPE_PARAMETERS.get(role)
        if type_name == role.type:
            if candidates({name: type_name}, ()):  # Not a depth or debug image.
                yield Lead(role, Survey(name, type_name, role), {})
        elif parameter and message in choices[parameter]:
            yield Lead(role, Survey(name, type_name, role), {parameter: message})


def _is_spare(name: str, type_name: str, published: set[tuple[str, str]]) -> bool:
    """Whether a topic only repeats another one, or is about something else than bodies."""
    folder, _, leaf = name.rpartition("/")
    if leaf == "compressed":  # To subscribe to it would only make the robot compress.
        return (folder, topics.IMAGE.type) in published
    if type_name == adapters.BODIES:  # ROS4HRI lists faces, voices and persons with the same type.
        return not name.endswith("/bodies/tracked")
    if leaf == "skeleton2d":  # The topic of one of ROS4HRI's bodies goes when that body does.
        return (f"{folder.rpartition('/')[0]}/tracked", adapters.BODIES) in published
    # yolo_ros publishes the same detections again as `tracking`, with ids.
    return leaf != "tracking" and (f"{folder}/tracking", type_name) in published
