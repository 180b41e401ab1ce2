"""One spelling for each name, and a word about those that look mistyped."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from anticipation_ros.core.errors import suggestion
from anticipation_ros.core.limits import MAX_ACTIVITIES
from anticipation_ros.core.vocabulary import RESERVED
from anticipation_ros.io.labels.rows import HUMAN, UNFINISHED, Row

MAPPING = "mapping.txt"


def respelt(rows: Sequence[Row], known: Collection[str], *, closed: bool) -> list[Row]:
    """Make names that differ only in letter case, or in spaces for underscores, the same."""
    recordings = _spellings((row.recording for row in rows), (), str.casefold)
    people = _spellings((row.person for row in rows), (), str.casefold)
    tasks = _spellings((row.task for row in rows), (), _folded)
    by_level = defaultdict(list)
    for row in rows:
        by_level[_level(row)].append(row)
    labels = {}
    for level, own in by_level.items():
        given = (*RESERVED, UNFINISHED, *(known if level == "activity" else ()))
        labels[level] = _spellings((row.label for row in own), given, _folded)
        _check(own, labels[level], given, closed=closed and level == "activity")
    result = [
        row._replace(
            recording=recordings[row.recording],
            person=people[row.person],
            task=tasks[row.task],
            label=labels[_level(row)][row.label],
        )
        for row in rows
    ]
    _check_recordings(result)
    return result


def spelt(names: Sequence[str], known: Collection[str], *, closed: bool) -> dict[str, str]:
    """Return each name's spelling, for names that nobody can correct. Slips are left out."""
    given = (*RESERVED, *known)
    spellings = _spellings(names, given, _folded)
    counts = Counter(spellings[name] for name in names)
    return {
        name: ours
        for name, ours in spellings.items()
        if ours in given or not (closed or _meant(ours, counts, given))
    }


def _level(row: Row) -> str:
    return {"": "activity", HUMAN: "sub-activity"}.get(row.entity, "affordance")


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.casefold())


def _spellings(
    names: Iterable[str], known: Collection[str], fold: Callable[[str], str]
) -> dict[str, str]:
    """The known spelling wins, then one in lower case, then the commonest."""
    counts = Counter(names)
    ranked = sorted(counts, key=lambda name: (name == fold(name), counts[name], name))
    best = {fold(name): name for name in (*ranked, *known)}
    exact = set(known)
    return {name: name if name in exact else best[fold(name)] for name in counts}


def _check(
    rows: Sequence[Row], spellings: dict[str, str], known: Collection[str], *, closed: bool
) -> None:
    counts = Counter(spellings[row.label] for row in rows)
    first_rows = {spellings[row.label]: row for row in reversed(rows)}
    strangers = [name for name in counts if name not in known]
    if closed and strangers:
        name = strangers[0]
        raise first_rows[name].place.error(
            f"{name[:80]!r} is not in {MAPPING}{suggestion(name, known)}"
        )
    if len(strangers) > MAX_ACTIVITIES:
        raise first_rows[strangers[MAX_ACTIVITIES]].place.error(
            f"there are {len(strangers)} different labels, and the limit is {MAX_ACTIVITIES}"
        )
    for name in strangers:
        if other := _meant(name, counts, known):
            raise first_rows[name].place.error(
                f"{name!r} looks like a misspelling of {other!r}: correct it, "
                f"or list every activity in a {MAPPING} beside the labels if it is meant"
            )


def _meant(name: str, counts: Counter[str], known: Collection[str]) -> str | None:
    """Return the known or far commoner name that this one is a slip away from."""
    usual = [other for other in counts if counts[other] >= max(2, 4 * (counts[name] - 1) + 1)]
    return next((o for o in (*known, *usual) if _one_slip_apart(_folded(name), _folded(o))), None)


def _check_recordings(rows: Sequence[Row]) -> None:
    """A slip in a recording's name would make a task of one step, and a pause in the real one."""
    by_name = defaultdict(list)
    for row in rows:
        by_name[row.recording].append(row)
    words = {name: _folded(name).replace("-", "_") for name in by_name}
    several = [name for name, own in by_name.items() if len(own) > 1]
    for lone in (own[0] for own in by_name.values() if len(own) == 1):
        near = [name for name in several if _one_slip_apart(words[lone.recording], words[name])]
        plain = unicodedata.normalize("NFKC", lone.recording).rstrip(".")
        if plain != lone.recording and plain in by_name:
            near.append(plain)
        for name in near:
            own = by_name[name]
            if own[0].place.file == lone.place.file and not any(_clash(lone, row) for row in own):
                raise lone.place.error(
                    f"the recording {lone.recording!r} looks like a misspelling of {name!r}: "
                    "correct it, or give it a more distinct name if it is another recording"
                )


def _clash(a: Row, b: Row) -> bool:
    """Say whether two rows cannot be of one recording."""
    if a.person and b.person and a.person != b.person:
        return True
    return a.entity == b.entity and min(a.end_s, b.end_s) > max(a.start_s, b.start_s)


def _one_slip_apart(a: str, b: str) -> bool:
    """One letter more, fewer or changed, or two swapped. `step_1` and `tray_a` have siblings."""
    if a == b or abs(len(a) - len(b)) > 1 or min(len(a), len(b)) < 5:
        return False
    head = _shared_length(a, b)
    tail = _shared_length(a[head:][::-1], b[head:][::-1])
    ours, theirs = a[head : len(a) - tail], b[head : len(b) - tail]
    word = a[:head].rpartition("_")[2] + ours + a[len(a) - tail :].partition("_")[0]
    if len(word) < 2 or any(letter.isdigit() for letter in ours + theirs):
        return False
    return max(len(ours), len(theirs)) == 1 or (len(ours) == 2 and ours == theirs[::-1])


def _shared_length(a: str, b: str) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((index for index, (x, y) in pairs if x != y), min(len(a), len(b)))
