"""Keeps made-up futures on this host, in a ROS domain of their own."""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from anticipation_ros.core.errors import InputError
from anticipation_ros.nodes.environment import middlewares

# Their DDS ports lie above Linux's ephemeral range, and robots rarely use them.
DOMAINS = range(215, 232)
# These keep to ROS_AUTOMATIC_DISCOVERY_RANGE. rmw_zenoh_cpp ignores it: its nodes talk to the
# host's router, which passes their messages on to whichever hosts it is linked with.
CONFINABLE = ("rmw_fastrtps_cpp", "rmw_cyclonedds_cpp", "rmw_fastrtps_dynamic_cpp")
_MIDDLEWARE = "RMW_IMPLEMENTATION"
# Each of these can name other hosts, whatever the discovery range is.
_PEER_SETTINGS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


def confined(environment: Mapping[str, str]) -> dict[str, str]:
    """Return a copy of an environment, in which ROS discovers nothing beyond this host."""
    dropped = (*_PEER_SETTINGS, "ROS_LOCALHOST_ONLY")
    result = {name: value for name, value in environment.items() if name not in dropped}
    result["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    result[_MIDDLEWARE] = _confinable(environment)
    return result


def change_of_middleware(environment: Mapping[str, str]) -> str | None:
    """Say so if the shell's own tools will not hear what `confined` starts."""
    named, used = environment.get(_MIDDLEWARE), _confinable(environment)
    if not named or named in CONFINABLE:
        return None
    return (
        f"{named} cannot be kept on this host, so these nodes use {used}: "
        f"set {_MIDDLEWARE}={used} to hear them"
    )


@contextmanager
def own_domain(domain: int | None = None) -> Iterator[int]:
    """Confine ROS in this process and its children to this host and to one domain.

    With no domain given, take one that is not the shell's and that no other run holds.
    Import rclpy inside it, since the import fixes the middleware.
    """
    before = dict(os.environ)
    with socket.socket(socket.AF_UNIX) as claim:
        if domain is None:
            domain = _claim(claim, before.get("ROS_DOMAIN_ID"))
        elif not 0 <= domain <= 232:
            raise InputError(f"a ROS domain is between 0 and 232, not {domain}")
        if change := change_of_middleware(before):
            print(f"Note: {change}.", file=sys.stderr)
        os.environ.clear()
        os.environ.update(confined(before), ROS_DOMAIN_ID=str(domain))
        try:
            yield domain
        finally:
            os.environ.clear()
            os.environ.update(before)


def _confinable(environment: Mapping[str, str]) -> str:
    """Even with none named, ROS may load any middleware that is installed."""
    installed = middlewares(environment)
    for name in (environment.get(_MIDDLEWARE), *CONFINABLE):
        if name in CONFINABLE and name in installed:
            return name
    raise InputError(
        "no installed middleware can keep simulated or replayed futures on this host: "
        f"install the ROS package {CONFINABLE[0]}"
    )


def _claim(claim: socket.socket, shells: str | None) -> int:
    for domain in DOMAINS:
        if str(domain) != shells:
            try:
                # A name in the abstract namespace is a lock that dies with its process.
                claim.bind(f"\0anticipation_ros/domain/{domain}")
            except OSError:
                continue
            return domain
    raise InputError(
        f"other runs hold the ROS domains {DOMAINS[0]} to {DOMAINS[-1]}: pass --domain"
    )
