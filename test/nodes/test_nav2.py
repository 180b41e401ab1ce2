"""The nodes under the calls and the bonds of Nav2's lifecycle manager, at its default settings."""

import signal
import time
from importlib.util import find_spec

import pytest
from commands import cli_command
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from live import NODES, node_command

BOND_TIMEOUT_S = 4.0
STATES = {
    Transition.TRANSITION_CONFIGURE: State.PRIMARY_STATE_INACTIVE,
    Transition.TRANSITION_ACTIVATE: State.PRIMARY_STATE_ACTIVE,
    Transition.TRANSITION_DEACTIVATE: State.PRIMARY_STATE_INACTIVE,
    Transition.TRANSITION_CLEANUP: State.PRIMARY_STATE_UNCONFIGURED,
    Transition.TRANSITION_UNCONFIGURED_SHUTDOWN: State.PRIMARY_STATE_FINALIZED,
}
needs_bond = pytest.mark.skipif(not find_spec("bondpy"), reason="bondpy is not installed")


class Manager:
    """It makes Nav2's calls in Nav2's order. Its half of each bond is bondpy's."""

    def __init__(self, graph, names, bond_timeout_s=BOND_TIMEOUT_S):
        self._graph, self._names, self._timeout_s = graph, names, bond_timeout_s
        self.bonds = {}

    def change(self, *transitions):
        for transition in transitions:
            for name in self._names:
                request = {"transition": Transition(id=transition)}
                assert self._graph.call(ChangeState, f"{name}/change_state", **request).success
                state = self._graph.call(GetState, f"{name}/get_state").current_state
                assert state.id == STATES[transition]
                if transition == Transition.TRANSITION_ACTIVATE and self._timeout_s:
                    self._bond(name)

    def start_up(self):
        self.change(Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE)

    def shut_down(self):
        self.change(*list(STATES)[2:])
        self._graph.until(lambda: len(self.broken()) == len(self.bonds))

    def broken(self):
        return [name for name, bond in self.bonds.items() if bond.is_broken()]

    def _bond(self, name):
        from bond.msg import Status
        from bondpy.bondpy import Bond

        formed = []
        self.bonds[name] = bond = Bond(
            self._graph.node, "bond", name, on_formed=lambda: formed.append(time.monotonic())
        )
        bond.heartbeat_timeout, bond.heartbeat_period = self._timeout_s, 0.1
        bond.start()
        # As deep a queue as Nav2's bondcpp has. bondpy's holds one message of all the bonds.
        self._graph.node.create_subscription(Status, "bond", bond._on_bond_status, 100)
        started_s = time.monotonic()
        self._graph.until(lambda: formed)
        assert formed[0] - started_s < self._timeout_s / 2


@needs_bond
def test_the_bonds_form_hold_and_form_again_after_a_pause(graph):
    # Simulated time stands still here, and the heartbeat must not.
    settings = ("-p", "autostart:=false", "-p", "use_sim_time:=true")
    graph.start(cli_command("run", "--model", "shipped", "--ros-args", *settings))
    manager = Manager(graph, NODES)
    manager.start_up()
    graph.wait(BOND_TIMEOUT_S + 1)
    assert manager.broken() == []
    manager.change(Transition.TRANSITION_DEACTIVATE)
    graph.until(lambda: len(manager.broken()) == len(NODES))
    manager.change(Transition.TRANSITION_ACTIVATE)
    graph.wait(0.5)
    assert manager.broken() == []
    manager.shut_down()


@needs_bond
def test_the_manager_notices_a_node_that_hangs(graph):
    node = graph.start(node_command("forecast", autostart="false"))
    manager = Manager(graph, ["forecast"])
    manager.start_up()
    graph.wait(0.5)
    node.send_signal(signal.SIGSTOP)
    try:
        assert graph.until(manager.broken) == ["forecast"]
    finally:
        node.send_signal(signal.SIGCONT)


def test_a_manager_without_bonds_drives_a_node_which_says_if_it_can_make_none(graph):
    node = graph.start(node_command("forecast", autostart="false"))
    forecasts = graph.listen()
    manager = Manager(graph, ["forecast"], bond_timeout_s=0.0)
    manager.start_up()
    graph.until(lambda: forecasts)
    manager.shut_down()
    assert ("bond_timeout to 0.0" in node.output) == (not find_spec("bond"))
