"""Names what a file seems to be, when it is no labels that can be read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from anticipation_ros.core.errors import InputError

TABLE = "write the labels as a table with the columns start, end and activity"
# Each kind has a pattern that one of its opening lines matches.
_MARKED = {
    r"<ANNOTATION_DOCUMENT\b.*": "ELAN's own file: export it as tab-delimited text",
    r"<\?xml.*|<(!doctype )?html.*|</\w+>": f"XML: {TABLE}",
    r"[\d:.,]+ --> [\d:.,]+.*": f"subtitles: {TABLE}",
    r'File type = "ooTextFile.*': f"a TextGrid of Praat: {TABLE}",
    r"version https://git-lfs\S+": "a pointer of Git LFS: fetch the file with git lfs pull",
}
# Each kind has a pattern that nearly all its lines match.
_LINED = {
    r"[-+]?\d[-+\d.:e\s,;]*": "numbers, such as features or times",
    r"\d+[\s,;:]+[^\W\d][^,;\t]*": "a numbered list of classes or of frames",
    r"\S+\.[a-zA-Z]\w{1,4}": "a list of files",
    r"(- +)?[\w\"' ]+:( .*)?": "YAML",
}


def refuse_markup(path: Path, lines: Sequence[str]) -> None:
    for pattern, kind in _MARKED.items():
        if any(re.fullmatch(pattern, line, re.I) for line in _opening(lines)):
            raise InputError(f"{path} seems to be {kind}")


def seeming(lines: Sequence[str]) -> str:
    """Return what the lines seem to hold, or nothing."""
    opening = _opening(lines)
    for pattern, kind in _LINED.items():
        if sum(bool(re.fullmatch(pattern, line)) for line in opening) >= 0.8 * len(opening):
            return kind
    return ""


def _opening(lines: Sequence[str]) -> list[str]:
    return [line.strip()[:200] for line in islice(filter(str.strip, lines), 20)]
