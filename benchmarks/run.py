"""Runs the benchmarks, each in a process of its own, and prints a Markdown table."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent


def print_rows(name: str) -> None:
    for row in import_module(name).run():
        sign, bound = ("≤", row.at_most) if row.at_least is None else ("≥", row.at_least)
        target = "" if bound is None else f"{sign} {bound:g}: {'met' if row.met else 'MISSED'}"
        value = f"{row.value:.3g}" if abs(row.value) < 1000 else f"{row.value:.0f}"
        print(f"| {row.work} | {value} {row.unit} | {target} | {row.note} |", flush=True)


def main(names: list[str]) -> int:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for pool in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{pool}_NUM_THREADS"] = "1"
    if len(names) == 1:
        print(
            f"\n### {names[0]}\n\n| Work | Measured | Target | Notes |\n|---|---|---|---|",
            flush=True,
        )
        print_rows(names[0])
        return 0
    names = names or sorted(p.stem for p in HERE.glob("*.py") if "\ndef run()" in p.read_text())
    return max(subprocess.run([sys.executable, __file__, name]).returncode for name in names)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
