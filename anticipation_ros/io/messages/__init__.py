"""Values to messages and back, written once for rclpy, bags and JSON."""

from anticipation_ros.io.messages.decoding import DECODABLE, decode, stamp_ns
from anticipation_ros.io.messages.dialects import JSON, Dialect, typestore_dialect
from anticipation_ros.io.messages.encoding import Value, encode, header, type_of

__all__ = [
    "DECODABLE",
    "JSON",
    "Dialect",
    "Value",
    "decode",
    "encode",
    "header",
    "stamp_ns",
    "type_of",
    "typestore_dialect",
]
