"""What is known of the public data sets, whose files state neither rate, people nor terms."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from anticipation_ros.io.labels import labelled_until_s


class Public(NamedTuple):
    name: str
    terms: str
    pattern: str  # Of its recordings' names.


_PUBLIC = (
    Public(
        "Breakfast (Kuehne, Arslan and Serre 2014)",
        "CC BY 4.0",
        r"P\d\d_(cam|webcam|stereo)\d+_P\d\d_.+",
    ),
    Public("50Salads (Stein and McKenna 2013)", "CC BY-NC-SA 4.0", r"rgb-\d\d-\d"),
)
CAD120 = Public(
    "CAD-120 (Koppula, Gupta and Saxena 2013)", "no licence found: research use with citation", ""
)
# Copies differ in rate, so a copy is known by the number of frames of one recording.
_RATES = {"P03_cam01_P03_cereals": {832: 15.0}, "rgb-01-1": {11679: 30.0, 11686: 30.0, 974: 3.0}}
_PERSON = re.compile(r"P\d+(?=_)|rgb-\d+(?=-\d+$)")


def identify(names: Sequence[str]) -> Public | None:
    return next((p for p in _PUBLIC if all(re.fullmatch(p.pattern, n) for n in names)), None)


def known_rate(label_files: Sequence[Path]) -> float | None:
    for file in label_files:
        if file.stem in _RATES:
            return _RATES[file.stem].get(round(labelled_until_s(file, 1.0)))
    return None


def person_in(name: str) -> str:
    """The person in a name such as P03_cam01_P03_tea or rgb-03-1."""
    match = _PERSON.match(name)
    return match[0] if match else ""


def task_in(name: str) -> str:
    """The recipe in a Breakfast name such as P03_cam01_P03_tea."""
    return name.rpartition("_")[2] if re.fullmatch(_PUBLIC[0].pattern, name) else ""
