"""A lifecycle node around one stage of the pipeline."""

from __future__ import annotations

import gc
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.core.settings import Settings
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.bond import make_bond
from anticipation_ros.nodes.diagnostics import Diagnostics
from anticipation_ros.nodes.dialect import message_class, to_message
from anticipation_ros.nodes.environment import import_fault, require_image_network
from anticipation_ros.nodes.inlet import Inlet
from anticipation_ros.nodes.inputs import open_inlets
from anticipation_ros.nodes.parameters import NodeSettings
from anticipation_ros.pipeline.graph import TICK_S
from anticipation_ros.pipeline.stage import Stage

_WATCH_S = 0.2
_OVERRIDABLE = (
    QoSPolicyKind.HISTORY,
    QoSPolicyKind.DEPTH,
    QoSPolicyKind.RELIABILITY,
    QoSPolicyKind.DURABILITY,
)


class StageNode(LifecycleNode):
    """Configuring loads the model. Topics exist only while active, so none is latched stale."""

    NAME: ClassVar[str]
    OUTPUT: ClassVar[topics.Topic]
    SETTINGS: ClassVar[tuple[type[Settings], ...]]

    def __init__(self, **options: Any) -> None:
        super().__init__(self.NAME, **options)
        self.stage: Stage[Any, Any] | None = None
        self.inlets: dict[type, list[Inlet]] = {}
        self.published = 0
        self._failure: Exception | None = None
        self._closers: list[Callable[[], object]] = []
        self._published_s = 0.0
        self._kinds: tuple[type[Settings], ...] = (NodeSettings, *self.SETTINGS)
        for kind in self._kinds:
            parameters.declare(self, kind)
            parameters.read(self, kind)
        self._bond = None if parameters.read(self, NodeSettings).autostart else make_bond(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        (service,) = (each for each in self.services if each.srv_name.endswith("/change_state"))
        service.callback = partial(self._change_state, service.callback)

    def build(self, model: ModelFolder, device: str) -> Stage[Any, Any]:
        raise NotImplementedError

    def start(self) -> None:
        """Configure and activate, unless `autostart` is false. Raises what made either fail."""
        if parameters.read(self, NodeSettings).autostart:
            self._failure = None
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._failure:
                    raise self._failure

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._load)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._connect)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._disconnect)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stage = None
        gc.unfreeze()  # Or a model that `spin` froze would never be collected.
        return self._attempt(self._disconnect)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def _change_state(self, serve: Callable[..., Any], request: Any, response: Any) -> Any:
        """rclpy raises on a transition that does not apply, which would end the process."""
        try:
            return serve(request, response)
        except RuntimeError:
            self.get_logger().warning(f"the transition {request.transition.id} does not apply now")
            response.success = False
            return response

    def _attempt(self, work: Callable[[], None]) -> TransitionCallbackReturn:
        """rclpy swallows whatever a transition raises, without a word."""
        try:
            work()
        except Exception as error:
            self._failure = error
            self._disconnect()
            if self.executor:  # Otherwise `start` is the caller, and raises it.
                self.get_logger().error(_explain(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _load(self) -> None:
        settings = parameters.read(self, NodeSettings)
        model = ModelFolder.open(settings.model)
        stage = self.build(model, settings.device)
        if Image in stage.feeds and _loads_its_network_late(model):
            require_image_network()
        self.stage = stage

    def _connect(self) -> None:
        assert self.stage is not None
        with parameters.checking_qos(self.OUTPUT.name):
            self._publisher = self.create_publisher(
                message_class(self.OUTPUT.type),
                self.OUTPUT.name,
                QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
                qos_overriding_options=QoSOverridingOptions(_OVERRIDABLE),
            )
        self._closers.append(partial(self.destroy_publisher, self._publisher))
        for kind, feed in self.stage.feeds.items():
            self.inlets[kind] = open_inlets(self, kind, partial(self._receive, kind))
            self._closers += [inlet.close for inlet in self.inlets[kind]]
            feed.name = self.inlets[kind][0].topic
        self._diagnostics = Diagnostics(self, self.stage, self.inlets)
        self._closers.append(self._diagnostics.close)
        self._every(TICK_S, self._tick)
        self._every(_WATCH_S, self._watch, Clock(clock_type=ClockType.STEADY_TIME))
        if self._bond:
            self._bond.start()
            self._closers.append(self._bond.stop)

    def _every(
        self, period_s: float, callback: Callable[[], None], clock: Clock | None = None
    ) -> None:
        self._closers.append(
            partial(self.destroy_timer, self.create_timer(period_s, callback, clock=clock))
        )

    def _disconnect(self) -> None:
        while self._closers:
            self._closers.pop()()
        self.inlets = {}

    def _receive(self, kind: type, decode: Callable[[Any], Any], message: Any) -> None:
        assert self.stage is not None
        start_s = time.perf_counter()
        try:
            value = decode(message)
        except InputError as error:
            self.stage.refuse(kind, error)
            return
        # Simulated time is zero until /clock has been heard.
        results = self.stage.push(value, self.get_clock().now().nanoseconds or None)
        self._publish(results)
        if results:
            self._diagnostics.record_step(time.perf_counter() - start_s)

    def _tick(self) -> None:
        assert self.stage is not None
        self._publish(self.stage.tick(self.get_clock().now().nanoseconds))

    def _watch(self) -> None:
        """This runs on the wall's time, so it goes on while simulated time stands still."""
        assert self.stage is not None
        for inlets in self.inlets.values():
            for inlet in inlets:
                inlet.poll()
        self._diagnostics.poll()
        if time.monotonic() - self._published_s > 2 * self.stage.heartbeat_s():
            self._publish([self.stage.result()])

    def _publish(self, results: list[Any]) -> None:
        for result in results:
            self._publisher.publish(to_message(result))
            self.published, self._published_s = self.published + 1, time.monotonic()

    def _on_parameters(self, changed: list[Parameter]) -> SetParametersResult:
        changes = {parameter.name: parameter.value for parameter in changed}
        try:
            for kind in self._kinds:
                parameters.read(self, kind, **changes)
                for name, _, about in kind.described():
                    value = self.get_parameter(name).value
                    if self.stage and not about.live and changes.get(name, value) != value:
                        raise InputError(f"{name} can change only while the node is unconfigured")
            self._apply(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, changes: dict[str, Any]) -> None:
        """Pass changes of live settings on to the stage."""


def _loads_its_network_late(model: ModelFolder) -> bool:
    segmenter = model.manifest["parts"].get("segmenter")
    return bool(segmenter and segmenter["config"]["reader"].get("image_text"))


def _explain(error: Exception) -> str:
    if isinstance(error, ImportError):
        return import_fault(error)
    return str(error) if isinstance(error, InputError) else traceback.format_exc()
