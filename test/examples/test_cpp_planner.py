import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from forecasts import milk_or_sugar
from milk_planner import MilkPlanner

from anticipation_ros.core.clock import NS_PER_S, to_ns
from anticipation_ros.core.status import Health, Status

HERE = Path(__file__).parent


@pytest.fixture
def program(tmp_path):
    """The C++ of docs/planner.md, compiled against the generated headers."""
    prefixes = [*filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(":")), sys.prefix]
    folders = [folder for prefix in prefixes for folder in Path(prefix).glob("include/*/")]
    if not shutil.which("c++") or not any(f.name == "anticipation_ros" for f in folders):
        pytest.skip("this needs a C++ compiler and the built messages")
    manual = (HERE.parents[1] / "docs" / "planner.md").read_text(encoding="utf-8")
    (tmp_path / "planner.hpp").write_text(re.search(r"```cpp\n(.*?)```", manual, re.S)[1])
    command = ["c++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-D_GLIBCXX_ASSERTIONS"]
    command += [f"-I{tmp_path}", *(f"-isystem{folder}" for folder in folders)]
    subprocess.run([*command, HERE / "driver.cpp", "-o", tmp_path / "planner"], check=True)
    return tmp_path / "planner"


def wandering(count):
    """(now, forecast) pairs that pass through every rule of the planner."""
    random = np.random.default_rng(0)
    for index in range(count):
        stamp_ns = to_ns(0.2 * index)
        forecast = milk_or_sugar(
            0.5 * random.random(),
            in_s=int(random.integers(4, 9)),
            stamp_ns=stamp_ns,
            session_start_ns=index // 20,
            current_activity=random.choice(["pour_coffee", "pour_milk"], p=[0.8, 0.2]),
            done=np.full(5, random.random() < 0.03),
        )
        if random.random() < 0.03:
            forecast = replace(
                forecast.empty(forecast.vocabulary, 30, 1), health=Health(Status.STALE)
            )
        yield stamp_ns + to_ns(random.choice([0.05, 0.45, 2.5], p=[0.8, 0.17, 0.03])), forecast


def line(now_ns, f):
    fields = [now_ns, *divmod(f.stamp_ns, NS_PER_S), f.session_start_ns, int(f.status)]
    fields += [f.horizon_s, f.time_step_s, f.current_activity]
    fields += [*np.nan_to_num([f.current_probability, f.done[1]]), f.started_by.size]
    return " ".join(map(str, [*fields, *f.started_by.ravel().tolist()]))


def test_the_manuals_cpp_decides_as_the_python_example_does(program):
    cases, planner = list(wandering(1000)), MilkPlanner()
    expected = [planner.should_fetch(forecast, now_ns) for now_ns, forecast in cases]
    text = "\n".join(line(*case) for case in cases)
    printed = subprocess.run([program], input=text, capture_output=True, text=True, check=True)
    assert [answer == "1" for answer in printed.stdout.split()] == expected
    assert 10 < sum(expected) <= 50
