"""Keeps made-up futures on this host, in a ROS domain of their own."""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from anticipation_ros.core.errors import InputError

# Their DDS ports lie above Linux's ephemeral range, and robots rarely use them.
DOMAINS = range(215, 232)
# Each of these can name other hosts, whatever the discovery range is.
_PEER_SETTINGS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
    "ZENOH_SESSION_CONFIG_URI",
    "ZENOH_CONFIG_OVERRIDE",
)


def confined(environment: Mapping[str, str]) -> dict[str, str]:
    """Return a copy of an environment, in which ROS discovers nothing beyond this host."""
    dropped = (*_PEER_SETTINGS, "ROS_LOCALHOST_ONLY")
    result = {name: value for name, value in environment.items() if name not in dropped}
    result["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    return result


@contextmanager
def own_domain(domain: int | None = None) -> Iterator[int]:
    """Confine ROS in this process and its children to this host and to one domain.

    With no domain given, take one that is not the shell's and that no other run holds.
    """
    before = dict(os.environ)
    with socket.socket(socket.AF_UNIX) as claim:
        if domain is None:
            domain = _claim(claim, before.get("ROS_DOMAIN_ID"))
        elif not 0 <= domain <= 232:
            raise InputError(f"a ROS domain is between 0 and 232, not {domain}")
        os.environ.clear()
        os.environ.update(confined(before), ROS_DOMAIN_ID=str(domain))
        try:
            yield domain
        finally:
            os.environ.clear()
            os.environ.update(before)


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
