"""Labels that run in parallel, of which the user picks some."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.labels.rows import UNFINISHED, Row
from anticipation_ros.io.tables import listing, some

# The fields of a row that `--tier` chooses by, each with its name in the plural.
_KINDS = {"tier": "tiers", "annotator": "annotators", "category": "categories", "person": "people"}


def picked(rows: Sequence[Row], reading: Reading) -> list[Row]:
    """Keep the rows that the user chose, and ask for a choice where one is needed."""
    wanted = {name.casefold(): name for name in reading.choices.tiers}
    marks = [row for row in rows if row.label.casefold() == UNFINISHED]
    kept = timed = [row for row in rows if row.label.casefold() != UNFINISHED]
    offered = {kind: _names(timed, kind) for kind in _KINDS}
    for key, name in wanted.items():
        if not any(key in names for names in offered.values()):
            has = [f"the {_KINDS[k]} {listing(n.values())}" for k, n in offered.items() if n]
            raise InputError(
                f"--tier names {name!r}, but the labels have {' and '.join(has) or 'no tiers'}"
            )
    chosen = [kind for kind in _KINDS if not offered[kind].keys().isdisjoint(wanted)]
    for kind in chosen:
        # A file that has no such field, such as a plain table beside ELAN's exports, stays whole.
        files = {row.place.file for row in timed if getattr(row, kind)}
        kept = [
            r for r in kept if r.place.file not in files or getattr(r, kind).casefold() in wanted
        ]
    if chosen and not kept:
        raise InputError(f"no label belongs to all of {listing(wanted.values())}")
    by_recording = defaultdict(list)
    for row in kept:
        by_recording[row.recording.casefold()].append(row)
    for kind in _KINDS:
        # Tiers differ in what they describe, even where they never overlap.
        for group in [kept] if kind == "tier" else by_recording.values():
            if kind not in chosen and _are_parallel(group, kind, reading.choices.overlap_s):
                names = list(_names(group, kind).values())
                raise InputError(
                    f"{group[0].place.file} has the parallel {_KINDS[kind]} {listing(names)}: "
                    f"pick one, as in --tier {shlex.quote(names[0])}"
                )
    if lost := sorted({r.recording for r in timed if r.recording.casefold() not in by_recording}):
        reading.notes.append(f"--tier leaves no labels of {some(lost)}")
    return kept + [mark for mark in marks if mark.recording.casefold() in by_recording or not lost]


def _names(rows: Iterable[Row], kind: str) -> dict[str, str]:
    names = dict.fromkeys(getattr(row, kind) for row in rows)
    return {name.casefold(): name for name in names if name}


def _are_parallel(rows: Sequence[Row], kind: str, overlap_s: float) -> bool:
    """Categories may also just sort the steps of one sequence."""
    if kind == "person" or len(_names(rows, kind)) < 2:
        return False  # Two people are a fault of some row, which `assemble` names.
    if kind != "category":
        return True
    longest: dict[str, Row] = {}  # By entity: the row that reaches furthest so far.
    for row in sorted(rows, key=lambda row: row.start_s):
        before = longest.setdefault(row.entity, row)
        shared_s = min(before.end_s, row.end_s) - row.start_s
        if before.category.casefold() != row.category.casefold() and shared_s > overlap_s:
            return True
        longest[row.entity] = max(before, row, key=lambda row: row.end_s)
    return False
