"""Inlets for the trackers that publish their own messages."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.subscription import Subscription

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.io import adapters
from anticipation_ros.io.tracker_settings import TrackerSettings
from anticipation_ros.nodes.camera import Receiver
from anticipation_ros.nodes.dialect import message_class
from anticipation_ros.nodes.inlet import Inlet

Decoder = Callable[[Any], Any]

_CAMERA_INFO, _LABEL_INFO = "camera/camera_info", "label_info"
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOST_BODIES = 16


def beside(node: Node, name: str, usual: str) -> str:
    """Return `name` if it is remapped, and else the place where such a topic usually is."""
    remapped = node.resolve_topic_name(name) != node.resolve_topic_name(name, only_expand=True)
    return name if remapped else usual


class TrackerInlet(Inlet):
    """It also hears what explains the tracker's topic: the camera, the classes, each body."""

    def __init__(
        self,
        node: Node,
        topic: topics.Topic,
        settings: TrackerSettings,
        depth: int,
        receive: Receiver,
    ) -> None:
        self._adapter = adapter = adapters.Adapter(settings)
        self._settings, self._hand_on = settings, receive
        self._helpers: list[Subscription] = []
        self._unlatched: list[tuple[str, str, Decoder]] = []
        self._bodies: dict[str, Subscription] = {}
        person = topic is topics.HUMAN
        forms: dict[str, tuple[str, Decoder]] = {
            "Skeleton2D": (adapters.SKELETON, adapter.skeleton),
            "IdsList": (adapters.BODIES, self._follow_bodies),
            "Detection2DArray": (adapters.DETECTIONS_2D, adapter.detections_2d),
            "Detection3DArray": (adapters.DETECTIONS_3D, adapter.detections_3d),
            "DetectionArray": (
                adapters.YOLO,
                adapter.yolo_person if person else adapter.yolo_objects,
            ),
        }
        type_name, decode = forms[settings.human_type if person else settings.objects_type]
        super().__init__(node, topic.name, type_name, depth, partial(receive, decode))
        self.poll()

    def poll(self) -> None:
        super().poll()
        if not self._helpers and self.type != adapters.YOLO:
            self._open_helpers()
        # No one QoS hears both what is latched and what is sent over and over. To ask every
        # publisher for its latched message would make those without one warn.
        for form in [form for form in self._unlatched if self._is_latched(form[0])]:
            self._unlatched.remove(form)
            self._helpers.append(self._listen(*form, _LATCHED))

    def close(self) -> None:
        super().close()
        for subscription in (*self._helpers, *self._bodies.values()):
            self._node.destroy_subscription(subscription)
        self._helpers, self._bodies = [], {}

    def _open_helpers(self) -> None:
        node, adapter = self._node, self._adapter
        image = node.resolve_topic_name(
            beside(node, topics.COMPRESSED_IMAGE.name, topics.IMAGE.name)
        )
        camera = image.removesuffix("/compressed").rpartition("/")[0]
        info = beside(node, _CAMERA_INFO, f"{camera}/camera_info")
        wanted: list[tuple[str, str, Decoder]] = [
            (info, adapters.CAMERA_INFO, adapter.take_camera_info)
        ]
        if self.type in (adapters.DETECTIONS_2D, adapters.DETECTIONS_3D):
            labels = beside(node, _LABEL_INFO, f"{self.topic.rpartition('/')[0]}/{_LABEL_INFO}")
            wanted.append((labels, adapters.LABEL_INFO, adapter.take_label_info))
        self._helpers, self._unlatched = [self._listen(*form) for form in wanted], wanted
        if self._settings.human_type != "HumanFeatures":
            adapter.dimensions = 2
        elif self.type == adapters.DETECTIONS_3D:
            self._helpers.append(self._listen(*topics.HUMAN[:2], self._note_dimensions))

    def _is_latched(self, name: str) -> bool:
        publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(name))
        return any(p.qos_profile.durability == _LATCHED.durability for p in publishers)

    def _note_dimensions(self, human: Any) -> None:
        self._adapter.dimensions = human.dimensions

    def _follow_bodies(self, message: Any) -> Any:
        """A body's id is random, and its topic lasts only while it is tracked."""
        listed = message.ids[:_MOST_BODIES]
        for body in self._bodies.keys() - set(listed):
            self._node.destroy_subscription(self._bodies.pop(body))
        for body in set(listed) - self._bodies.keys():
            name = f"{self.topic.rpartition('/')[0]}/{body}/skeleton2d"
            hear = partial(self._hand_on, partial(self._adapter.body, body))
            try:
                self._bodies[body] = self._listen(name, adapters.SKELETON, hear)
            except InvalidTopicNameException:
                raise InputError(f"the body id {body[:40]!r} can be part of no topic") from None
        return self._adapter.bodies(message)

    def _listen(
        self, name: str, type_name: str, hear: Decoder, qos: QoSProfile = qos_profile_sensor_data
    ) -> Subscription:
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self._node.create_subscription(
            message_class(type_name),
            name,
            lambda message: hear(message),
            qos,
            event_callbacks=quiet,
        )
