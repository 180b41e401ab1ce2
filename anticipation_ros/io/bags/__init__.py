"""rosbag2 bags, read and written with no ROS running."""

from anticipation_ros.io.bags.cdr import Message
from anticipation_ros.io.bags.files import is_bag
from anticipation_ros.io.bags.matching import CAMERA, Remap
from anticipation_ros.io.bags.reader import Bag
from anticipation_ros.io.bags.writer import BagWriter, write_bag, write_recording

__all__ = [
    "CAMERA",
    "Bag",
    "BagWriter",
    "Message",
    "Remap",
    "is_bag",
    "write_bag",
    "write_recording",
]
