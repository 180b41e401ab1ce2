"""Messages as bags hold them: bytes in the CDR encoding."""

from __future__ import annotations

import struct
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from anticipation_ros.core import topics
from anticipation_ros.core.clock import NS_PER_S
from anticipation_ros.core.errors import InputError
from anticipation_ros.io.bags import foreign
from anticipation_ros.io.definitions import message_definitions
from anticipation_ros.io.messages import Value, decode, encode, type_of, typestore_dialect

# The fields that release 0.1.0 lacked, all at a message's end, as empty values in `struct`'s terms.
_ADDED_FIELDS = {
    topics.FUTURE_ACTIVITIES.type: ("II", 0, 0),
    topics.OBSERVED_ACTIVITIES.type: ("II", 0, 0),
    topics.LABELS.type: ("IB", 1, 0),
}


class Message(NamedTuple):
    topic: str  # As the bag names it.
    type: str
    receive_ns: int
    data: bytes
    fault: str = ""  # Why it could not be translated from a tracker's own type.
    others: int = 0  # The further people that it showed, for which our message has no field.

    def value(self) -> Any:
        """Decode a message of one of our topics' types. A faulty one is an `InputError`."""
        if self.fault:
            raise InputError(self.fault)
        value: Any = decode(self.type, self.fields())
        return replace(value, others=self.others) if self.others else value

    def fields(self) -> Any:
        with suppress(SerdeError):
            return typestore().deserialize_cdr(self.data, self.type)
        with suppress(SerdeError, KeyError):
            return typestore().deserialize_cdr(_migrated(self.data, self.type), self.type)
        raise InputError(f"its bytes are not those of a {self.type}")

    @property
    def stamp_ns(self) -> int | None:
        """The header's stamp, read without decoding. None: the type has none, or is unknown."""
        if len(self.data) < 12 or not _opens_with_header(self.type):
            return None
        little_endian = self.data[1] & 1
        sec, nanosec = struct.unpack_from("<iI" if little_endian else ">iI", self.data, 4)
        return int(sec * NS_PER_S + nanosec)


def serialize(value: Value) -> bytes:
    store = typestore()
    return bytes(store.serialize_cdr(encode(value, typestore_dialect(store)), type_of(value)))


@cache
def typestore() -> Typestore:
    """The standard types, the trackers' and ours."""
    store = get_typestore(Stores.ROS2_JAZZY)
    types = {}
    for name, text in {**message_definitions(), **foreign.DEFINITIONS}.items():
        types.update(get_types_from_msg(text, name))
    store.register(types)
    return store


@cache
def _opens_with_header(type_name: str) -> bool:
    _, fields = typestore().fielddefs.get(type_name, ([], []))
    return bool(fields) and "std_msgs/msg/Header" in fields[0][1]


def _migrated(data: bytes, type_name: str) -> bytes:
    layout, *values = _ADDED_FIELDS[type_name]
    order = "<" if data[1:2] == b"\x01" else ">"
    return data + bytes(-len(data) % 4) + struct.pack(f"{order}{layout}", *values)
