"""Where ROS 2's wheels can be had. The Makefile and setup.py read it before any install."""

import platform
import sys

NEED = "x86-64 Linux and Python 3.12 to 3.14"
FIT = (sys.platform, platform.machine()) == ("linux", "x86_64") and (
    (3, 12) <= sys.version_info < (3, 15)
)
