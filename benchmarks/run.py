"""Runs the benchmarks, each in a process of its own, and prints a Markdown table."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from timing import print_table

HERE = Path(__file__).parent


def main(names: list[str]) -> int:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for pool in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{pool}_NUM_THREADS"] = "1"
    if len(names) == 1:
        print_table(names[0], import_module(names[0]).run())
        return 0
    names = names or sorted(p.stem for p in HERE.glob("*.py") if "\ndef run()" in p.read_text())
    return max(subprocess.run([sys.executable, __file__, name]).returncode for name in names)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
